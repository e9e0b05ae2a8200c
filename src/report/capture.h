/* The summary picture as a Secondary Capture. */
#pragma once

#include "edition.h"

#include <cairo.h>

/* `picture` is an RGB24 image surface. */
DicomFile *capture_build(const Edition *edition, cairo_surface_t *picture);

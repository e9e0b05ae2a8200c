/* The summary picture as a PNG file. */
#pragma once

#include <cairo.h>
#include <glib.h>

/* `picture` is an RGB24 image surface. */
GBytes *png_encode(cairo_surface_t *picture);

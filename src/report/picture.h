/* The summary picture. */
#pragma once

#include "edition.h"
#include "pen.h"

/* An RGB24 image surface, as large as its content needs. It reads slices, and fails as they do. */
cairo_surface_t *picture_draw(const Edition *edition, GError **error);

enum {
    PICTURE_CHANNELS = 3
};

/* Writes the row's pixels as red, green and blue bytes. */
void picture_copy_row(cairo_surface_t *picture, int row, uint8_t *rgb);

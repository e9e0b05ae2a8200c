/* Axial and coronal views through both eyes, with the contours of the segments. */
#pragma once

#include "edition.h"
#include "pen.h"

enum {
    VIEWS_WIDTH = 720, /* pixels */
    VIEWS_HEIGHT = 812,
};

/* Draws from the origin. It reads slices of the scan, and fails as they do. */
bool views_draw(cairo_t *cr, const Edition *edition, GError **error);

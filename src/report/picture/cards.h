/* The top of the summary picture: each flag and each mass, with a view through it. */
#pragma once

#include "views.h"

/* Adds the views that the cards need to `views`. The caller frees the list of cards, which is empty
 * if nothing was found. */
GArray *cards_plan(const Findings *findings, GPtrArray *views);

/* From the origin, once the views are rendered. Returns the y under them. */
double cards_draw(cairo_t *cr, const GArray *cards, const Report *report);

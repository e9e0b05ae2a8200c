/* The headline of the summary picture. */
#pragma once

#include "pen.h"

#include "orbitd/report/report.h"

/* From the origin. Returns its height, which grows with what it has to name. */
double banner_draw(cairo_t *cr, const Report *report, double width, double margin);

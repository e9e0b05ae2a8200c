/* Lays an orbit over what it is compared with. Walls that lie far from their counterpart, as broken
 * ones do, have no say. Each moves the chart's frame, and leaves the chart drawn in it. */
#pragma once

#include "chart.h"

/* Over the shape of the training heads, at any size. `expected` gets the radii of the nearest
 * likely shape. */
void fit_to_shape(Chart *chart, const Volume *orbit, float expected[CHART_CELLS]);

/* Over the other orbit's mirror image, rigidly. Both have been fitted to the shape. */
void fit_to_other(Chart *chart, const Volume *orbit, const Chart *other);

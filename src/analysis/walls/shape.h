/* The orbits of the training heads, on the chart. */
#pragma once

#include "chart.h"

#define SHAPE_UNIT_MM 0.1F

enum {
    SHAPE_MODE_COUNT = 6
};

/* The mean radii, and the main ways in which heads differ from it, at one standard deviation.
 * They are 0 in cells that look out of the entrance, or lie near it. */
extern const int16_t SHAPE_MEAN[CHART_CELLS];
extern const int8_t SHAPE_MODES[SHAPE_MODE_COUNT][CHART_CELLS];

/* The standard deviation of a cell's radius that the modes make up. */
static inline float shape_spread(int cell)
{
    float sum = 0;
    for (int mode = 0; mode < SHAPE_MODE_COUNT; mode++)
        sum += (float)(SHAPE_MODES[mode][cell] * SHAPE_MODES[mode][cell]);
    return sqrtf(sum) * SHAPE_UNIT_MM;
}

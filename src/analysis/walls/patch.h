/* Where one chart departs from another. */
#pragma once

#include "chart.h"

/* Cells that hang together. */
typedef struct {
    int count;
    int cells[CHART_CELLS];
} Patch;

/* Radii less those that were expected, as medians of each cell and its neighbours. */
void patch_excess(const float *radius, const float *expected, float excess[CHART_CELLS]);

/* Takes the cells over `level` that hang together with `seed`, and makes them NAN. The patch is
 * empty if the seed is not one. */
void patch_take(float excess[CHART_CELLS], int seed, double level, Patch *patch);

/* Marks its cells, and those that touch them. */
void patch_widen(const Patch *patch, bool near[CHART_CELLS]);

/* The true volume between two radii of a cell, in mL. */
double patch_cell_ml(const Chart *chart, double inner, double outer);

/* The true area in cm2 that a cell has on a wall of these radii. */
double patch_cell_cm2(const Chart *chart, const float *radius, int cell);

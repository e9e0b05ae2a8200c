#include "patch.h"

#include "orbitd/volume/statistics.h"

enum {
    NEIGHBOURHOOD = 9,
    SIDES = 4
};

void patch_excess(const float *radius, const float *expected, float excess[CHART_CELLS])
{
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        float near[NEIGHBOURHOOD];
        for (int i = 0; i < NEIGHBOURHOOD; i++) {
            const int other = chart_neighbour(cell, i / 3 - 1, i % 3 - 1);
            near[i] = other < 0 ? NAN : radius[other] - expected[other];
        }
        excess[cell] = isnan(near[NEIGHBOURHOOD / 2])
                           ? NAN
                           : (float)statistics_quantile(near, NEIGHBOURHOOD, 0.5);
    }
}

static void take_cell(float *excess, int cell, double level, Patch *patch)
{
    if (cell >= 0 && excess[cell] > level) {
        patch->cells[patch->count++] = cell;
        excess[cell] = NAN;
    }
}

void patch_take(float excess[CHART_CELLS], int seed, double level, Patch *patch)
{
    static const int STEPS[SIDES][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}};
    patch->count = 0;
    take_cell(excess, seed, level, patch);
    for (int done = 0; done < patch->count; done++)
        for (int i = 0; i < SIDES; i++)
            take_cell(excess, chart_neighbour(patch->cells[done], STEPS[i][0], STEPS[i][1]), level,
                      patch);
}

void patch_widen(const Patch *patch, bool near[CHART_CELLS])
{
    memset(near, 0, CHART_CELLS * sizeof *near);
    for (int n = 0; n < patch->count; n++)
        for (int i = 0; i < NEIGHBOURHOOD; i++) {
            const int cell = chart_neighbour(patch->cells[n], i / 3 - 1, i % 3 - 1);
            if (cell >= 0)
                near[cell] = true;
        }
}

double patch_cell_ml(const Chart *chart, double inner, double outer)
{
    return (outer * outer - inner * inner) / 2 * CHART_RAY_ANGLE * CHART_RING_MM *
           pow(chart_scale(chart), 3) / 1000;
}

double patch_cell_cm2(const Chart *chart, const float *radius, int cell)
{
    return vec3_length(chart_normal(radius, cell)) * radius[cell] * CHART_RAY_ANGLE *
           CHART_RING_MM * pow(chart_scale(chart), 2) / 100;
}

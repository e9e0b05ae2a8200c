/* Each orbit's chart beside that of the training heads' shape, and beside the other orbit's. */
#pragma once

#include "chart.h"
#include "segment/segmenter.h"

/* The deepest cell of a patch that reached its limit. */
typedef struct {
    int cell;
    float sign;
    double score_ml;
} Seed;

/* An orbit against one thing that it is compared with. */
typedef struct {
    Chart chart;
    float expected[CHART_CELLS], excess[CHART_CELLS];
    float outlined_ml[CHART_CELLS]; /* the excess of the outline as the network drew it */
    Seed seeds[MOST_DISPLACEMENTS];
    int seed_count;
} Comparison;

typedef struct {
    const Drawing *drawing; /* NULL if it is not compared */
    Chart outline;          /* as the network drew it */
    Comparison shape, other;
} Orbit;

/* Of an orbit that has a drawing. False if its outline is so unlike an orbit that many rays meet no
 * wall. */
bool compare_with_shape(Orbit *orbit, const Pose *pose, Side side);

/* Both have been compared with the shape. The rest need this first. */
void compare_with_each_other(Orbit *right, Orbit *left);

/* The other orbit's grid, carried from its frame into this one's. */
Grid compare_mirror_grid(const Orbit *orbit, const Orbit *other);

/* Along the rays, in mm. */
double compare_mean_distance(const Comparison *with);

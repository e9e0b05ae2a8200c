#include "compare.h"

#include "fit.h"
#include "patch.h"
#include "tissue.h"

#define LEAST_SHARE_MET 0.75

/* While its chart is still that of the outline. */
static void take_outlined(Comparison *with, const float *expected)
{
    for (int cell = 0; cell < CHART_CELLS; cell++)
        with->outlined_ml[cell] =
            (float)patch_cell_ml(&with->chart, expected[cell], with->chart.radius[cell]);
}

bool compare_with_shape(Orbit *orbit, const Pose *pose, Side side)
{
    Comparison *shape = &orbit->shape;
    orbit->outline.frame = chart_frame(orbit->drawing->region, pose, side);
    fit_to_shape(&orbit->outline, orbit->drawing->region, shape->expected);
    shape->chart = orbit->outline;
    take_outlined(shape, shape->expected);
    tissue_follow(&shape->chart, orbit->drawing->image);
    patch_excess(shape->chart.radius, shape->expected, shape->excess);
    int walls = 0, met = 0;
    for (int cell = 0; cell < CHART_CELLS; cell++)
        walls += !isnan(shape->expected[cell]), met += !isnan(shape->excess[cell]);
    return met >= LEAST_SHARE_MET * walls;
}

/* One fit serves both sides. */
void compare_with_each_other(Orbit *right, Orbit *left)
{
    right->other.chart = right->shape.chart;
    left->other.chart = left->outline;
    fit_to_other(&left->other.chart, left->drawing->region, &right->outline);
    take_outlined(&left->other, right->outline.radius);
    tissue_follow(&left->other.chart, left->drawing->image);
    patch_excess(left->other.chart.radius, right->other.chart.radius, left->other.excess);
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        right->other.expected[cell] = left->other.chart.radius[cell];
        left->other.expected[cell] = right->other.chart.radius[cell];
        right->other.excess[cell] = -left->other.excess[cell];
        right->other.outlined_ml[cell] = -left->other.outlined_ml[cell];
    }
}

Grid compare_mirror_grid(const Orbit *orbit, const Orbit *other)
{
    const Grid *from = &other->other.chart.frame, *to = &orbit->other.chart.frame;
    Grid grid = other->drawing->region->grid;
    const Vec3 origin = grid_index(from, grid.origin);
    grid.origin = grid_point(to, origin.x, origin.y, origin.z);
    for (int axis = 0; axis < 3; axis++) {
        const Vec3 step = grid_shift(from, grid.step[axis]);
        grid.step[axis] = vec3_sub(grid_point(to, step.x, step.y, step.z), to->origin);
    }
    return grid;
}

double compare_mean_distance(const Comparison *with)
{
    double sum = 0, count = 0;
    for (int cell = 0; cell < CHART_CELLS; cell++)
        if (!isnan(with->excess[cell]))
            sum += fabsf(with->excess[cell]), count++;
    return findings_round(sum / count * chart_scale(&with->chart), 1);
}

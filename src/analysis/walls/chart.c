#include "chart.h"

#include "orbitd/volume/region.h"

/* An orbit's axis runs this far inwards of straight back. */
#define AXIS_ANGLE (22 * G_PI / 180)

/* The ray at which each wall ends. The floor begins at the inferior fissure. */
static const int WALL_ENDS[WALL_COUNT] = {5, 19, 32, 43};

Wall chart_wall(int cell)
{
    int wall = 0;
    while (wall < WALL_COUNT && cell % CHART_RAYS >= WALL_ENDS[wall])
        wall++;
    return wall % WALL_COUNT;
}

Grid chart_frame(const Volume *orbit, const Pose *pose, Side side)
{
    const Vec3 inward = vec3_scale(pose->left, side == SIDE_RIGHT ? 1 : -1);
    const double along = cos(AXIS_ANGLE), across = sin(AXIS_ANGLE);
    return (Grid){.origin = region_centre(orbit),
                  .step = {vec3_step(vec3_scale(inward, along), pose->back, -across),
                           vec3_step(vec3_scale(inward, across), pose->back, along), pose->up}};
}

double chart_scale(const Chart *chart)
{
    return vec3_length(chart->frame.step[0]);
}

Vec3 chart_ray(int cell)
{
    const double angle = cell % CHART_RAYS * CHART_RAY_ANGLE;
    return (Vec3){cos(angle), 0, sin(angle)};
}

Vec3 chart_place(int cell, double radius)
{
    const int ring = cell / CHART_RAYS;
    return vec3_step((Vec3){0, CHART_FIRST_RING_MM + ring * CHART_RING_MM, 0}, chart_ray(cell),
                     radius);
}

Vec3 chart_point(const Chart *chart, int cell, double radius)
{
    const Vec3 place = chart_place(cell, radius);
    return grid_point(&chart->frame, place.x, place.y, place.z);
}

int chart_cell(const Chart *chart, Vec3 point, double *radius)
{
    const Vec3 place = grid_index(&chart->frame, point);
    *radius = hypot(place.x, place.z);
    return chart_neighbour(0, (int)lround((place.y - CHART_FIRST_RING_MM) / CHART_RING_MM),
                           (int)lround(atan2(place.z, place.x) / CHART_RAY_ANGLE));
}

int chart_neighbour(int cell, int rings, int rays)
{
    const int ring = cell / CHART_RAYS + rings;
    return ring < 0 || ring >= CHART_RINGS
               ? -1
               : ring * CHART_RAYS + (cell + rays + CHART_RAYS) % CHART_RAYS;
}

/* From one cell to the next. */
static double slope(const float *radius, int cell, int rings, int rays)
{
    int low = chart_neighbour(cell, -rings, -rays), high = chart_neighbour(cell, rings, rays);
    low = low < 0 || isnan(radius[low]) ? cell : low;
    high = high < 0 || isnan(radius[high]) ? cell : high;
    return (radius[high] - radius[low]) / (double)MAX((low != cell) + (high != cell), 1);
}

Vec3 chart_normal(const float *radius, int cell)
{
    const Vec3 ray = chart_ray(cell);
    Vec3 normal = vec3_step(ray, (Vec3){-ray.z, 0, ray.x},
                            -slope(radius, cell, 0, 1) / (radius[cell] * CHART_RAY_ANGLE));
    normal.y = -slope(radius, cell, 1, 0) / CHART_RING_MM;
    return normal;
}

void chart_draw(Chart *chart, const Volume *orbit, const float *like)
{
    const double scale = chart_scale(chart);
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        const Vec3 from = chart_point(chart, cell, 0);
        const double reach =
            !isnan(like[cell])
                ? region_reach(orbit, from, vec3_unit(vec3_sub(chart_point(chart, cell, 1), from)))
                : 0;
        chart->radius[cell] = reach > 0 ? (float)(reach / scale) : NAN;
    }
}

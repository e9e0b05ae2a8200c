/* An orbit's walls, unrolled: how far they lie from its axis, on rings from the rim to the apex.
 * A cell is the same place of the anatomy in every orbit, on either side. */
#pragma once

#include "orbitd/catalog/findings.h"

/* models/training/labels/wall_shape.py has the same. Rays begin at the nose, and turn upwards. */
enum {
    CHART_RINGS = 19,
    CHART_RAYS = 48,
    CHART_CELLS = CHART_RINGS * CHART_RAYS
};

#define CHART_RING_MM 2.0
#define CHART_FIRST_RING_MM (-14.0)
#define CHART_RAY_ANGLE (2 * G_PI / CHART_RAYS)

typedef struct {
    /* Indices on it are places in an orbit of the mean size, in mm: towards the nose, along the
     * axis to the apex, and up. It is mirrored on the left, and has no size. */
    Grid frame;
    float radius[CHART_CELLS]; /* in those units; NAN where no wall was met, as at the entrance */
} Chart;

/* In the order of the rays. */
typedef enum {
    WALL_MEDIAL,
    WALL_ROOF,
    WALL_LATERAL,
    WALL_FLOOR,
    WALL_COUNT
} Wall;

Wall chart_wall(int cell);

/* A first guess. The region is not empty. */
Grid chart_frame(const Volume *orbit, const Pose *pose, Side side);

/* The true length of one of the frame's units. */
double chart_scale(const Chart *chart);

/* In the frame: the direction of a cell's ray, and the place at a radius on it. */
Vec3 chart_ray(int cell);
Vec3 chart_place(int cell, double radius);

/* That place in the patient. */
Vec3 chart_point(const Chart *chart, int cell, double radius);

/* The cell in which a point of the patient lies, and its radius. -1 beyond the rings. */
int chart_cell(const Chart *chart, Vec3 point, double *radius);

/* So many rings further back and rays further round, or -1. */
int chart_neighbour(int cell, int rings, int rays);

/* Of a wall with these radii, in the frame. It reaches one unit along the cell's ray. */
Vec3 chart_normal(const float *radius, int cell);

/* Takes the radii of a region, in the chart's frame, for the cells that have one in `like`. */
void chart_draw(Chart *chart, const Volume *orbit, const float *like);

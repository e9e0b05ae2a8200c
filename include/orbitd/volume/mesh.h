/* The surface of a region, as triangles. */
#pragma once

#include "orbitd/volume/volume.h"

/* In patient space, and anticlockwise from outside. */
typedef struct {
    Vec3 corners[3];
} Triangle;

/* A GArray of Triangle, which is closed: each edge belongs to two, whose corners there are the very
 * same numbers, and no triangle is without area. The grid may be mirrored. A region that reaches
 * the grid's edge is closed just beyond it. */
GArray *mesh_of_region(const Volume *region);

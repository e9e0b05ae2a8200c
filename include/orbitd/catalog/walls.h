/* What the search of one orbit's walls found. docs/walls.md tells the method. */
#pragma once

#include "orbitd/catalog/catalog.h"
#include "orbitd/volume/volume.h"

#define WALLS_FLAG "wall_displaced"

enum {
    MOST_DISPLACEMENTS = 4,
    MOST_MUSCLES = 5
};

/* One patch of displaced wall. Volume and depth are negative where it lies inwards. */
typedef struct {
    const char *walls[3]; /* "floor", "medial wall", "roof" or "lateral wall"; then NULL */
    double area_cm2, added_ml, depth_mm;
    bool from_mirror; /* they are against the other orbit, and not the training heads' shape */
    Vec3 from, to;    /* the deepest place: where it was, and is */
    const Structure *muscles[MOST_MUSCLES + 1]; /* seen to lie in the gap; then NULL */
} Displacement;

/* The largest patch of each kind, less the tolerance: what the limits are held against. */
typedef struct {
    double beyond_other_ml, beyond_shape_ml, within_other_ml;
} WallScores;

typedef struct {
    bool searched; /* otherwise nothing below is set */
    WallScores scores;
    bool mirrored; /* the other orbit was seen and is unflagged, so it can stand in for this one */
    Grid mirror;   /* where the voxels of the other orbit's surface then lie */
    double mirror_mm; /* the mean distance between the walls of the two, if both were seen */
    int count;
    Displacement displaced[MOST_DISPLACEMENTS];
} Walls;

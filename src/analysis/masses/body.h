/* A mass as points: of its inside, and of its surface. */
#pragma once

#include "setting.h"

typedef struct {
    Vec3 point, normal; /* which points outwards */
} Patch;

typedef struct {
    const Volume *region;
    Vec3 centre;
    GArray *inside;  /* of Vec3 */
    GArray *surface; /* of Patch, which all have about the same area */
    double patch_mm2;
} Body;

/* The region is not empty, and outlives it. */
Body body_of(const Volume *region);
void body_clear(Body *body);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Body, body_clear)

/* The part of a region whose values are its own, and not blurred in from what lies around it. */
#pragma once

#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

typedef struct {
    const Volume *region;
    Vec3 centre;
    Vec3 axes[3];      /* along the scan's rows, columns and normal */
    double coarseness; /* of the slices through it */
} Interior;

/* How far inside a point must lie. Across the slices, so many of them are added in quadrature. */
typedef struct {
    double mm, slices;
} Margin;

/* The region is not empty, and outlives the result. */
Interior interior_of(const Scan *scan, const Volume *region);

bool interior_holds(const Interior *interior, Vec3 point, Margin margin);

/* Of a point outside: whether the region comes within the margin. */
bool interior_is_near(const Interior *interior, Vec3 point, Margin margin);

/* All that it holds, as a region on the same grid. */
Volume *interior_core(const Interior *interior, Margin margin);

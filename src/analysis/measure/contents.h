/* What lies inside a globe on CT that does not belong there. */
#pragma once

#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

/* An outline bridges the step that a move leaves, and the air beside it. */
#define CONTENTS_TEAR_MM 2.0

/* Of the places that were found, the one whose density is furthest from water's. */
typedef struct {
    bool found;
    Vec3 point;
    double hu;
} Spot;

static inline void spot_offer(Spot *spot, Vec3 point, double hu)
{
    if (fabs(hu) > fabs(spot->hu))
        *spot = (Spot){true, point, hu};
}

typedef struct {
    Spot gas;
    Spot dense; /* metal, glass, stone or bone */
} Contents;

/* The region is not empty, and lies on the image's grid. Its outline may be `unsure_mm` further
 * off than usual. */
Contents contents_inspect(const Scan *scan, const Volume *image, const Volume *region,
                          double unsure_mm);

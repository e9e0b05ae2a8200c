/* How far a region is from being an ellipsoid. */
#pragma once

#include "orbitd/volume/volume.h"

typedef struct {
    double radii[3];     /* of the ellipsoid with the region's second moments, in rising order */
    double deviation_mm; /* the furthest that the surface strays from it, inwards or outwards */
    Vec3 shortest;       /* the unit vector along the first radius; zero for a sphere */
} EllipsoidFit;

/* In mm, of the ball that holds so many mL. */
double ellipsoid_ball_radius(double ml);

/* The region must not be empty. */
EllipsoidFit ellipsoid_fit(const Volume *region);

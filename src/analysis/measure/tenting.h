/* How sharply the back of a globe comes to a point. */
#pragma once

#include "segment/segmenter.h"

typedef struct {
    double degrees; /* 140 for a sphere, and less for a cone */
    Vec3 tip;
    Vec3 feet[2]; /* of the two arms that lie nearest the head's axial plane */
} Tent;

/* The angle between chords from a point of the wall to the wall 40 degrees away all round, where
 * that is least in the back of the globe: by the outline or by the image, whichever is blunter.
 * The drawing is not empty. `vitreous_hu` is NAN where the densities say nothing. */
Tent tenting_measure(const Drawing *drawing, double vitreous_hu, const Pose *pose);

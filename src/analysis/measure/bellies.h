/* A muscle's thickness by the image. A model draws a much swollen muscle too thin, to one side of
 * its belly, or not at all. */
#pragma once

#include "segment/segmenter.h"

/* Of Vec3: where a part would lie if it were the mirror image of its fellow. It is empty if that
 * has no outline. `orbits` holds both sides. */
GArray *bellies_usual_place(const Findings *findings, const Outline *part, const Drawing *orbits);

typedef struct {
    Vec3 centre;
    double mm; /* across */
} Belly;

/* The largest ball of one tissue with the muscle, in the orbit and clear of globe, nerve and
 * masses, whose centre lies near its outline or its usual place, short of the crowded apex. Its
 * size is NAN without outlines of the globe, the fat, and the muscle or its fellow. */
Belly bellies_measure(const Findings *findings, const Outline *muscle, const Drawing *orbits);

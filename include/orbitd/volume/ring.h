/* The cheapest closed path around a polar map, as in Hamwood et al. 2021. */
#pragma once

typedef struct {
    int angles, radii;
    const float *boundary; /* probabilities; the radius runs fastest */
} PolarMap;

/* The path goes once round, by steps along one angle or on to the next. A step between two cells
 * costs 2 less both their probabilities. Unlike the paper's, it must end where it began.
 * Gives its cost, and in radii[angle] the radius at which it reaches each angle. */
double ring_search(const PolarMap *map, int *radii);

/* Tells missing slices from a scan whose step changes. */
#pragma once

#include <stdbool.h>

typedef struct {
    double depth;     /* along the normal, in rising order */
    double thickness; /* or 0 */
    int number;       /* as the scanner counts, or 0 */
    bool gap_before;  /* the answer */
} SlicePlace;

void gaps_mark(SlicePlace *slices, int count);

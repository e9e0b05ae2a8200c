/* From a patch of displaced wall to its numbers and its flag. */
#pragma once

#include "patch.h"

/* The patch's cells lie `excess` beyond the radii that were `expected`, all on one side of them. */
Displacement describe_patch(const Chart *chart, const float *expected, const float *excess,
                            const Patch *patch, const Findings *findings, Side side);

/* Raises a flag for each displacement of a side, and gives their sums as measurements. */
void describe_raise(Findings *findings, Side side);

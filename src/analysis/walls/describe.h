/* From a patch of displaced wall to its numbers and its flag. */
#pragma once

#include "compare.h"
#include "patch.h"

/* Its cells all depart the same way, from the other orbit if `mirrored` and else from the shape. */
Displacement describe_patch(const Comparison *with, bool mirrored, const Patch *patch,
                            const Findings *findings, Side side);

/* Raises a flag for each displacement of a side, and gives their sums as measurements. */
void describe_raise(Findings *findings, Side side);

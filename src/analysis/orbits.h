/* Measures both bony orbits. */
#pragma once

#include "outline.h"

/* Fills in new findings. */
void orbits_measure(const Outlines *outlines, const Scan *scan, bool moved,
                    OrbitFindings *findings);

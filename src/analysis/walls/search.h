/* Looks for displaced walls on CT. */
#pragma once

#include "segment/segmenter.h"

/* Sets findings->walls, raises the flags, and records for each side whether they were looked for.
 * Call it once the orbits and their muscles have been measured. */
void walls_search(Findings *findings, const Drawing orbits[SIDE_COUNT], bool moved);

/* Flags gas and foreign bodies in the orbits, on CT. */
#pragma once

#include "segment/segmenter.h"

/* An orbit with a reason in `unseen` is searched as far as the scan shows it, and also if the head
 * `moved`, which falsifies neither finding. */
void judge_orbits(const Scan *scan, const Drawing *orbits, const Drawing *globes,
                  char *const unseen[SIDE_COUNT], bool moved, Findings *findings);

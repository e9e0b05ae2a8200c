/* The flags that follow from measurements: protrusion, tenting, the chambers, muscles and glands.
 */
#pragma once

#include "segment/segmenter.h"

/* After all has been measured, and what lies in a mass withheld. `slices_mm` is their thickness or
 * step. `orbits` is NULL if none were drawn. */
void judge_sizes(Findings *findings, const Drawing *globes, const Drawing *orbits,
                 Modality modality, double slices_mm);

/* The flags that follow from measurements: protrusion, tenting, the chambers, muscles and glands.
 */
#pragma once

#include "segment/segmenter.h"

/* After all has been measured, and what lies in a mass withheld. `slices_mm` is their thickness or
 * step. */
void judge_sizes(Findings *findings, const Drawing *globes, Modality modality, double slices_mm);

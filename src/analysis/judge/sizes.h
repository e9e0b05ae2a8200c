/* The flags that follow from a globe's lengths: protrusion, tenting and the chambers. */
#pragma once

#include "segment/segmenter.h"

/* After all has been measured. `slices_mm` is their thickness or step. */
void judge_sizes(Findings *findings, const Drawing *globes, Modality modality, double slices_mm);

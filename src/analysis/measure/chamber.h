/* The depth of the anterior chamber: from the front of the globe to the front of the lens. */
#pragma once

#include "segment/segmenter.h"

#define CHAMBER_THICKEST_MM (1.25 + SCAN_ROUNDING_MM)

/* The globes and lenses must have been measured. `slices_mm` is their thickness or step. */
void chamber_measure(Findings *findings, const Drawing *globes, Modality modality,
                     double slices_mm);

/* From what stands out in a globe to a lens that has left its place, or dense contents. */
#pragma once

#include "measure/evidence.h"
#include "measure/opacities.h"

/* After judge_globes(), and before the lenses are measured: one that a model drew and the image
 * does not bear out is given a reason. `lenses` is NULL if none were drawn. */
void judge_lenses(const Scan *scan, const Evidence *evidence, const Drawing *globes,
                  const Drawing *lenses, Findings *findings);

typedef enum {
    LENS_IN_PLACE,
    LENS_UNSEEN,
    LENS_TILTED,
    LENS_AWAY,
} LensState;

typedef struct {
    LensState state;
    const Opacity *lens;  /* NULL if it is unseen */
    const Opacity *other; /* the largest that is no lens, or NULL */
} LensReading;

/* The policy alone. In a `blurred` scan, the shape of a lens and small patches do not count. */
LensReading lenses_read(const Opacities *opacities, bool blurred);

/* Whether a lump is no more than the lens that was found out of its place. */
bool lenses_account_for(const Findings *findings, Side side, const Volume *lump);

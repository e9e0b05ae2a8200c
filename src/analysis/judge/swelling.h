/* The flags of enlarged muscles and glands. */
#pragma once

#include "segment/segmenter.h"

/* After all has been measured, and what lies in a mass withheld. `orbits` is NULL if none were
 * drawn. */
void judge_swelling(Findings *findings, const Drawing *orbits);

/* A muscle's thickness by the image. A model draws a much swollen muscle too thin. */
#pragma once

#include "segment/segmenter.h"

/* The diameter of the largest ball of one tissue with the muscle, in the orbit and clear of globe
 * and nerve, whose centre lies in the muscle's outline and short of the crowded apex. NAN without
 * the outlines of those and of the fat. */
double bellies_thickness(const Findings *findings, const Outline *muscle, const Drawing *orbit);

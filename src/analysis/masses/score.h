/* The score of one mass: the classifier's, blended with the descriptors if its manifest says how.
 */
#pragma once

#include "orbitd/catalog/findings.h"
#include "orbitd/model/model.h"

/* *image is what the classifier sees of that side, once a mass has called for it. */
bool score_mass(const Model *classifier, const Scan *scan, const Findings *findings, Outline *mass,
                Volume **image, GError **error);

/* From 0 to 1; NAN if a feature that counts was not measured. `weights` is the manifest's `blend`.
 * One that is not an object of numbers, named `bias` or as the features are, is ERROR_MODEL. */
bool score_blend(const json_t *weights, const double features[FEATURE_COUNT], double *score,
                 GError **error);

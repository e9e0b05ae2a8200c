#include "score.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "segment/crop.h"

#define SUREST 1e-6 /* keeps the logit finite */

/* Ones where the region covers the grid. */
static Volume *mask_on(const Volume *region, const Grid *grid)
{
    Volume *mask = volume_new(grid);
    const Vec3 step = grid_shift(&region->grid, grid->step[0]);
    for (size_t i = 0, count = grid_count(grid); i < count; i += grid->size[0])
        volume_add_along(region, grid_index(&region->grid, grid_point_at(grid, i)), step,
                         grid->size[0], 0, mask->voxels + i);
    for (size_t i = 0, count = grid_count(grid); i < count; i++)
        mask->voxels[i] = mask->voxels[i] > REGION_LEVEL ? 1 : 0;
    return mask;
}

bool score_blend(const json_t *weights, const double features[FEATURE_COUNT], double *score,
                 GError **error)
{
    if (json_object_size(weights) == 0)
        return error_set(error, ERROR_MODEL, "the classifier's blend must be an object of weights");
    double logit = 0;
    EACH_MEMBER (name, weight, weights) {
        Feature feature = 0;
        while (feature < FEATURE_COUNT && !g_str_equal(FEATURE_NAMES[feature], name))
            feature++;
        if (!json_is_number(weight) || (feature == FEATURE_COUNT && !g_str_equal(name, "bias")))
            return error_set(error, ERROR_MODEL,
                             "\"%s\" in the classifier's blend is not the weight of a feature",
                             name);
        logit += json_number_value(weight) * (feature < FEATURE_COUNT ? features[feature] : 1);
    }
    *score = 1 / (1 + exp(-logit));
    return true;
}

bool score_mass(const Model *classifier, const Scan *scan, const Findings *findings, Outline *mass,
                Volume **image, GError **error)
{
    const Grid grid = crop_grid(&classifier->input, scan, &findings->pose, mass->side);
    if (*image == NULL && !resample_scan(scan, &grid, 1, image, error))
        return false;
    g_autoptr(Volume) mask = mask_on(mass->surface, &grid);
    double value = NAN;
    if (!model_score(classifier, scan->modality, *image, mask, &value, error))
        return false;
    double *features = mass->description->features;
    features[FEATURE_NETWORK] = log(fmax(value, SUREST) / fmax(1 - value, SUREST));
    const json_t *blend = json_object_get(classifier->manifest, "blend");
    if (blend != NULL && !score_blend(blend, features, &value, error))
        return false;
    Measurement *score = findings_measurement(findings, mass, "score");
    measurement_set(score, mass->side, value);
    if (isnan(value))
        g_set_str(&score->reason, "It rests on a feature that could not be measured.");
    const DiagnosisRecord *diagnosis = findings->standing.diagnosis;
    if (diagnosis != NULL && !isnan(value))
        mass->class =
            score->value[mass->side] >= diagnosis->threshold ? MASS_MALIGNANT : MASS_BENIGN;
    return true;
}

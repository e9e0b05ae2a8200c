#include "masses.h"

#include "coverage.h"
#include "crop.h"
#include "lumps.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "orbits.h"

#define SPARE_ML 0.05
#define SLICE_REACH_MM 10.0

/* One orbit's search. */
typedef struct {
    const Models *models;
    const Scan *scan;
    const Pose *pose;
    Side side;
    bool moved;
    const DiagnosisRecord *diagnosis;
    Volume *image;  /* what the segmenter sees */
    Volume *scored; /* what the classifier sees, once a mass calls for it */
    GArray *found;
} Search;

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

static bool score(Search *search, const Volume *region, double *value, GError **error)
{
    const Model *classifier = models_get(search->models, ROLE_CLASSIFIER);
    Grid grid = crop_grid(model_input(classifier), search->scan, search->pose, search->side);
    if (search->scored == NULL && !resample_scan(search->scan, &grid, 1, &search->scored, error))
        return false;
    g_autoptr(Volume) mask = mask_on(region, &grid);
    return model_score(classifier, search->scan->modality, search->scored, mask, value, error);
}

static char *why_unmeasured(const Search *search, const Volume *region)
{
    if (search->moved)
        return g_strdup(ORBITS_MOVED);
    Coverage coverage = coverage_of_region(search->scan, search->image, region, SPARE_ML);
    if (coverage == COVERAGE_GAP)
        return g_strdup("Slices are missing through it.");
    if (coverage == COVERAGE_CUT)
        return g_strdup("The scan cuts it.");
    return region_touches_edge(region) ? g_strdup("It reaches beyond the region that is searched.")
                                       : NULL;
}

static MassClass class_of(double value, const DiagnosisRecord *diagnosis)
{
    if (diagnosis == NULL || isnan(value))
        return MASS_INDETERMINATE;
    return value >= diagnosis->threshold ? MASS_MALIGNANT : MASS_BENIGN;
}

/* The two searches overlap at the nose, and each keeps to its own half of the head. */
static bool is_on_side(const Search *search, Vec3 point)
{
    const Pose *pose = search->pose;
    Vec3 middle = vec3_scale(vec3_add(pose->eye[SIDE_RIGHT], pose->eye[SIDE_LEFT]), 0.5);
    return (vec3_dot(vec3_sub(point, middle), pose->left) > 0) == (search->side == SIDE_LEFT);
}

static bool add_mass(Search *search, const Volume *region, GError **error)
{
    Mass mass = {.side = search->side, .volume_ml = NAN, .longest_mm = NAN, .score = NAN};
    mass.centre = region_inner_centre(region);
    double volume_ml = region_ml(region);
    double thickness = scan_coarseness(search->scan, mass.centre, SLICE_REACH_MM);
    mass.mean_hu = findings_round(
        lumps_mean(region, search->image, vec3_scale(search->scan->normal, thickness)), 0);
    if (isnan(mass.mean_hu) || !is_on_side(search, mass.centre))
        return true;
    mass.mask = region_mask(region, volume_ml, search->scan);
    if (mass.mask == NULL)
        return true;
    mass.reason = why_unmeasured(search, region);
    bool ok = mass.reason != NULL || score(search, region, &mass.score, error);
    if (mass.reason == NULL) {
        mass.volume_ml = findings_round(volume_ml, 2);
        mass.longest_mm = findings_round(region_longest(region), 1);
        mass.score = findings_round(mass.score, 2);
    }
    mass.class = class_of(mass.score, search->diagnosis);
    g_array_append_val(search->found, mass);
    return ok;
}

static bool search_orbit(void *searches, int side, GError **error)
{
    Search *search = (Search *)searches + side;
    g_autoptr(Volume) map = NULL;
    if (!model_predict(models_get(search->models, ROLE_MASS), search->scan->modality, search->image,
                       &map, error))
        return false;
    g_autoptr(GPtrArray) lumps = lumps_split(map);
    for (guint i = 0; i < lumps->len; i++)
        if (!add_mass(search, lumps->pdata[i], error))
            return false;
    return true;
}

bool masses_find(const Models *models, const Scan *scan, const Pose *pose, char *const *unseen,
                 bool moved, MassFindings *findings, GError **error)
{
    const Model *segmenter = models_get(models, ROLE_MASS);
    const Records *classifier = model_records(models_get(models, ROLE_CLASSIFIER));
    findings->completion.status = STATUS_DONE;
    findings->score_simulated = !classifier->learned_from_patients;
    findings->diagnosis = classifier->has_diagnosis ? &classifier->diagnosis : NULL;
    findings->clinically_evaluated = model_records(segmenter)->clinically_evaluated;
    Volume *images[SIDE_COUNT];
    if (!crop_both(model_input(segmenter), scan, pose, images, error))
        return false;
    Search searches[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++)
        searches[side] = (Search){models,       scan,  pose,
                                  side,         moved, findings->diagnosis,
                                  images[side], NULL,  g_array_new(FALSE, FALSE, sizeof(Mass))};
    bool ok = parallel_for(SIDE_COUNT, search_orbit, searches, error);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autoptr(GArray) found = searches[side].found;
        g_array_append_vals(findings->found, found->data, found->len);
        if (unseen[side] != NULL)
            findings_fail(&findings->completion, unseen[side]);
        volume_free(searches[side].image);
        volume_free(searches[side].scored);
    }
    return ok;
}

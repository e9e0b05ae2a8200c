#include "masses.h"

#include "methods.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "segment/coverage.h"
#include "segment/crop.h"
#include "segment/lumps.h"

#define MOST_SHARE_IN_GLOBE 0.1
#define MOST_SHARE_IN_MASS 0.1

typedef struct {
    const Model *classifier;
    const Scan *scan;
    const Drawing *maps;
    bool moved;
    Findings *findings;
    GPtrArray *lumps[SIDE_COUNT]; /* of regions */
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

static char *why_unmeasured(const Search *search, const Drawing *drawing, double spare_ml)
{
    if (search->moved)
        return g_strdup(METHODS_MOVED);
    Coverage coverage = coverage_of_region(search->scan, drawing->image, drawing->region, spare_ml);
    if (coverage == COVERAGE_GAP)
        return g_strdup("Slices are missing through it.");
    if (coverage == COVERAGE_CUT)
        return g_strdup("The scan cuts it.");
    return region_touches_edge(drawing->region)
               ? g_strdup("It reaches beyond the region that is searched.")
               : NULL;
}

/* The two searches overlap at the nose, and each keeps to its own half of the head. */
static Side side_of(const Pose *pose, Vec3 point)
{
    Vec3 middle = vec3_scale(vec3_add(pose->eye[SIDE_RIGHT], pose->eye[SIDE_LEFT]), 0.5);
    return vec3_dot(vec3_sub(point, middle), pose->left) > 0 ? SIDE_LEFT : SIDE_RIGHT;
}

static bool split_side(void *context, int side, G_GNUC_UNUSED GError **error)
{
    Search *search = context;
    search->lumps[side] =
        lumps_split(search->maps[side].region, catalog_subject(OF_MASSES)->smallest_ml);
    return true;
}

/* A mass that only touches the globe gives way to it, and can make up its volume elsewhere. */
static bool is_inside(const Volume *lump, const Outline *globe, const Scan *scan)
{
    g_autoptr(Mask) whole = region_mask(lump, region_ml(lump), scan, NULL);
    return whole != NULL && globe->mask != NULL &&
           mask_subtract(whole, globe->mask) > MOST_SHARE_IN_GLOBE;
}

/* Unless the lump is the other side's, or lies where the scan has no data. */
static void add_outline(const Search *search, Side side, const Volume *lump)
{
    Findings *findings = search->findings;
    if (side_of(&findings->pose, region_inner_centre(lump)) != side ||
        !lumps_is_seen(lump, search->maps[side].image))
        return;
    const Outline *globe = findings_outline(findings, catalog_subject(OF_GLOBES), side);
    const bool inside = is_inside(lump, globe, search->scan);
    Mask *mask = region_mask(lump, region_ml(lump), search->scan, inside ? NULL : globe->mask);
    if (mask == NULL)
        return;
    Outline *outline = findings_add_outline(findings, catalog_subject(OF_MASSES), side);
    outline->surface = volume_copy(lump);
    outline->mask = mask;
    outline->object = inside ? OBJECT_OF_OTHERS : outline->object;
    findings_raise(findings, "mass_found", side, findings_mass_noun(findings), NULL)->point =
        region_inner_centre(lump);
}

/* *image is what the classifier sees of that side, once a mass has called for it. */
static bool classify(const Search *search, Outline *outline, Volume **image, GError **error)
{
    const Findings *findings = search->findings;
    const Grid grid =
        crop_grid(&search->classifier->input, search->scan, &findings->pose, outline->side);
    if (*image == NULL && !resample_scan(search->scan, &grid, 1, image, error))
        return false;
    g_autoptr(Volume) mask = mask_on(outline->surface, &grid);
    double value = NAN;
    if (!model_score(search->classifier, search->scan->modality, *image, mask, &value, error))
        return false;
    Measurement *score = findings_measurement(findings, outline, "score");
    measurement_set(score, outline->side, value);
    const DiagnosisRecord *diagnosis = findings->standing.diagnosis;
    if (diagnosis != NULL)
        outline->class =
            score->value[outline->side] >= diagnosis->threshold ? MASS_MALIGNANT : MASS_BENIGN;
    return true;
}

static bool measure_side(void *context, int side, GError **error)
{
    const Search *search = context;
    g_autoptr(Volume) image = NULL;
    EACH (Outline, outline, search->findings->outlines) {
        if (outline->structure != catalog_subject(OF_MASSES) || outline->side != (Side)side)
            continue;
        Volume *lump = outline->surface;
        const Drawing drawing = {search->maps[side].image, lump, true, region_ml(lump)};
        outline->reason = why_unmeasured(search, &drawing, outline->structure->spare_ml);
        methods_measure(search->findings, outline, &drawing, search->scan, NULL);
        if (outline->reason == NULL && !classify(search, outline, &image, error))
            return false;
    }
    return true;
}

static void withhold(Findings *findings, Outline *part)
{
    part->reason =
        g_strdup_printf("The %s %s cannot be told from the %s.", findings_side_name(part->side),
                        part->structure->noun, findings_mass_noun(findings));
    g_clear_pointer(&part->surface, volume_free);
    g_clear_pointer(&part->mask, mask_free);
    EACH (Measurement, measurement, findings->measurements)
        if (measurement_is_of(measurement, part))
            measurement->value[part->side] = NAN;
}

/* The numbers of a muscle or a nerve that was outlined within a mass would be the mass's. */
static void withhold_invaded_parts(Findings *findings)
{
    EACH (Outline, mass, findings->outlines)
        EACH (Outline, part, findings->outlines) {
            if (mass->number == 0 || catalog_is_subject(part->structure) || part->mask == NULL)
                continue;
            g_autoptr(Mask) own = mask_trimmed(part->mask);
            if (mask_subtract(own, mass->mask) > MOST_SHARE_IN_MASS)
                withhold(findings, part);
        }
}

bool masses_find(const Models *models, const Scan *scan, const Drawing *maps, bool moved,
                 Findings *findings, GError **error)
{
    const Model *segmenter =
        models_giving(models, catalog_subject(OF_MASSES)->name, scan->modality);
    Search search = {.classifier = models_giving(models, LABEL_SCORE, scan->modality),
                     scan,
                     maps,
                     moved,
                     findings};
    const Records *records = &search.classifier->records;
    findings->standing = (MassStanding){
        .clinically_evaluated = segmenter->records.clinically_evaluated,
        .score_simulated = !records->learned_from_patients,
        .diagnosis = records->has_diagnosis ? &records->diagnosis : NULL,
    };
    parallel_for(SIDE_COUNT, split_side, &search, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        EACH (const Volume, lump, search.lumps[side])
            add_outline(&search, side, lump);
        g_ptr_array_unref(search.lumps[side]);
    }
    withhold_invaded_parts(findings);
    methods_explain(findings, scan->modality);
    return parallel_for(SIDE_COUNT, measure_side, &search, error);
}

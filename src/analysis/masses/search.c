#include "search.h"

#include "crowding.h"
#include "describe.h"
#include "judge/lenses.h"
#include "measure/methods.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "score.h"
#include "segment/coverage.h"
#include "segment/lumps.h"

#define MOST_SHARE_IN_GLOBE 0.1

typedef struct {
    const Model *classifier; /* or NULL */
    const Scan *scan;
    const Drawing *maps;
    bool moved;
    Findings *findings;
    Socket sockets[SIDE_COUNT];
    GPtrArray *lumps[SIDE_COUNT]; /* of regions */
} Search;

const char *masses_why_not(const Models *models, Modality modality, bool approximate)
{
    if (models_giving(models, catalog_subject(OF_MASSES)->name, modality) == NULL)
        return "No model looks for them on MRI.";
    return approximate ? "The slices are too thick: on MRI they are looked for up to 3.5 mm."
                       : NULL;
}

const Model *masses_classifier(const Models *models, Modality modality)
{
    return modality == MODALITY_CT ? models_giving(models, LABEL_SCORE, modality) : NULL;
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

/* The two searches overlap at the nose. A lump is left out if it is the other side's, lies where
 * the scan has no data, or is a fallen lens. */
static void add_outline(const Search *search, Side side, const Volume *lump)
{
    Findings *findings = search->findings;
    if (pose_side(&findings->pose, region_inner_centre(lump)) != side ||
        !lumps_is_seen(lump, search->maps[side].image) || lenses_account_for(findings, side, lump))
        return;
    const Outline *globe = findings_outline(findings, catalog_subject(OF_GLOBES), side);
    const bool inside = is_inside(lump, globe, search->scan);
    Mask *mask = region_mask(lump, region_ml(lump), search->scan, inside ? NULL : globe->mask);
    if (mask == NULL)
        return;
    Outline *outline = findings_add_outline(findings, catalog_subject(OF_MASSES), side);
    outline->surface = volume_copy(lump);
    outline->mask = mask;
    const Description blank = description_blank();
    outline->description = g_memdup2(&blank, sizeof blank);
    outline->object = inside ? OBJECT_OF_OTHERS : outline->object;
    findings_raise(findings, "mass_found", side, findings_mass_noun(findings), NULL)->point =
        region_inner_centre(lump);
}

static const char *why_unscored(const Search *search, const Outline *mass)
{
    if (search->classifier == NULL)
        return METHODS_CT_ONLY;
    return search->findings->standing.score_simulated &&
                   mass->description->compartment == COMPARTMENT_INTRAOCULAR
               ? "The classifier knows no mass inside a globe."
               : NULL;
}

static bool measure_mass(const Search *search, Outline *mass, Volume **scored_image, GError **error)
{
    Findings *findings = search->findings;
    const Drawing drawing = {search->maps[mass->side].image, mass->surface, true,
                             region_ml(mass->surface)};
    mass->reason = why_unmeasured(search, &drawing, mass->structure->spare_ml);
    methods_measure(findings, mass, &drawing, search->scan, NULL);
    if (!search->moved && search->sockets[mass->side].orbit != NULL) {
        const Setting setting = setting_of(findings, search->scan, search->sockets, mass->side);
        if (!describe_mass(&setting, mass, error))
            return false;
    }
    if (mass->reason != NULL)
        return true;
    Measurement *score = findings_measurement(findings, mass, "score");
    g_set_str(&score->reason, why_unscored(search, mass));
    return score->reason != NULL ||
           score_mass(search->classifier, search->scan, findings, mass, scored_image, error);
}

static bool measure_side(void *context, int side, GError **error)
{
    const Search *search = context;
    g_autoptr(Volume) scored_image = NULL;
    EACH (Outline, outline, search->findings->outlines)
        if (outline->description != NULL && outline->side == (Side)side &&
            !measure_mass(search, outline, &scored_image, error))
            return false;
    return true;
}

static const Volume *region_if_found(const Segmenter *segmenter, Analysis analysis, Side side)
{
    const Structure *structure = catalog_subject(analysis);
    const Drawing *both = segmenter_drawn(segmenter, structure);
    return both != NULL && both[side].volume_ml > structure->smallest_ml ? both[side].region : NULL;
}

/* A site's evaluation is of CT, so it says nothing of the same weights on MRI. */
static MassStanding standing_of(const Models *models, const Model *classifier)
{
    if (classifier == NULL)
        return (MassStanding){.score_simulated = true};
    const Model *finder = models_giving(models, catalog_subject(OF_MASSES)->name, MODALITY_CT);
    const Records *records = &classifier->records;
    return (MassStanding){
        .clinically_evaluated = finder->records.clinically_evaluated,
        .score_simulated = !records->learned_from_patients,
        .diagnosis = records->has_diagnosis ? &records->diagnosis : NULL,
    };
}

bool masses_find(const Models *models, const Scan *scan, const Segmenter *segmenter,
                 MassConditions conditions, Findings *findings, GError **error)
{
    Search search = {masses_classifier(models, scan->modality), scan,
                     segmenter_drawn(segmenter, catalog_subject(OF_MASSES)), conditions.moved,
                     .findings = findings};
    findings->standing = standing_of(models, search.classifier);
    parallel_for(SIDE_COUNT, split_side, &search, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Volume *orbit = region_if_found(segmenter, OF_ORBITS, side);
        search.sockets[side] = (Socket){region_if_found(segmenter, OF_GLOBES, side), orbit,
                                        conditions.whole[side] && orbit != NULL};
        EACH (const Volume, lump, search.lumps[side])
            add_outline(&search, side, lump);
        g_ptr_array_unref(search.lumps[side]);
    }
    methods_explain(findings, scan->modality);
    if (!parallel_for(SIDE_COUNT, measure_side, &search, error))
        return false;
    crowding_withhold(findings);
    return true;
}

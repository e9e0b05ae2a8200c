#include "lenses.h"

#include "measure/limit.h"
#include "measure/methods.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"

/* An artificial lens is a thin plate, which stays under the first. */
#define LEAST_LENS_ML 0.07
#define MOST_LENS_ML 0.5
#define WIDEST_LENS_MM 13.0
#define LEAST_LENS_HU 38.0

/* In its place it merges with the iris and the ciliary body. */
#define MOST_IN_FRONT_ML 0.9

/* No gaze turns a lens further aside. */
#define FURTHEST_ASIDE_DEG 65.0
#define DEEPEST 0.6
#define MOST_TILT_DEG 30.0

/* Thick slices and a move blur the wall and the bone beyond it into the globe. */
#define THIN_MM (3 + SCAN_ROUNDING_MM)
#define LEAST_OTHER_ML 0.08
#define LEAST_OTHER_ML_IF_BLURRED 0.3
#define BEHIND_DEG 125.0 /* where a loose lens falls, and no bone is near */
#define TEAR_MM 0.5

static bool is_like_a_lens(const Opacity *opacity)
{
    return opacity->ml >= LEAST_LENS_ML && opacity->peak_hu >= LEAST_LENS_HU;
}

static bool is_in_front(const Opacity *opacity)
{
    return opacity->aside_deg < FURTHEST_ASIDE_DEG && opacity->depth < DEEPEST;
}

LensReading lenses_read(const Opacities *opacities, bool blurred)
{
    const Opacity *front = NULL, *other = NULL;
    for (int i = opacities->count - 1; i >= 0; i--) {
        const Opacity *opacity = &opacities->found[i];
        /* What is small and in front may be the iris or the ciliary body. */
        if (!is_in_front(opacity) || opacity->ml > MOST_IN_FRONT_ML)
            other = opacity;
        else if (is_like_a_lens(opacity))
            front = opacity;
    }
    if (front == NULL && other != NULL && is_like_a_lens(other) && other->ml <= MOST_LENS_ML &&
        other->width_mm <= WIDEST_LENS_MM && (!blurred || other->aside_deg > BEHIND_DEG))
        return (LensReading){LENS_AWAY, other, NULL};
    if (!limit_reached("dense patch in the globe, mL", other != NULL ? other->ml : 0,
                       blurred ? LEAST_OTHER_ML_IF_BLURRED : LEAST_OTHER_ML))
        other = NULL;
    if (front == NULL)
        return (LensReading){LENS_UNSEEN, NULL, other};
    const bool tilted =
        !blurred && limit_reached("tilt of the lens, degrees", front->tilt_deg, MOST_TILT_DEG);
    return (LensReading){tilted ? LENS_TILTED : LENS_IN_PLACE, front, other};
}

static bool is_drawn(const Drawing *lenses, Side side)
{
    return lenses != NULL && lenses[side].volume_ml > catalog_structure("lens")->smallest_ml;
}

/* MRI has no scale, so the plainer of the lenses that were drawn gives one. NAN without any. */
static double gain_on_mri(const Evidence *evidence, const Drawing *globes, const Drawing *lenses)
{
    double contrast = 0;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!is_drawn(lenses, side) || evidence->side[side].state != GLOBE_MEASURED)
            continue;
        const double own = region_quantile(lenses[side].region, lenses[side].image, 0.5) -
                           region_quantile(globes[side].region, globes[side].image, 0.5);
        contrast = fabs(own) > fabs(contrast) ? own : contrast;
    }
    return contrast != 0 ? OPACITIES_LENS_HU / contrast : NAN;
}

typedef struct {
    const Scan *scan;
    const Evidence *evidence;
    const Drawing *globes;
    const Pose *pose;
    double gain;
    const char *why_not[SIDE_COUNT];
    Opacities opacities[SIDE_COUNT];
} Search;

static const char *why_unsought(const Search *search, Side side, const Findings *findings)
{
    const GlobeEvidence *globe = &search->evidence->side[side];
    if (globe->state != GLOBE_MEASURED)
        return evidence_why_unseen(globe);
    if (findings->shielded)
        return "eye shields";
    if (globe->contents.gas.found || globe->contents.dense.found)
        return "gas or metal in the globe";
    if (findings->approximate)
        return UNSOUGHT_THICK;
    return isnan(search->gain) ? "no lens outlined" : NULL;
}

static bool search_side(void *context, int side, G_GNUC_UNUSED GError **error)
{
    Search *search = context;
    if (search->why_not[side] == NULL)
        search->opacities[side] =
            opacities_find(search->scan, search->pose, &search->globes[side], search->gain,
                           search->evidence->motion == MOTION_CERTAIN ? TEAR_MM : 0);
    return true;
}

static void judge_side(const Search *search, Side side, const Drawing *lenses, Findings *findings)
{
    const Evidence *evidence = search->evidence;
    const bool on_ct = evidence->modality == MODALITY_CT, clear = search->opacities[side].clear;
    const bool moved = evidence->motion == MOTION_CERTAIN,
               thick = on_ct && evidence->coarseness_mm > THIN_MM;
    const LensReading reading = lenses_read(&search->opacities[side], moved || thick);
    if (on_ct && reading.other != NULL && !findings_has(findings, "dense_inside", side))
        flag_point_at(findings_raise(findings, "dense_inside", side, "Some of the", NULL),
                      reading.other->centre);
    if (reading.state == LENS_IN_PLACE || !clear) {
        findings_sought(findings, "lens_displaced", side, clear ? NULL : "scan too noisy");
        return;
    }
    if (reading.state == LENS_UNSEEN && (moved || thick)) {
        findings_sought(findings, "lens_displaced", side, moved ? UNSOUGHT_MOVED : UNSOUGHT_THICK);
        return;
    }
    /* On MRI a lens can be too faint for this search, and yet be drawn rightly. */
    if (reading.state == LENS_UNSEEN && !on_ct && is_drawn(lenses, side)) {
        findings_sought(findings, "lens_displaced", side, "lens too faint");
        return;
    }
    if (reading.state == LENS_UNSEEN)
        findings_sought(findings, "lens_displaced", side, "no natural lens seen");
    else
        flag_point_at(
            findings_raise(findings, "lens_displaced", side,
                           reading.state == LENS_TILTED ? "is tilted" : "lies away from its place",
                           NULL),
            reading.lens->centre);
    findings->lens_unseen[side] = reading.state == LENS_UNSEEN;
    if (is_drawn(lenses, side))
        findings_outline(findings, catalog_structure("lens"), side)->reason =
            g_strdup_printf("No natural %s lens is seen in its place.", findings_side_name(side));
}

void judge_lenses(const Scan *scan, const Evidence *evidence, const Drawing *globes,
                  const Drawing *lenses, Findings *findings)
{
    Search search = {scan, evidence, globes, &findings->pose,
                     .gain =
                         scan->modality == MODALITY_CT ? 1 : gain_on_mri(evidence, globes, lenses)};
    for (Side side = 0; side < SIDE_COUNT; side++)
        search.why_not[side] = why_unsought(&search, side, findings);
    parallel_for(SIDE_COUNT, search_side, &search, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (search.why_not[side] == NULL)
            judge_side(&search, side, lenses, findings);
        else
            findings_sought(findings, "lens_displaced", side, search.why_not[side]);
}

bool lenses_account_for(const Findings *findings, Side side, const Volume *lump)
{
    const Flag *displaced = findings_flag(findings, "lens_displaced", side);
    return displaced != NULL && region_contains(lump, displaced->point) &&
           region_ml(lump) <= MOST_LENS_ML;
}

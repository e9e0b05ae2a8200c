#include "orbitd/analysis/analysis.h"

#include "judge/globes.h"
#include "judge/lenses.h"
#include "judge/norms.h"
#include "judge/orbits.h"
#include "judge/sizes.h"
#include "judge/swelling.h"
#include "masses/pattern.h"
#include "masses/search.h"
#include "measure/chamber.h"
#include "measure/methods.h"
#include "measure/protrusion.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/scan_view.h"
#include "quality/defacing.h"
#include "quality/inspect.h"
#include "quality/shields.h"
#include "walls/search.h"

#define NOT_CHOSEN "This analysis is not switched on for the sender."

/* One scan on its way through the stages. */
typedef struct {
    const Models *models;
    const Scan *scan; /* the corrected one, once there is one */
    ScanView *corrected;
    Request request;
    Checks *checks;
    Findings *findings;
    double slices_mm; /* their thickness or step at the eyes, whichever is more */
    MotionSigns motion;
    Segmenter *segmenter;
    bool orbits_moved;
    char *unseen[SIDE_COUNT]; /* why the scan does not show an orbit whole and at rest */
} Work;

static bool is_wanted(const Models *models, Analysis analysis, Modality modality, Request request)
{
    return request.wanted[analysis] &&
           (analysis != OF_MASSES || masses_why_not(models, modality, false) == NULL);
}

/* The search for masses needs to know that it has seen the whole of each orbit. */
static bool is_drawn(const Models *models, const Structure *structure, Modality modality,
                     Request request)
{
    return models_giving(models, structure->name, modality) != NULL &&
           (is_wanted(models, structure->analysis, modality, request) ||
            (structure == catalog_subject(OF_ORBITS) &&
             is_wanted(models, OF_MASSES, modality, request)));
}

static void list_model(GPtrArray *used, const Model *model)
{
    if (!g_ptr_array_find(used, &model->info, NULL))
        g_ptr_array_add(used, (void *)&model->info);
}

GPtrArray *analysis_models(const Models *models, Modality modality, Request request)
{
    GPtrArray *used = g_ptr_array_new_null_terminated(1, NULL, true);
    list_model(used, models_giving(models, LABEL_EYE, modality));
    EACH_ROW (structure, STRUCTURES)
        if (is_drawn(models, structure, modality, request))
            list_model(used, models_giving(models, structure->name, modality));
    if (request.wanted[OF_MASSES] && masses_classifier(models, modality) != NULL)
        list_model(used, masses_classifier(models, modality));
    return used;
}

static const Model *locator(const Work *work)
{
    return models_giving(work->models, LABEL_EYE, work->scan->modality);
}

static bool locate(Work *work, GError **error)
{
    return inspect_find_head(locator(work), work->scan, &work->findings->pose, work->checks, error);
}

/* That all the models which will outline it were trained for. */
static double thickest_mr_mm(const Work *work)
{
    double mm = INFINITY;
    EACH_ROW (structure, STRUCTURES)
        if (catalog_is_subject(structure) && structure->paired &&
            is_drawn(work->models, structure, MODALITY_MR, work->request))
            mm =
                fmin(mm, models_giving(work->models, structure->name, MODALITY_MR)->thickest_mr_mm);
    return mm;
}

static bool check_scan(Work *work, GError **error)
{
    if (!inspect_resolution(work->scan, &work->findings->pose, thickest_mr_mm(work), work->checks,
                            error) ||
        !inspect_head(locator(work), work->scan, &work->findings->pose, work->checks, error))
        return false;
    if (work->checks->hu_offset != 0) {
        work->corrected = scan_view_lowered(work->scan, work->checks->hu_offset);
        work->scan = &work->corrected->scan;
    }
    const Scan *scan = work->scan;
    Findings *findings = work->findings;
    work->slices_mm = findings->slices_mm = evidence_coarseness(scan, &findings->pose);
    work->segmenter = segmenter_new(work->models, scan, &findings->pose, work->slices_mm);
    findings->approximate = norms_is_approximate(scan->modality, work->slices_mm);
    return scan->modality != MODALITY_CT ||
           shields_detect(scan, &findings->pose, &findings->shielded, error);
}

/* An MR scanner does not pass along the head, so a move leaves no step between slices. */
static bool look_for_motion(Work *work, GError **error)
{
    work->motion.axis = work->findings->pose.up;
    return work->scan->modality == MODALITY_MR ||
           motion_detect(work->scan, &work->findings->pose, &work->motion, error);
}

static bool is_too_fine(const Work *work, const Structure *structure)
{
    const double thickest = structure->thickest_mm[work->scan->modality];
    return thickest != 0 && work->slices_mm > thickest + SCAN_ROUNDING_MM;
}

static bool draw(Work *work, Analysis analysis, GError **error)
{
    EACH_ROW (structure, STRUCTURES)
        if (structure->analysis == analysis && !is_too_fine(work, structure) &&
            is_drawn(work->models, structure, work->scan->modality, work->request) &&
            !segmenter_draw(work->segmenter, structure, error))
            return false;
    return true;
}

static bool draw_globes(Work *work, GError **error)
{
    return draw(work, OF_GLOBES, error);
}

static bool draw_orbits(Work *work, GError **error)
{
    return draw(work, OF_ORBITS, error);
}

static const Drawing *drawn(const Work *work, Analysis analysis)
{
    return segmenter_drawn(work->segmenter, catalog_subject(analysis));
}

/* The orbits tell a roll of the head from an injury, and the globes whether it moved at all. */
static void judge_globes_and_motion(Work *work)
{
    const Scan *scan = work->scan;
    Findings *findings = work->findings;
    const Drawing *orbits = drawn(work, OF_ORBITS);
    for (Side side = 0; orbits != NULL && side < SIDE_COUNT; side++)
        work->unseen[side] = methods_why_unseen(
            findings_outline(findings, catalog_subject(OF_ORBITS), side), &orbits[side], scan);
    const bool comparable = orbits != NULL && scan->modality == MODALITY_CT &&
                            work->unseen[SIDE_RIGHT] == NULL && work->unseen[SIDE_LEFT] == NULL;
    const Records *records =
        &models_giving(work->models, catalog_subject(OF_GLOBES)->name, scan->modality)->records;
    Evidence evidence =
        evidence_gather(drawn(work, OF_GLOBES), scan, &findings->pose, work->motion);
    evidence.orbit_difference_ml =
        comparable ? orbits[SIDE_LEFT].volume_ml - orbits[SIDE_RIGHT].volume_ml : NAN;
    evidence.shielded = findings->shielded;
    evidence.age_years = work->request.age_years;
    evidence.site_cohort = records->has_cohort ? &records->cohort : NULL;
    work->orbits_moved = judge_globes(&evidence, findings) ||
                         work->motion.orbits == MOTION_CERTAIN ||
                         (work->motion.globes == MOTION_POSSIBLE &&
                          findings->completion[OF_GLOBES].status != STATUS_DONE);
    for (Side side = 0; work->orbits_moved && side < SIDE_COUNT; side++)
        g_set_str(&work->unseen[side], METHODS_MOVED);
    judge_lenses(scan, &evidence, drawn(work, OF_GLOBES),
                 segmenter_drawn(work->segmenter, catalog_structure("lens")), findings);
}

static char *why_unmeasured(const Work *work, const Outline *outline, const Drawing *drawing)
{
    if (is_too_fine(work, outline->structure))
        return g_strdup(outline->structure->thickest_mm[work->scan->modality] == NO_SLICES
                            ? METHODS_CT_ONLY
                            : "The slices are too thick.");
    if (work->findings->shielded && !catalog_is_subject(outline->structure))
        return g_strdup(METHODS_SHIELDED);
    if (drawing == NULL)
        return g_strdup("No model outlines it in this kind of scan.");
    return work->orbits_moved || outline->structure == catalog_subject(OF_ORBITS)
               ? g_strdup(work->unseen[outline->side])
               : methods_why_unseen(outline, drawing, work->scan);
}

/* A part keeps clear of the voxels that are `taken` by earlier ones, with which it shares a SEG. */
static void measure_outline(const Work *work, Outline *outline, Mask **taken)
{
    const Structure *structure = outline->structure;
    const Drawing *both = segmenter_drawn(work->segmenter, structure);
    const Drawing *drawing = both != NULL ? &both[outline->side] : NULL;
    if (structure != catalog_subject(OF_GLOBES) && outline->reason == NULL)
        outline->reason = why_unmeasured(work, outline, drawing);
    if (outline->reason != NULL)
        return;
    const bool is_part = !catalog_is_subject(structure);
    methods_measure(work->findings, outline, drawing, work->scan, is_part ? *taken : NULL);
    if (is_part && outline->mask != NULL) {
        g_autoptr(Mask) earlier = *taken;
        *taken = mask_union(earlier, outline->mask);
    }
}

static bool measure_side(void *context, int side, G_GNUC_UNUSED GError **error)
{
    const Work *work = context;
    g_autoptr(Mask) taken = NULL;
    EACH (Outline, outline, work->findings->outlines)
        if (outline->side == (Side)side && work->request.wanted[outline->structure->analysis])
            measure_outline(work, outline, &taken);
    return true;
}

static void complete_orbits(Work *work)
{
    Completion *completion = &work->findings->completion[OF_ORBITS];
    if (!work->request.wanted[OF_ORBITS]) {
        completion->reason = g_strdup(NOT_CHOSEN);
        return;
    }
    completion->status = STATUS_DONE;
    EACH (Outline, outline, work->findings->outlines)
        if (outline->structure == catalog_subject(OF_ORBITS) && outline->reason != NULL)
            findings_fail(completion, outline->reason);
}

static bool measure(Work *work, GError **error)
{
    Findings *findings = work->findings;
    if (work->scan->modality == MODALITY_MR &&
        !defacing_check(drawn(work, OF_GLOBES), drawn(work, OF_ORBITS), work->scan, &findings->pose,
                        error))
        return false;
    judge_globes_and_motion(work);
    methods_explain(findings, work->scan->modality);
    parallel_for(SIDE_COUNT, measure_side, work, NULL);
    complete_orbits(work);
    if (!protrusion_measure(work->scan, drawn(work, OF_ORBITS), findings, error))
        return false;
    norms_give_ranges(findings, work->scan->modality, work->request.age_years);
    findings_raise_by_limits(findings);
    return true;
}

static bool look_at_walls(Work *work, G_GNUC_UNUSED GError **error)
{
    const Drawing *orbits = drawn(work, OF_ORBITS);
    if (work->scan->modality == MODALITY_CT && work->request.wanted[OF_ORBITS] && orbits != NULL)
        walls_search(work->findings, orbits, work->orbits_moved);
    return true;
}

static bool look_for_masses(Work *work, GError **error)
{
    Completion *completion = &work->findings->completion[OF_MASSES];
    const char *why_not =
        masses_why_not(work->models, work->scan->modality, work->findings->approximate);
    if (why_not != NULL || !work->request.wanted[OF_MASSES]) {
        completion->reason = g_strdup(why_not ?: NOT_CHOSEN);
        for (Side side = 0; why_not != NULL && side < SIDE_COUNT; side++)
            findings_sought(work->findings, "mass_found", side,
                            work->findings->approximate ? UNSOUGHT_THICK : "no model for MRI");
        return true;
    }
    completion->status = STATUS_DONE;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (work->unseen[side] == NULL) {
            findings_sought(work->findings, "mass_found", side, NULL);
        } else {
            findings_fail(completion, work->unseen[side]);
            findings_sought(work->findings, "mass_found", side,
                            work->orbits_moved ? UNSOUGHT_MOVED : UNSOUGHT_UNSEEN);
        }
    const MassConditions conditions = {
        work->orbits_moved, {work->unseen[SIDE_RIGHT] == NULL, work->unseen[SIDE_LEFT] == NULL}};
    return draw(work, OF_MASSES, error) && masses_find(work->models, work->scan, work->segmenter,
                                                       conditions, work->findings, error);
}

/* Why a flag that no stage came to was not looked for, where that is plain. */
static const char *why_unsought(const Work *work, const FlagRow *row)
{
    const Structure *structure = catalog_structure(row->structure);
    const Modality modality = work->scan->modality;
    if (modality != MODALITY_CT && (row->ct_only || structure->thickest_mm[modality] == NO_SLICES))
        return "needs CT";
    if (work->findings->completion[structure->analysis].status == STATUS_NOT_ATTEMPTED)
        return "analysis not run";
    if (is_too_fine(work, structure))
        return UNSOUGHT_THICK;
    return work->orbits_moved ? UNSOUGHT_MOVED : NULL;
}

static void explain_searches(const Work *work)
{
    EACH_ROW (row, FLAGS)
        for (Side side = 0; side < SIDE_COUNT; side++) {
            const FlagSearch *search = findings_search(work->findings, row, side);
            const char *reason = why_unsought(work, row);
            if (!search->done && search->why_not == NULL && reason != NULL)
                findings_sought(work->findings, row->name, side, reason);
        }
}

static bool look_for_signs(Work *work, G_GNUC_UNUSED GError **error)
{
    const Scan *scan = work->scan;
    if (scan->modality == MODALITY_CT && work->request.wanted[OF_ORBITS])
        judge_orbits(scan, drawn(work, OF_ORBITS), drawn(work, OF_GLOBES), work->unseen,
                     work->orbits_moved, work->findings);
    chamber_measure(work->findings, drawn(work, OF_GLOBES), scan->modality, work->slices_mm);
    judge_sizes(work->findings, drawn(work, OF_GLOBES), scan->modality, work->slices_mm);
    judge_swelling(work->findings, drawn(work, OF_ORBITS));
    return true;
}

static bool check_says_anything(const Findings *findings, GError **error)
{
    const Structure *globe = catalog_subject(OF_GLOBES);
    return findings->flags->len > 0 ||
           findings_outline(findings, globe, SIDE_RIGHT)->mask != NULL ||
           findings_outline(findings, globe, SIDE_LEFT)->mask != NULL ||
           error_set(error, ERROR_UNSUITABLE, "%s", findings->completion[OF_GLOBES].reason);
}

/* A mass may withhold a part, so what rests on the parts comes after the masses. */
static const struct {
    const char *name;
    bool (*run)(Work *work, GError **error);
} stages[] = {
    {"locating", locate},        {"checking", check_scan}, {"motion", look_for_motion},
    {"globes", draw_globes},     {"orbits", draw_orbits},  {"measuring", measure},
    {"masses", look_for_masses}, {"walls", look_at_walls}, {"signs", look_for_signs},
};

Findings *analysis_run(const Models *models, const Scan *scan, Request request, Checks *checks,
                       Stopwatch *stopwatch, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    Work work = {
        .models = models, .scan = scan, .request = request, .checks = checks, .findings = findings};
    bool ok = true;
    for (size_t i = 0; ok && i < G_N_ELEMENTS(stages); i++) {
        ok = stages[i].run(&work, error);
        stopwatch_lap(stopwatch, stages[i].name);
    }
    ok = ok && check_says_anything(findings, error);
    if (ok) {
        pattern_judge(findings, request.age_years < ADULT_YEARS);
        explain_searches(&work);
    }
    g_clear_pointer(&work.segmenter, segmenter_free);
    scan_view_free(work.corrected);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_free(work.unseen[side]);
    return ok ? g_steal_pointer(&findings) : NULL;
}

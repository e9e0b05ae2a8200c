#include "orbitd/analysis/analysis.h"

#include "defacing.h"
#include "globes.h"
#include "locate.h"
#include "masses.h"
#include "orbits.h"
#include "protrusion.h"

/* The largest pixels and thickest slices that the models were trained for, with a little room. MR
 * slices of 3 mm usually have a gap between them. */
#define LARGEST_PIXEL_MM 2.1
static const struct {
    double allowed_mm, advised_mm;
} thickest[] = {[MODALITY_CT] = {6.1, 6}, [MODALITY_MR] = {3.65, 3}};

#define NOT_CHOSEN "This analysis is not switched on for the sender."

/* One scan on its way through the stages. */
typedef struct {
    const Models *models;
    const Scan *scan;
    Request request;
    Findings *findings;
    MotionSigns motion;
    Outlines globes, orbits;
    char *unseen[SIDE_COUNT]; /* why the scan does not show an orbit whole and at rest */
} Work;

static Role globe_role(Modality modality)
{
    return modality == MODALITY_CT ? ROLE_GLOBE : ROLE_GLOBE_MR;
}

bool analysis_uses(Role role, Modality modality, Request request)
{
    bool masses = request.masses && modality == MODALITY_CT;
    const bool used[ROLE_COUNT] = {
        [ROLE_LOCATOR] = true,
        [ROLE_ORBIT] = request.orbits || masses,
        [ROLE_MASS] = masses,
        [ROLE_CLASSIFIER] = masses,
    };
    return used[role] || role == globe_role(modality);
}

static bool uses(const Work *work, Role role)
{
    return analysis_uses(role, work->scan->modality, work->request);
}

/* A site's own locator or orbit model may know CT alone. */
static bool check_models(const Work *work, GError **error)
{
    for (Role role = 0; role < ROLE_COUNT; role++) {
        const Model *model = models_get(work->models, role);
        if (uses(work, role) && !model_reads(model, work->scan->modality))
            return error_set(error, ERROR_UNSUITABLE, "The model %s was not made for MRI.",
                             model_info(model)->name);
    }
    return true;
}

static bool find_pose(Work *work, GError **error)
{
    g_autoptr(GArray) peaks =
        heatmaps_find_peaks(models_get(work->models, ROLE_LOCATOR), work->scan, error);
    return peaks != NULL && locate_pose(peaks, &work->findings->pose, error);
}

static bool check_resolution(const Scan *scan, const Pose *pose, GError **error)
{
    double pixel = fmax(vec3_length(scan->column_step), vec3_length(scan->row_step));
    if (pixel > LARGEST_PIXEL_MM)
        return error_set(error, ERROR_UNSUITABLE,
                         "The pixels are %.1f mm wide, too coarse to measure the eyes. Send a "
                         "series with pixels of 2 mm or less.",
                         pixel);
    double slices = fmax(scan_coarseness(scan, pose->eye[SIDE_RIGHT], 0),
                         scan_coarseness(scan, pose->eye[SIDE_LEFT], 0));
    if (slices > thickest[scan->modality].allowed_mm)
        return error_set(error, ERROR_UNSUITABLE,
                         "The slices through the eyes are %.1f mm thick or apart, too coarse to "
                         "measure them. Send slices of %.0f mm or less.",
                         slices, thickest[scan->modality].advised_mm);
    return true;
}

static bool draw(Work *work, Role role, Outlines *outlines, GError **error)
{
    return !uses(work, role) || outlines_draw(models_get(work->models, role), work->scan,
                                              &work->findings->pose, outlines, error);
}

static bool locate(Work *work, GError **error)
{
    return check_models(work, error) && find_pose(work, error) &&
           check_resolution(work->scan, &work->findings->pose, error);
}

/* An MR scanner does not pass along the head, so a move leaves no step between slices. */
static bool look_for_motion(Work *work, GError **error)
{
    work->motion.axis = work->findings->pose.up;
    return work->scan->modality == MODALITY_MR ||
           motion_detect(work->scan, &work->findings->pose, &work->motion, error);
}

static bool draw_globes(Work *work, GError **error)
{
    return draw(work, globe_role(work->scan->modality), &work->globes, error);
}

static bool draw_orbits(Work *work, GError **error)
{
    return draw(work, ROLE_ORBIT, &work->orbits, error);
}

static bool check_mr_outlines(const Work *work, GError **error)
{
    const Pose *pose = &work->findings->pose;
    if (defacing_of_globes(&work->globes, work->scan, pose) ||
        (uses(work, ROLE_ORBIT) && defacing_of_orbits(&work->orbits, work->scan)))
        return error_set(error, ERROR_UNSUITABLE,
                         "The images are blank over part of the eyes or orbits, as they are after "
                         "defacing. Send the series as it came from the scanner.");
    /* Far likelier than two lost eyes is a contrast that the model does not know. */
    return globes_any_drawn(&work->globes) ||
           error_set(error, ERROR_UNSUITABLE,
                     "Neither globe can be made out on this sequence. Send a T1 or T2 series.");
}

static bool orbits_moved(const Work *work)
{
    return work->motion.orbits == MOTION_CERTAIN ||
           (work->motion.globes == MOTION_POSSIBLE &&
            work->findings->globes.completion.status != STATUS_DONE);
}

static bool measure(Work *work, GError **error)
{
    const Scan *scan = work->scan;
    Findings *findings = work->findings;
    if (scan->modality == MODALITY_MR && !check_mr_outlines(work, error))
        return false;
    const Records *records = model_records(models_get(work->models, globe_role(scan->modality)));
    globes_measure(&work->globes, scan, &findings->pose, work->motion, work->request.age_years,
                   records->has_cohort ? &records->cohort : NULL, &findings->globes);
    for (Side side = 0; uses(work, ROLE_ORBIT) && side < SIDE_COUNT; side++)
        work->unseen[side] =
            orbits_why_unseen(&work->orbits.side[side], scan, side, orbits_moved(work));
    if (work->request.orbits)
        orbits_measure(&work->orbits, scan, work->unseen, &findings->orbits);
    else
        findings->orbits.completion.reason = g_strdup(NOT_CHOSEN);
    return protrusion_measure(scan, &findings->pose, &work->globes, &findings->globes, error);
}

static bool look_for_masses(Work *work, GError **error)
{
    MassFindings *masses = &work->findings->masses;
    if (uses(work, ROLE_MASS))
        return masses_find(work->models, work->scan, &work->findings->pose, work->unseen,
                           orbits_moved(work), masses, error);
    masses->completion.reason = g_strdup(
        work->scan->modality == MODALITY_CT ? NOT_CHOSEN : "They are looked for on CT only.");
    return true;
}

static bool check_says_anything(const Findings *findings, GError **error)
{
    const GlobeFindings *globes = &findings->globes;
    return globes->flags->len > 0 || globes->side[SIDE_RIGHT].mask != NULL ||
           globes->side[SIDE_LEFT].mask != NULL || findings->masses.found->len > 0 ||
           error_set(error, ERROR_UNSUITABLE, "%s", globes->completion.reason);
}

static const struct {
    const char *name;
    bool (*run)(Work *work, GError **error);
} stages[STAGE_COUNT] = {
    {"locating", locate},    {"motion", look_for_motion}, {"globes", draw_globes},
    {"orbits", draw_orbits}, {"measuring", measure},      {"masses", look_for_masses},
};

Findings *analysis_run(const Models *models, const Scan *scan, Request request, GError **error)
{
    g_autoptr(Findings) findings = findings_new();
    Work work = {.models = models, .scan = scan, .request = request, .findings = findings};
    bool ok = true;
    for (int i = 0; ok && i < STAGE_COUNT; i++) {
        const gint64 start = g_get_monotonic_time();
        ok = stages[i].run(&work, error);
        findings->stages[i] = (StageTime){stages[i].name, g_get_monotonic_time() - start};
    }
    ok = ok && check_says_anything(findings, error);
    outlines_clear(&work.globes);
    outlines_clear(&work.orbits);
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_free(work.unseen[side]);
    return ok ? g_steal_pointer(&findings) : NULL;
}

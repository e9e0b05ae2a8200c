#include "orbitd/analysis/analysis.h"

#include "globes.h"
#include "locate.h"
#include "orbits.h"
#include "protrusion.h"

/* The thickest slices and largest pixels that the models were trained for, with a little room. */
#define THICKEST_CT_MM 6.1
#define LARGEST_PIXEL_MM 2.1

static bool find_pose(const Model *locator, const Scan *scan, Pose *pose, GError **error)
{
    g_autoptr(GArray) peaks = heatmaps_find_peaks(locator, scan, error);
    return peaks != NULL && locate_pose(peaks, pose, error);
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
    if (slices > THICKEST_CT_MM)
        return error_set(error, ERROR_UNSUITABLE,
                         "The slices through the eyes are %.1f mm thick or apart, too coarse to "
                         "measure them. Send slices of %.0f mm or less.",
                         slices, THICKEST_CT_MM);
    return true;
}

static bool measure(const Models *models, const Scan *scan, double age_years, Findings *findings,
                    GError **error)
{
    const Pose *pose = &findings->pose;
    MotionSigns motion = {0};
    g_auto(Outlines) globes = {0};
    g_auto(Outlines) orbits = {0};
    if (!motion_detect(scan, pose, &motion, error) ||
        !outlines_draw(models_get(models, ROLE_GLOBE), scan, pose, &globes, error) ||
        !outlines_draw(models_get(models, ROLE_ORBIT), scan, pose, &orbits, error))
        return false;
    globes_measure(&globes, scan, pose, motion, age_years, &findings->globes);
    bool moved =
        motion.orbits == MOTION_CERTAIN ||
        (motion.globes == MOTION_POSSIBLE && findings->globes.completion.status != STATUS_DONE);
    orbits_measure(&orbits, scan, moved, &findings->orbits);
    return protrusion_measure(scan, pose, &globes, &findings->globes, error);
}

static bool says_anything(const GlobeFindings *globes)
{
    return globes->flags->len > 0 || globes->side[SIDE_RIGHT].mask != NULL ||
           globes->side[SIDE_LEFT].mask != NULL;
}

Findings *analysis_run(const Models *models, const Scan *scan, Request request, GError **error)
{
    if (scan->modality != MODALITY_CT) {
        error_set(error, ERROR_UNSUITABLE, "This version analyses CT only, not MRI.");
        return NULL;
    }
    g_autoptr(Findings) findings = findings_new();
    findings->masses.completion.reason = g_strdup("This version does not look for masses.");
    if (!find_pose(models_get(models, ROLE_LOCATOR), scan, &findings->pose, error) ||
        !check_resolution(scan, &findings->pose, error) ||
        !measure(models, scan, request.age_years, findings, error))
        return NULL;
    if (says_anything(&findings->globes))
        return g_steal_pointer(&findings);
    error_set(error, ERROR_UNSUITABLE, "%s", findings->globes.completion.reason);
    return NULL;
}

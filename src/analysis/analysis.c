#include "orbitd/analysis/analysis.h"

#include "globes.h"
#include "locate.h"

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

static bool says_anything(const GlobeFindings *globes)
{
    return globes->flags->len > 0 || globes->side[SIDE_RIGHT].mask != NULL ||
           globes->side[SIDE_LEFT].mask != NULL;
}

Findings *analysis_run(const Models *models, const Scan *scan, double age_years, GError **error)
{
    if (scan->modality != MODALITY_CT) {
        error_set(error, ERROR_UNSUITABLE, "This version analyses CT only, not MRI.");
        return NULL;
    }
    g_autoptr(Findings) findings = findings_new();
    findings->orbits.reason = g_strdup("This version does not measure the bony orbits.");
    findings->masses.reason = g_strdup("This version does not look for masses.");
    Pose *pose = &findings->pose;
    if (!find_pose(models_get(models, ROLE_LOCATOR), scan, pose, error) ||
        !check_resolution(scan, pose, error) ||
        !globes_analyse(models_get(models, ROLE_GLOBE), scan, pose, age_years, &findings->globes,
                        error))
        return NULL;
    if (says_anything(&findings->globes))
        return g_steal_pointer(&findings);
    error_set(error, ERROR_UNSUITABLE, "%s", findings->globes.completion.reason);
    return NULL;
}

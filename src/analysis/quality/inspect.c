#include "inspect.h"

#include "hounsfield.h"
#include "living.h"
#include "orbitd/volume/scan_view.h"
#include "pose/survey.h"
#include "upright.h"

/* The largest pixels and thickest slices that the models were trained for, with a little room. */
#define LARGEST_PIXEL_MM 2.1
#define THICKEST_CT_MM 6.1

/* Healthy heads score 0.35 to 1, and those whose nose and sinuses are full 0.05 to 0.3. */
#define CLEARLY_UPRIGHT 0.25
#define CLEARLY_UPSIDE_DOWN (-0.35)

#define DENSEST_PLASTIC_HU 200.0

static bool refuse(Checks *checks, Check check, GError **error)
{
    static const char *const REASONS[CHECK_COUNT] = {
        [CHECK_UPRIGHT] = "The head is upside down in the images, as when head-first is entered "
                          "for a patient who lies feet-first, or the reverse. Left and right would "
                          "be swapped. Correct the patient position and send the series again.",
        [CHECK_LIVING_ORBIT] = "No living orbit was found: the skull holds no fat, muscle or eye "
                               "that can be told apart, as in a phantom or a specimen.",
        [CHECK_HOUNSFIELD_UNITS] =
            "The values are not the Hounsfield units of a patient: air and soft tissue do not read "
            "as they should, "
            "and no single offset mends them. Send the series as it came from the scanner, or "
            "have its rescale and calibration checked.",
    };
    checks->outcome[check] = CHECK_FAILED;
    g_clear_error(error);
    return error_set(error, ERROR_UNSUITABLE, "%s", REASONS[check]);
}

/* With `offset` taken from every value. */
static bool search_in(const Model *locator, const Scan *scan, double offset, Survey *survey,
                      GError **error)
{
    g_autoptr(ScanView) lowered = scan_view_lowered(scan, offset);
    return survey_run(locator, offset != 0 ? &lowered->scan : scan, survey, error);
}

/* How the head looks with head and feet swapped. Both are 0 if no orbits are found that way. */
typedef struct {
    double confidence, upright;
} Turned;

static bool try_turned(const Model *locator, const Scan *scan, double offset, Turned *turned,
                       GError **error)
{
    g_autoptr(ScanView) view = scan_view_turned(scan);
    g_auto(Survey) search = {0};
    *turned = (Turned){0};
    if (!search_in(locator, &view->scan, offset, &search, error))
        return false;
    if (!search.found)
        return true;
    g_autoptr(Volume) face = face_read(&view->scan, &search.pose, error);
    if (face != NULL)
        *turned = (Turned){search.pose.confidence, upright_score(face, scan->modality, offset)};
    return face != NULL;
}

/* The locator often misses a head that is upside down, or whose values are far off. */
bool inspect_find_head(const Model *locator, const Scan *scan, Pose *pose, Checks *checks,
                       GError **error)
{
    g_auto(Survey) plain = {0};
    g_auto(Survey) lowered = {0};
    if (!search_in(locator, scan, 0, &plain, error))
        return false;
    const bool is_ct = scan->modality == MODALITY_CT;
    const double offset = is_ct && !plain.found ? hounsfield_rough_offset(plain.overview) : 0;
    if (offset != 0 && !search_in(locator, scan, offset, &lowered, error))
        return false;
    if (plain.found || lowered.found) {
        *pose = plain.found ? plain.pose : lowered.pose;
        checks->outcome[CHECK_ORBITS_FOUND] = CHECK_PASSED;
        return true;
    }
    Turned turned = {0};
    if (fmax(plain.glimpse, lowered.glimpse) > 0 &&
        !try_turned(locator, scan, offset, &turned, error))
        return false;
    checks->outcome[CHECK_ORBITS_FOUND] = turned.confidence > 0 ? CHECK_PASSED : CHECK_FAILED;
    if (turned.upright > 0)
        return refuse(checks, CHECK_UPRIGHT, error);
    if (is_ct && hounsfield_impossible(plain.overview, offset))
        return refuse(checks, CHECK_HOUNSFIELD_UNITS, error);
    checks->outcome[CHECK_ORBITS_FOUND] = CHECK_FAILED;
    g_propagate_error(error, g_steal_pointer(&plain.refusal));
    return false;
}

bool inspect_resolution(const Scan *scan, const Pose *pose, double thickest_mr_mm, Checks *checks,
                        GError **error)
{
    const double thickest = scan->modality == MODALITY_CT ? THICKEST_CT_MM : thickest_mr_mm;
    checks->outcome[CHECK_RESOLUTION] = CHECK_FAILED;
    double pixel = fmax(vec3_length(scan->column_step), vec3_length(scan->row_step));
    if (pixel > LARGEST_PIXEL_MM)
        return error_set(error, ERROR_UNSUITABLE,
                         "The pixels are %.1f mm wide, too coarse to measure the eyes. Send a "
                         "series with pixels of 2 mm or less.",
                         pixel);
    double slices = fmax(scan_coarseness(scan, pose->eye[SIDE_RIGHT], 0),
                         scan_coarseness(scan, pose->eye[SIDE_LEFT], 0));
    if (slices > thickest)
        return error_set(error, ERROR_UNSUITABLE,
                         "The slices through the eyes are %.1f mm thick or apart, too coarse to "
                         "measure them. Send slices of %.0f mm or less.",
                         slices, floor(thickest));
    checks->outcome[CHECK_RESOLUTION] = CHECK_PASSED;
    return true;
}

/* Blood in the sinuses or air in the skull blurs the anatomy. Then the locator has a say too: it is
 * surer of a head that is the right way up. */
static bool check_upright(const Model *locator, const Scan *scan, const Pose *pose,
                          const Volume *face, double offset, Checks *checks, GError **error)
{
    const double score = upright_score(face, scan->modality, offset);
    Turned turned = {0};
    const bool unclear = score > CLEARLY_UPSIDE_DOWN && score < CLEARLY_UPRIGHT;
    if (unclear && !try_turned(locator, scan, offset, &turned, error))
        return false;
    const bool better_turned = turned.confidence > pose->confidence;
    if (score <= CLEARLY_UPSIDE_DOWN || (better_turned && turned.upright > score))
        return refuse(checks, CHECK_UPRIGHT, error);
    checks->outcome[CHECK_UPRIGHT] = score > 0 && !better_turned ? CHECK_PASSED : CHECK_UNCONFIRMED;
    return true;
}

static bool check_tissues(const Volume *face, double offset, Checks *checks, GError **error)
{
    if (!living_tissue_seen(face, offset))
        return refuse(
            checks, fabs(offset) > DENSEST_PLASTIC_HU ? CHECK_HOUNSFIELD_UNITS : CHECK_LIVING_ORBIT,
            error);
    checks->outcome[CHECK_LIVING_ORBIT] = CHECK_PASSED;
    const CheckOutcome units = hounsfield_check(face, &offset);
    checks->outcome[CHECK_HOUNSFIELD_UNITS] = units;
    checks->hu_offset = offset;
    return units != CHECK_FAILED || refuse(checks, CHECK_HOUNSFIELD_UNITS, error);
}

static bool correct_pose(const Model *locator, const Scan *scan, double offset, Pose *pose,
                         GError **error)
{
    g_auto(Survey) search = {0};
    if (offset != 0 && !search_in(locator, scan, offset, &search, error))
        return false;
    *pose = search.found ? search.pose : *pose;
    return true;
}

bool inspect_head(const Model *locator, const Scan *scan, Pose *pose, Checks *checks,
                  GError **error)
{
    g_autoptr(Volume) face = face_read(scan, pose, error);
    if (face == NULL)
        return false;
    if (scan->modality != MODALITY_CT)
        return check_upright(locator, scan, pose, face, 0, checks, error);
    const double offset = hounsfield_rough_offset(face);
    if (hounsfield_impossible(face, offset))
        return refuse(checks, CHECK_HOUNSFIELD_UNITS, error);
    return check_upright(locator, scan, pose, face, offset, checks, error) &&
           check_tissues(face, offset, checks, error) &&
           correct_pose(locator, scan, checks->hu_offset, pose, error);
}

/* A first look takes one slice for each of the locator's planes, from the top downwards, and ends
 * with the head. Closer ones take all slices through the orbits, on the head's own axes, so the
 * pose does not depend on what else the scan covers. */
#include "survey.h"

#include "orbitd/base/parallel.h"
#include "orbitd/volume/resample.h"
#include "orbitd/volume/scan_view.h"
#include "orbitd/volume/statistics.h"

#define MARGIN_MM 12.0
#define WIDEST_MM 1000.0
#define LONGEST_MM 2500.0
#define PLANES_TO_A_STEP 1.3

#define TISSUE_HU (-600.0F)
#define MR_TISSUE_SHARE 0.1 /* of the bright tissue */

/* Nothing but a head has been seen to reach this. */
#define SURE_CONFIDENCE 0.75

#define ORBITS_BACK_MM 12.0 /* from the eyes to the middle of a close look */
#define FURTHEST_CORRECTION_MM 8.0
static const double ORBITS_MM[3] = {128, 96, 64};

enum {
    CLOSE_LOOKS = 2, /* one keeps a trace of which slices the first look took */
    PART_PLANES = 32,
    PART_OVERLAP = 8,
    PARTS_AT_ONCE = 2,
    AIR_VOXELS = 3 /* that are left around the tissue */
};

/* The parts that are searched at once. The first ends below the plane `top`. */
typedef struct {
    const Model *locator;
    Modality modality;
    const Volume *overview;
    int top;
    GArray *peaks[PARTS_AT_ONCE];
} Round;

static int whole_blocks(double voxels)
{
    return (int)ceil(voxels / MODEL_SIZE_MULTIPLE - 1e-6) * MODEL_SIZE_MULTIPLE;
}

static bool grid_around(const Scan *scan, double spacing, Grid *grid, GError **error)
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int slice = 0; slice < scan->count; slice++)
        for (int corner = 0; corner < 4; corner++) {
            Vec3 p = scan_point(scan, corner & 1 ? scan->columns - 1 : 0,
                                corner & 2 ? scan->rows - 1 : 0, slice);
            const double at[3] = {p.x, p.y, p.z};
            for (int axis = 0; axis < 3; axis++)
                low[axis] = fmin(low[axis], at[axis]), high[axis] = fmax(high[axis], at[axis]);
        }
    int size[3];
    for (int axis = 0; axis < 3; axis++) {
        double extent = high[axis] - low[axis];
        if (!(extent <= (axis == 2 ? LONGEST_MM : WIDEST_MM)))
            return error_set(error, ERROR_UNSUITABLE,
                             "The images span %.0f mm, more than a patient does: their positions "
                             "or pixel spacing are wrong.",
                             extent);
        size[axis] = whole_blocks((extent + 2 * MARGIN_MM) / spacing);
    }
    Vec3 centre = {(low[0] + high[0]) / 2, (low[1] + high[1]) / 2, (low[2] + high[2]) / 2};
    const Vec3 steps[3] = {{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}};
    *grid = grid_centred(centre, steps, size);
    return true;
}

static bool read_planes(const Scan *scan, Volume *overview, int first, int end, GError **error)
{
    Grid grid = overview->grid;
    grid.origin = grid_point(&grid, 0, 0, first);
    grid.size[2] = end - first;
    g_autoptr(Volume) planes = NULL;
    if (!resample_scan(scan, &grid, 1, &planes, error))
        return false;
    memcpy(overview->voxels + grid_offset(&grid, 0, 0, first), planes->voxels,
           grid_count(&grid) * sizeof(float));
    return true;
}

/* Narrows a box of whole planes to the tissue in it, if there is any. */
static bool narrow_to_tissue(const Volume *overview, Modality modality, VoxelBox *box)
{
    const int *size = box->size;
    const float *row = overview->voxels + grid_offset(&overview->grid, 0, 0, box->first[2]);
    const size_t count = (size_t)size[0] * size[1] * size[2];
    const float level = modality == MODALITY_CT
                            ? TISSUE_HU
                            : (float)(MR_TISSUE_SHARE * statistics_bright(row, count));
    int low[2] = {size[0], size[1]}, end[2] = {0, 0};
    for (int j = 0; j < size[1] * size[2]; j++, row += size[0])
        for (int i = 0; i < size[0]; i++)
            if (row[i] > level) {
                low[0] = MIN(low[0], i), end[0] = MAX(end[0], i + 1);
                low[1] = MIN(low[1], j % size[1]), end[1] = MAX(end[1], j % size[1] + 1);
            }
    for (int axis = 0; axis < 2 && end[0] > 0; axis++) {
        const int whole = size[axis];
        box->size[axis] = MIN(whole_blocks(end[axis] - low[axis] + 2 * AIR_VOXELS), whole);
        box->first[axis] = CLAMP((low[axis] + end[axis] - size[axis]) / 2, 0, whole - size[axis]);
    }
    return end[0] > 0;
}

static bool search_part(void *context, int part, GError **error)
{
    const Round *round = context;
    const int *size = round->overview->grid.size;
    const int end = round->top - part * PART_PLANES, first = MAX(end - PART_PLANES, 0);
    const int from = MAX(first - PART_OVERLAP, 0), to = MIN(end + PART_OVERLAP, size[2]);
    VoxelBox box = {{0, 0, from}, {size[0], size[1], to - from}};
    if (end <= 0 || !narrow_to_tissue(round->overview, round->modality, &box))
        return true;
    g_autoptr(Volume) image = volume_crop(round->overview, box);
    return heatmaps_find_peaks(round->locator, round->modality, image, first - from, end - from,
                               round->peaks[part], error);
}

static bool search_below(const Model *locator, Modality modality, const Volume *overview, int top,
                         GArray *peaks, GError **error)
{
    Round round = {locator, modality, overview, top, {0}};
    for (int part = 0; part < PARTS_AT_ONCE; part++)
        round.peaks[part] = g_array_new(FALSE, FALSE, sizeof(Peak));
    const bool ok = parallel_for(PARTS_AT_ONCE, search_part, &round, error);
    for (int part = 0; part < PARTS_AT_ONCE; part++) {
        g_autoptr(GArray) found = round.peaks[part];
        g_array_append_vals(peaks, found->data, found->len);
    }
    heatmaps_keep_highest(peaks);
    return ok;
}

static bool look_widely(const Model *locator, const Scan *scan, double planes_to_a_step,
                        Survey *survey, GError **error)
{
    const double spacing = locator->input.spacing_mm;
    Grid grid = {0};
    if (!grid_around(scan, spacing, &grid, error))
        return false;
    volume_free(survey->overview);
    survey->overview = volume_new(&grid);
    g_autoptr(ScanView) thinned = scan_view_thinned(scan, planes_to_a_step * spacing);
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(Peak));
    const int planes = PARTS_AT_ONCE * PART_PLANES;
    for (int top = grid.size[2], unread = top; top > 0; top -= planes) {
        const int lowest = MAX(top - planes - PART_OVERLAP, 0);
        if ((lowest < unread &&
             !read_planes(&thinned->scan, survey->overview, lowest, unread, error)) ||
            !search_below(locator, scan->modality, survey->overview, top, peaks, error))
            return false;
        unread = lowest;
        g_clear_error(&survey->refusal);
        survey->glimpse = peaks->len > 0 ? g_array_index(peaks, Peak, 0).height : 0;
        survey->found = locate_pose(peaks, &survey->pose, &survey->refusal);
        if (survey->found && survey->pose.confidence >= SURE_CONFIDENCE)
            break;
    }
    return true;
}

static bool is_near(const Pose *one, const Pose *other, Side side)
{
    return vec3_length(vec3_sub(one->eye[side], other->eye[side])) < FURTHEST_CORRECTION_MM;
}

/* Read at half the spacing and then averaged. Read at once, it would depend on where the scan's
 * blocks of pixels begin, and the eyes would move by some tenths of a mm with the field of view. */
static Volume *read_orbits(const Scan *scan, const Pose *pose, double spacing, GError **error)
{
    const Vec3 axes[3] = {pose->left, pose->back, pose->up};
    Vec3 steps[3];
    int size[3];
    for (int axis = 0; axis < 3; axis++) {
        steps[axis] = vec3_scale(axes[axis], spacing / 2);
        size[axis] = 2 * whole_blocks(ORBITS_MM[axis] / spacing);
    }
    const Grid grid =
        grid_centred(vec3_step(pose_middle(pose), pose->back, ORBITS_BACK_MM), steps, size);
    g_autoptr(Volume) fine = NULL;
    return resample_scan(scan, &grid, 1, &fine, error) ? volume_halved(fine) : NULL;
}

static bool look_closely(const Model *locator, const Scan *scan, Pose *pose, GError **error)
{
    g_autoptr(Volume) image = read_orbits(scan, pose, locator->input.spacing_mm, error);
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(Peak));
    if (image == NULL ||
        !heatmaps_find_peaks(locator, scan->modality, image, 0, image->grid.size[2], peaks, error))
        return false;
    heatmaps_keep_highest(peaks);
    Pose closer;
    if (locate_pose(peaks, &closer, NULL) && is_near(pose, &closer, SIDE_RIGHT) &&
        is_near(pose, &closer, SIDE_LEFT)) {
        /* Turned onto its own axes, a head says less about which way up it lay. */
        closer.confidence = pose->confidence;
        *pose = closer;
    }
    return true;
}

/* Then the first look took every slice, and turning them tilts the pose more than it mends. */
static bool is_coarse(const Model *locator, const Scan *scan, const Pose *pose)
{
    return scan_coarseness(scan, pose_middle(pose), ORBITS_MM[2] / 2) >
           PLANES_TO_A_STEP * locator->input.spacing_mm;
}

bool survey_run(const Model *locator, const Scan *scan, Survey *survey, GError **error)
{
    bool ok = look_widely(locator, scan, PLANES_TO_A_STEP, survey, error);
    /* What is missing beside a sure landmark may lie between the slices that were taken. */
    if (ok && !survey->found && survey->glimpse >= SURE_CONFIDENCE)
        ok = look_widely(locator, scan, 0, survey, error);
    const bool closer = ok && survey->found && !is_coarse(locator, scan, &survey->pose);
    for (int look = 0; ok && closer && look < CLOSE_LOOKS; look++)
        ok = look_closely(locator, scan, &survey->pose, error);
    return ok;
}

void survey_clear(Survey *survey)
{
    volume_free(survey->overview);
    g_clear_error(&survey->refusal);
}

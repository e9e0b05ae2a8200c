/* Anatomy changes steadily from slice to slice. A move within the slices' plane shows as a jump in
 * their alignment; a move across it shows as two slices that differ far more, or far less, than
 * their neighbours do. */
#include "motion.h"

#include "align.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/resample.h"
#include "orbitd/volume/statistics.h"

#define PIXEL_MM 2.0
#define AXIAL_COSINE 0.7
#define REFORMAT_MM 3.0
#define SURVEYED_MM 22.0 /* above and below the eyes */
#define GLOBE_MM 13.0
#define ORBIT_MM 18.0
#define GLOBE_MARGIN_MM 17.0
#define CLIP_HU 700.0F
#define DRIFT_SPAN_MM 10.0
#define DRIFT_LIMIT_MM 2.5
#define POSSIBLE_SCORE 0.9
#define CERTAIN_SCORE 2.0

/* Between coronal planes the face changes faster: still heads reach 1.2, and far more at the lids.
 */
#define CORONAL_ALLOWANCE 0.6
#define LIDS_FROM_MM 9.0

enum {
    COLUMNS = 72,
    ROWS = 56,
    NEIGHBOURS = 2,
    MOST_PLANES = 96
};

enum {
    SIDEWAYS,
    FORWARD,
    TURN,
    CHANGE, /* the logarithm of the mean difference for each mm of step */
    SIGN_COUNT
};

/* A direction in which the scanner may have passed. */
typedef struct {
    Vec3 axis;
    double step_mm; /* 0 for the scan's own slices */
} Sweep;

/* What happens between each slice and the next. */
typedef struct {
    const Pose *pose;
    bool axial;
    int count;
    Volume *const *planes[MOST_PLANES]; /* each points at two */
    float measures[SIGN_COUNT][MOST_PLANES];
    double height[MOST_PLANES], step[MOST_PLANES];
} Pairs;

/* The first axis runs across the face. */
static Grid plane_grid(const Pose *pose, Vec3 axis, double height, double depth)
{
    Vec3 across = vec3_unit(vec3_step(pose->left, axis, -vec3_dot(pose->left, axis)));
    Vec3 centre = pose_middle(pose);
    centre = vec3_step(centre, pose->back, 25);
    centre = vec3_step(centre, axis, height - vec3_dot(centre, axis));
    const Vec3 steps[3] = {vec3_scale(across, PIXEL_MM),
                           vec3_scale(vec3_cross(axis, across), PIXEL_MM), vec3_scale(axis, depth)};
    return grid_centred(centre, steps, (const int[]){COLUMNS, ROWS, 1});
}

/* The scan's own slices between two heights, or planes at the given step through them. */
static int plan_planes(const Scan *scan, const Pose *pose, Sweep sweep, double low, double high,
                       Grid *grids)
{
    int count = 0;
    if (sweep.step_mm == 0) {
        int first = scan_slice_below(scan, low), last = scan_slice_below(scan, high);
        for (int slice = first; slice <= last; slice += (last - first) / MOST_PLANES + 1)
            grids[count++] = plane_grid(pose, sweep.axis, scan_height(scan, slice), 0.01);
        return count;
    }
    for (; count < MOST_PLANES && low + count * sweep.step_mm <= high; count++)
        grids[count] = plane_grid(pose, sweep.axis, low + count * sweep.step_mm, sweep.step_mm);
    return count;
}

/* A coronal plane through the nose and brow alone has too little in it to be aligned. */
static bool grazes_face(const Volume *plane)
{
    int scanned = 0, tissue = 0;
    for (int i = 0; i < COLUMNS * ROWS; i++) {
        scanned += isnan(plane->voxels[i]) ? 0 : 1;
        tissue += plane->voxels[i] > SCAN_AIR_HU / 2 ? 1 : 0;
    }
    return 3 * tissue < scanned;
}

static void clip_and_smooth(Volume *plane)
{
    float *pixels = plane->voxels, before[COLUMNS * ROWS];
    for (int i = 0; i < COLUMNS * ROWS; i++)
        pixels[i] = isnan(pixels[i]) ? -CLIP_HU : CLAMP(pixels[i], -CLIP_HU, CLIP_HU);
    const int strides[] = {1, COLUMNS};
    for (int axis = 0; axis < 2; axis++) {
        memcpy(before, pixels, sizeof before);
        for (int i = strides[axis]; i < COLUMNS * ROWS - strides[axis]; i++)
            pixels[i] =
                0.3F * (before[i - strides[axis]] + before[i + strides[axis]]) + 0.4F * before[i];
    }
}

static double mean_difference(const Volume *first, const Volume *second, const Pose *pose)
{
    double sum = 0;
    Vec3 normal = vec3_unit(first->grid.step[2]);
    for (int j = 0; j < ROWS; j++) {
        const Vec3 start = grid_point(&first->grid, 0, j, 0);
        for (int i = 0; i < COLUMNS; i++) {
            bool clear = true;
            for (Side side = 0; side < SIDE_COUNT; side++) {
                Vec3 offset = vec3_sub(vec3_step(start, first->grid.step[0], i), pose->eye[side]);
                Vec3 across = vec3_cross(offset, normal);
                clear &= vec3_dot(across, across) > GLOBE_MARGIN_MM * GLOBE_MARGIN_MM;
            }
            const int at = j * COLUMNS + i;
            sum += clear ? fabsf(first->voxels[at] - second->voxels[at]) : 0;
        }
    }
    return sum / (COLUMNS * ROWS);
}

static bool measure_pair(void *context, int i, G_GNUC_UNUSED GError **error)
{
    Pairs *pairs = context;
    const Volume *first = pairs->planes[i][0], *second = pairs->planes[i][1];
    Vec3 axis = vec3_unit(first->grid.step[2]);
    double low = vec3_dot(first->grid.origin, axis);
    pairs->step[i] = vec3_dot(second->grid.origin, axis) - low;
    pairs->height[i] = low + pairs->step[i] / 2;
    Vec3 move = vec3_scale(align_planes(first, second), 1 / pairs->step[i]);
    pairs->measures[SIDEWAYS][i] = (float)move.x;
    pairs->measures[FORWARD][i] = (float)move.y;
    pairs->measures[TURN][i] = (float)move.z;
    pairs->measures[CHANGE][i] =
        (float)log((mean_difference(first, second, pairs->pose) + 1) / pairs->step[i]);
    return true;
}

/* How far a pair's measure lies from that of the pairs around it with a like step. */
static double surprise(const Pairs *pairs, int measure, int pair)
{
    float near[2 * NEIGHBOURS] = {0};
    int count = 0;
    for (int i = MAX(pair - NEIGHBOURS, 0); i <= MIN(pair + NEIGHBOURS, pairs->count - 1); i++)
        if (i != pair && fabs(log(pairs->step[i] / pairs->step[pair])) < 0.3)
            near[count++] = pairs->measures[measure][i];
    double usual =
        (statistics_quantile(near, count, 0.49) + statistics_quantile(near, count, 0.51)) / 2;
    return count < 2 ? 0 : pairs->measures[measure][pair] - usual;
}

/* A slow move to one side, beyond the steady drift of a head that lies askew. */
static double drift_mm(const Pairs *pairs, int pair)
{
    double steady = statistics_quantile(pairs->measures[SIDEWAYS], pairs->count, 0.5), sum = 0;
    for (int i = 0; i < pairs->count; i++)
        if (fabs(pairs->height[i] - pairs->height[pair]) <= DRIFT_SPAN_MM / 2)
            sum += (pairs->measures[SIDEWAYS][i] - steady) * pairs->step[i];
    return fabs(sum);
}

static Vec3 jump_mm(const Pairs *pairs, int pair)
{
    Vec3 rate = {surprise(pairs, SIDEWAYS, pair), surprise(pairs, FORWARD, pair),
                 surprise(pairs, TURN, pair)};
    return vec3_scale(rate, pairs->step[pair]);
}

/* Still heads reach about 0.85. Thick slices differ more by anatomy alone. */
static double score(const Pairs *pairs, int pair)
{
    double step = pairs->step[pair];
    double within = vec3_length(jump_mm(pairs, pair)) / (0.5 + 0.35 * step);
    double across = fabs(surprise(pairs, CHANGE, pair)) / (0.35 + 0.04 * step);
    /* A move during one slice is shared between its two pairs. Anatomy adds up there too, so the
     * sum counts only as a clear sign, and not in coronal planes, where the face changes fast. */
    Vec3 before = pair > 0 ? jump_mm(pairs, pair - 1) : (Vec3){0};
    double shared = vec3_length(vec3_add(before, jump_mm(pairs, pair))) / (0.5 + 0.5 * step);
    if (pairs->axial && shared >= CERTAIN_SCORE)
        return shared;
    return fmax(fmax(within, across), drift_mm(pairs, pair) / DRIFT_LIMIT_MM) -
           (pairs->axial ? 0 : CORONAL_ALLOWANCE);
}

static Motion motion_within(const Pairs *pairs, double right, double left, double reach)
{
    double worst = 0;
    for (int i = 0; i < pairs->count; i++)
        if (fmin(fabs(pairs->height[i] - right), fabs(pairs->height[i] - left)) < reach)
            worst = fmax(worst, score(pairs, i));
    return worst >= CERTAIN_SCORE    ? MOTION_CERTAIN
           : worst >= POSSIBLE_SCORE ? MOTION_POSSIBLE
                                     : MOTION_NONE;
}

static bool lies_through_lids(const Volume *plane, const Pose *pose)
{
    const Vec3 axis = vec3_unit(plane->grid.step[2]);
    const double back = copysign(1, vec3_dot(axis, pose->back));
    double ahead = -INFINITY;
    for (Side side = 0; side < SIDE_COUNT; side++)
        ahead = fmax(ahead, back * vec3_dot(vec3_sub(pose->eye[side], plane->grid.origin), axis));
    return ahead > LIDS_FROM_MM;
}

static bool survey(const Scan *scan, const Pose *pose, Sweep sweep, MotionSigns *signs,
                   GError **error)
{
    double right = vec3_dot(pose->eye[SIDE_RIGHT], sweep.axis);
    double left = vec3_dot(pose->eye[SIDE_LEFT], sweep.axis);
    Grid grids[MOST_PLANES];
    Volume *planes[MOST_PLANES];
    int count = plan_planes(scan, pose, sweep, fmin(right, left) - SURVEYED_MM,
                            fmax(right, left) + SURVEYED_MM, grids);
    if (!resample_scan(scan, grids, count, planes, error))
        return false;
    Pairs pairs = {.pose = pose, .axial = fabs(sweep.axis.z) > AXIAL_COSINE};
    bool grazing[MOST_PLANES];
    for (int i = 0; i < count; i++) {
        grazing[i] = grazes_face(planes[i]) || (!pairs.axial && lies_through_lids(planes[i], pose));
        clip_and_smooth(planes[i]);
        if (i > 0 && !grazing[i - 1] && !grazing[i])
            pairs.planes[pairs.count++] = &planes[i - 1];
    }
    parallel_for(pairs.count, measure_pair, &pairs, NULL);
    for (int i = 0; i < count; i++)
        volume_free(planes[i]);
    *signs = (MotionSigns){motion_within(&pairs, right, left, GLOBE_MM),
                           motion_within(&pairs, right, left, ORBIT_MM), sweep.axis};
    return true;
}

/* A sagittal series is a reformat of an axial one. So is nearly every coronal one, but a scanner
 * may label a scan of a head that is bent far back as coronal. */
bool motion_detect(const Scan *scan, const Pose *pose, MotionSigns *signs, GError **error)
{
    const Sweep own = {scan->normal, 0}, table = {{0, 0, 1}, REFORMAT_MM};
    if (fabs(scan->normal.z) > AXIAL_COSINE)
        return survey(scan, pose, own, signs, error);
    MotionSigns coronal = {0};
    if (!survey(scan, pose, table, signs, error) ||
        (fabs(vec3_dot(scan->normal, pose->left)) < 0.5 &&
         !survey(scan, pose, own, &coronal, error)))
        return false;
    if (coronal.globes > signs->globes)
        *signs = (MotionSigns){coronal.globes, MAX(coronal.globes, signs->orbits), coronal.axis};
    return true;
}

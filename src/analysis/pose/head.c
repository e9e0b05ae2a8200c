/* A slice shows a head if, from some point in it, most rays run through brain, then through skull
 * and scalp, and then into air. A break in the skull or the open base only costs some rays. */
#include "orbitd/analysis/analysis.h"

#include "orbitd/base/parallel.h"
#include "orbitd/volume/resample.h"
#include "orbitd/volume/statistics.h"

#include <stdatomic.h>

#define PIXEL_MM 1.5
#define LARGEST_FIELD_MM 700.0
#define PLANES_APART_MM 12.0

/* Lengths are in pixels of PIXEL_MM. */
enum {
    MAX_PLANES = 160,
    RAYS = 32,
    LEAST_RAYS = 20,    /* that meet a skull */
    CENTRES_APART = 10, /* 15 mm */
    LEAST_BRAIN = 14,   /* from a centre to the skull */
    USUAL_BRAIN = 22,   /* the same, as a mean over the rays */
    RAY_LENGTH = 100,
    COVERING = 20, /* skull and scalp */
    OPEN_AIR = 12,
};

/* From CSF to fresh blood. Water, fat and most plastics are outside the range of the mean. */
#define BRAIN_LOWEST_HU (-20.0F)
#define BRAIN_HIGHEST_HU 110.0F
#define MEAN_LOWEST_HU 12.0
#define MEAN_HIGHEST_HU 70.0
#define SKULL_HU 190.0F /* an infant's, blurred; above acrylic */
#define AIR_HU (-400.0F)

/* In MR, as shares of the plane's bright tissue, and of the tissue on both sides of the skull. */
#define MR_AIR_SHARE 0.1
#define MR_SKULL_SHARE 0.6F

/* Returns how far the brain reaches along a ray if a skull ends it, or else 0. A ray has RAY_LENGTH
 * values, which are NAN outside the scan. */
typedef int (*RayJudge)(const float *values, float air);

static int ct_brain_length(const float *values, float air)
{
    int end = 0;
    double sum = 0;
    while (end < RAY_LENGTH - COVERING && values[end] > BRAIN_LOWEST_HU &&
           values[end] < BRAIN_HIGHEST_HU)
        sum += values[end++];
    if (end < LEAST_BRAIN || sum < MEAN_LOWEST_HU * end || sum > MEAN_HIGHEST_HU * end)
        return 0;
    if (!(fmaxf(values[end], fmaxf(values[end + 1], values[end + 2])) > SKULL_HU))
        return 0;
    for (int i = end; i < end + COVERING; i++)
        if (!(values[i] > air))
            return end;
    return 0;
}

/* The first of OPEN_AIR dark pixels in a row, which is more than a skull is thick; or 0. */
static int mr_skin(const float *values, float air)
{
    int dark = 0;
    for (int i = 0; i < RAY_LENGTH; i++) {
        dark = values[i] > air ? 0 : dark + 1;
        if (dark == OPEN_AIR)
            return i + 1 - dark;
    }
    return 0;
}

/* Muscle under fat is dark too, but thicker. */
static bool mr_band_ends(const float *start)
{
    for (int depth = 1; depth <= COVERING / 2; depth++)
        if (*start < MR_SKULL_SHARE * start[-depth])
            return true;
    return false;
}

/* Bone gives no signal: the skull is a dark band between the scalp and the brain. */
static int mr_brain_length(const float *values, float air)
{
    const int skin = mr_skin(values, air);
    if (skin < LEAST_BRAIN + COVERING)
        return 0;
    const float brain = (float)statistics_quantile(values, skin - COVERING / 2, 0.5);
    float scalp = 0;
    for (int i = skin - 1; i > skin - COVERING * 2 / 3; i--) {
        if (values[i] < MR_SKULL_SHARE * fminf(scalp, brain))
            return mr_band_ends(values + i) ? i : 0;
        scalp = fmaxf(scalp, values[i]);
    }
    return 0;
}

/* The nearest pixel will do, since each is a mean of the scan's. */
static void read_ray(const Volume *plane, int x, int y, int turn, float ray[RAY_LENGTH])
{
    const unsigned width = plane->grid.size[0], height = plane->grid.size[1];
    const float across = cosf(2 * (float)G_PI * (float)turn / RAYS),
                down = sinf(2 * (float)G_PI * (float)turn / RAYS);
    for (int i = 0; i < RAY_LENGTH; i++) {
        /* The length is added so that the conversion rounds alike in both directions. */
        const unsigned column = x - RAY_LENGTH + (int)(across * (float)i + RAY_LENGTH + 0.5F);
        const unsigned row = y - RAY_LENGTH + (int)(down * (float)i + RAY_LENGTH + 0.5F);
        ray[i] = column < width && row < height ? plane->voxels[row * width + column] : NAN;
    }
}

static bool is_inside_skull(const Volume *plane, int x, int y, RayJudge judge, float air)
{
    int met = 0, lengths = 0;
    for (int turn = 0; turn < RAYS && turn - met <= RAYS - LEAST_RAYS; turn++) {
        float ray[RAY_LENGTH];
        read_ray(plane, x, y, turn, ray);
        const int length = judge(ray, air);
        met += length > 0 ? 1 : 0;
        lengths += length;
    }
    return met >= LEAST_RAYS && lengths >= USUAL_BRAIN * met;
}

static bool shows_head(const Volume *plane, Modality modality)
{
    const Grid *grid = &plane->grid;
    const bool is_ct = modality == MODALITY_CT;
    const float air =
        is_ct ? AIR_HU
              : (float)(MR_AIR_SHARE * statistics_quantile(plane->voxels, grid_count(grid), 0.95));
    for (int j = CENTRES_APART; j < grid->size[1]; j += CENTRES_APART)
        for (int i = CENTRES_APART; i < grid->size[0]; i += CENTRES_APART)
            if (plane->voxels[grid_offset(grid, i, j, 0)] > air &&
                is_inside_skull(plane, i, j, is_ct ? ct_brain_length : mr_brain_length, air))
                return true;
    return false;
}

static Grid plane_of(const Scan *scan, int slice)
{
    const Vec3 step[3] = {vec3_scale(vec3_unit(scan->column_step), PIXEL_MM),
                          vec3_scale(vec3_unit(scan->row_step), PIXEL_MM),
                          vec3_scale(scan->normal, PIXEL_MM)};
    const double width = fmin(scan->columns * vec3_length(scan->column_step), LARGEST_FIELD_MM);
    const double height = fmin(scan->rows * vec3_length(scan->row_step), LARGEST_FIELD_MM);
    const int size[3] = {(int)ceil(width / PIXEL_MM), (int)ceil(height / PIXEL_MM), 1};
    return grid_centred(scan_point(scan, (scan->columns - 1) / 2.0, (scan->rows - 1) / 2.0, slice),
                        step, size);
}

typedef struct {
    const Scan *scan;
    int slices[MAX_PLANES + 1];
    atomic_bool found;
} Search;

static bool search_plane(void *context, int index, GError **error)
{
    Search *search = context;
    if (search->found)
        return true;
    const Grid grid = plane_of(search->scan, search->slices[index]);
    g_autoptr(Volume) plane = NULL;
    if (!resample_scan(search->scan, &grid, 1, &plane, error))
        return false;
    if (shows_head(plane, search->scan->modality))
        search->found = true;
    return true;
}

bool head_detect(const Scan *scan, bool *found, GError **error)
{
    const double length = scan_height(scan, scan->count - 1) - scan_height(scan, 0);
    const double apart = fmax(fmin(PLANES_APART_MM, length / 4), length / MAX_PLANES);
    Search search = {.scan = scan};
    int count = 0;
    for (int slice = 0; slice < scan->count && count <= MAX_PLANES; slice++)
        if (count == 0 ||
            scan_height(scan, slice) >= scan_height(scan, search.slices[count - 1]) + apart)
            search.slices[count++] = slice;
    g_autoptr(GError) failure = NULL;
    const bool read = parallel_for(count, search_plane, &search, &failure);
    *found = search.found;
    if (!read && !*found)
        g_propagate_error(error, g_steal_pointer(&failure));
    return read || *found;
}

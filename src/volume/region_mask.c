/* A region, drawn back onto the voxels of the scan. */
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"

enum {
    MOST_SLAB_SAMPLES = 5,
    GRADES = 4096
};

/* Below this mean probability a voxel is never taken, whatever volume is still missing. */
#define LEAST_SHARE 0.15F
#define SAMPLES_TO_A_VOXEL 1.1

/* The scan's voxels around the region. */
typedef struct {
    const Volume *region;
    const Scan *scan;
    const Mask *taken;
    int first[3], size[3];
    float *shares; /* the mean probability within each */
    double *mm3;   /* of a voxel, for each slice */
} Box;

typedef struct {
    size_t offset;
    float share;
} Candidate;

/* Widens a range to the pixels along one of a slice's axes that lie under the region, with one to
 * spare. */
static void widen(const double extent[2], Vec3 position, Vec3 step, int pixels, int range[2])
{
    double start = vec3_dot(position, step), squared = vec3_dot(step, step);
    int from = (int)CLAMP((extent[0] - start) / squared - 2, 0, pixels);
    int to = (int)CLAMP((extent[1] - start) / squared + 3, 0, pixels);
    range[0] = MIN(range[0], from), range[1] = MAX(range[1], to);
}

static Box box_around(const Volume *region, const Scan *scan)
{
    const Vec3 axes[3] = {scan->column_step, scan->row_step, scan->normal};
    double extents[3][2];
    for (int axis = 0; axis < 3; axis++)
        region_extent(region, axes[axis], &extents[axis][0], &extents[axis][1]);
    int ranges[3][2] = {{scan->columns, 0},
                        {scan->rows, 0},
                        {scan_slice_below(scan, extents[2][0] - 1),
                         MIN(scan_slice_below(scan, extents[2][1] + 1) + 2, scan->count)}};
    for (int slice = ranges[2][0]; slice < ranges[2][1]; slice++) {
        widen(extents[0], scan->slices[slice].position, axes[0], scan->columns, ranges[0]);
        widen(extents[1], scan->slices[slice].position, axes[1], scan->rows, ranges[1]);
    }
    Box box = {.region = region, .scan = scan};
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = ranges[axis][0];
        box.size[axis] = MAX(ranges[axis][1] - ranges[axis][0], 0);
    }
    return box;
}

static size_t plane_count(const Box *box)
{
    return (size_t)box->size[0] * box->size[1];
}

/* The slab is sampled about once for each of the region's voxels that it spans. */
static bool fill_slice(void *context, int k, G_GNUC_UNUSED GError **error)
{
    const Box *box = context;
    const Scan *scan = box->scan;
    const Grid *grid = &box->region->grid;
    const int slice = box->first[2] + k;
    double low = 0, high = 0;
    scan_slab(scan, slice, &low, &high);
    box->mm3[k] = vec3_length(scan->column_step) * vec3_length(scan->row_step) * (high - low);
    Vec3 across = grid_shift(grid, scan->column_step), up = grid_shift(grid, scan->normal);
    int samples = (int)CLAMP(round(SAMPLES_TO_A_VOXEL * (high - low) * vec3_length(up)), 1,
                             MOST_SLAB_SAMPLES);
    double bottom = low - scan_height(scan, slice), layer = (high - low) / samples;
    float *shares = box->shares + plane_count(box) * k;
    for (int j = 0; j < box->size[1]; j++, shares += box->size[0]) {
        Vec3 index = grid_index(grid, scan_point(scan, box->first[0], box->first[1] + j, slice));
        for (int sample = 0; sample < samples; sample++)
            volume_add_along(box->region, vec3_step(index, up, bottom + (sample + 0.5) * layer),
                             across, box->size[0], 0, shares);
        for (int i = 0; i < box->size[0]; i++)
            shares[i] /= (float)samples;
        for (int i = 0; box->taken != NULL && i < box->size[0]; i++)
            shares[i] =
                mask_get(box->taken, box->first[0] + i, box->first[1] + j, slice) ? 0 : shares[i];
    }
    return true;
}

/* -1 for a voxel that is never taken. */
static int grade_of(float share)
{
    return share > LEAST_SHARE ? MIN((int)(share * GRADES), GRADES - 1) : -1;
}

/* The highest grade that cannot be taken whole, or -1. Lowers `missing` by those above it. */
static int last_grade(const Box *box, double *missing)
{
    g_autofree double *mm3 = g_new0(double, GRADES);
    const float *share = box->shares;
    for (int k = 0; k < box->size[2]; k++)
        for (const float *end = share + plane_count(box); share < end; share++) {
            const int own = grade_of(*share);
            if (own >= 0)
                mm3[own] += box->mm3[k];
        }
    int grade = GRADES - 1;
    for (; grade >= 0 && mm3[grade] <= *missing; grade--)
        *missing -= mm3[grade];
    return grade;
}

static int by_falling_share(const void *a, const void *b)
{
    float first = ((const Candidate *)a)->share, second = ((const Candidate *)b)->share;
    return (first < second) - (first > second);
}

/* In the order of their shares; only the last grade needs sorting for that. */
static Mask *take_voxels(const Box *box, double missing)
{
    const int last = last_grade(box, &missing);
    Mask *mask = mask_new(box->first, box->size);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    for (size_t i = 0, count = plane_count(box) * box->size[2]; i < count; i++) {
        int grade = grade_of(box->shares[i]);
        mask->voxels[i] = grade > last;
        if (grade == last && last >= 0)
            g_array_append_vals(candidates, &(Candidate){i, box->shares[i]}, 1);
    }
    g_array_sort(candidates, by_falling_share);
    for (guint i = 0; i < candidates->len; i++) {
        size_t offset = g_array_index(candidates, Candidate, i).offset;
        double mm3 = box->mm3[offset / plane_count(box)];
        if (missing <= mm3 / 2)
            break;
        missing -= mm3;
        mask->voxels[offset] = 1;
    }
    return mask;
}

Mask *region_mask(const Volume *region, double volume_ml, const Scan *scan, const Mask *taken)
{
    Box box = box_around(region, scan);
    box.taken = taken;
    if (plane_count(&box) == 0 || box.size[2] == 0)
        return NULL;
    g_autofree float *shares = box.shares = g_new0(float, plane_count(&box) * box.size[2]);
    g_autofree double *mm3 = box.mm3 = g_new0(double, box.size[2]);
    parallel_for(box.size[2], fill_slice, &box, NULL);
    g_autoptr(Mask) loose = take_voxels(&box, volume_ml * 1000);
    return mask_trimmed(loose);
}

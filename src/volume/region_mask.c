/* A region, drawn back onto the voxels of the scan. */
#include "orbitd/volume/region.h"

enum {
    SLAB_SAMPLES = 5
};

/* Below this mean probability a voxel is never taken, whatever volume is still missing. */
#define LEAST_SHARE 0.15

typedef struct {
    int at[3];
    float share;
    float mm3;
} Candidate;

static int by_falling_share(const void *a, const void *b)
{
    float first = ((const Candidate *)a)->share, second = ((const Candidate *)b)->share;
    return (first < second) - (first > second);
}

/* The pixels along one of a slice's axes that lie under the region, with one to spare. */
static void pixel_range(const double extent[2], Vec3 position, Vec3 step, int pixels, int range[2])
{
    double start = vec3_dot(position, step), squared = vec3_dot(step, step);
    range[0] = (int)CLAMP((extent[0] - start) / squared - 2, 0, pixels);
    range[1] = (int)CLAMP((extent[1] - start) / squared + 3, 0, pixels);
}

static void add_slice(const Volume *region, const Scan *scan, int slice, double extents[][2],
                      GArray *candidates)
{
    int columns[2], rows[2];
    Vec3 position = scan->slices[slice].position;
    pixel_range(extents[0], position, scan->column_step, scan->columns, columns);
    pixel_range(extents[1], position, scan->row_step, scan->rows, rows);
    double low = 0, high = 0;
    scan_slab(scan, slice, &low, &high);
    const Grid *grid = &region->grid;
    Vec3 up = grid_index(grid, vec3_add(grid->origin, scan->normal));
    double bottom = low - scan_height(scan, slice), layer = (high - low) / SLAB_SAMPLES;
    double mm3 = vec3_length(scan->column_step) * vec3_length(scan->row_step) * (high - low);
    for (int row = rows[0]; row < rows[1]; row++)
        for (int column = columns[0]; column < columns[1]; column++) {
            Vec3 index = grid_index(grid, scan_point(scan, column, row, slice));
            float sum = 0;
            for (int i = 0; i < SLAB_SAMPLES; i++)
                sum += volume_at(region, vec3_step(index, up, bottom + (i + 0.5) * layer), 0);
            Candidate candidate = {{column, row, slice}, sum / SLAB_SAMPLES, (float)mm3};
            if (candidate.share > LEAST_SHARE)
                g_array_append_val(candidates, candidate);
        }
}

static Mask *mask_of(const Candidate *voxels, guint count)
{
    int first[3] = {INT_MAX, INT_MAX, INT_MAX}, size[3] = {0};
    for (int axis = 0; axis < 3; axis++) {
        for (guint i = 0; i < count; i++)
            first[axis] = MIN(first[axis], voxels[i].at[axis]);
        for (guint i = 0; i < count; i++)
            size[axis] = MAX(size[axis], voxels[i].at[axis] - first[axis] + 1);
    }
    Mask *mask = mask_new(first, size);
    for (guint i = 0; i < count; i++)
        mask_set(mask, voxels[i].at[0], voxels[i].at[1], voxels[i].at[2]);
    return mask;
}

Mask *region_mask(const Volume *region, double volume_ml, const Scan *scan)
{
    const Vec3 axes[3] = {scan->column_step, scan->row_step, scan->normal};
    double extents[3][2];
    for (int axis = 0; axis < 3; axis++)
        region_extent(region, axes[axis], &extents[axis][0], &extents[axis][1]);
    g_autoptr(GArray) candidates = g_array_new(FALSE, FALSE, sizeof(Candidate));
    int last = MIN(scan_slice_below(scan, extents[2][1] + 1) + 1, scan->count - 1);
    for (int slice = scan_slice_below(scan, extents[2][0] - 1); slice <= last; slice++)
        add_slice(region, scan, slice, extents, candidates);

    g_array_sort(candidates, by_falling_share);
    const Candidate *ranked = (const Candidate *)(void *)candidates->data;
    double missing = volume_ml * 1000;
    guint taken = 0;
    while (taken < candidates->len && missing > ranked[taken].mm3 / 2)
        missing -= ranked[taken++].mm3;
    return taken > 0 ? mask_of(ranked, taken) : NULL;
}

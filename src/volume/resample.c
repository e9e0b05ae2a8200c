/* Each slice that a grid needs is read once and cut down at once to a patch: the part under the
 * grid, averaged over blocks of about the grid's spacing. Voxels then blend the nearest patches. */
#include "orbitd/volume/resample.h"

#include "orbitd/base/parallel.h"

typedef struct {
    int first[2]; /* column and row of the first block, in the slice's pixels */
    int size[2];  /* in blocks */
    float *values;
    double low, high; /* of the slice's slab */
} Patch;

typedef struct {
    const Scan *scan;
    Volume *volume;
    int block[2]; /* pixels to a block */
    double depth; /* of a voxel, along the scan's normal */
    int first, last;
    Patch *patches; /* for each slice of the scan; only those from first to last are filled */
} Target;

typedef struct {
    const Scan *scan;
    Target *targets;
    int count;
} Work;

static Vec3 corner(const Grid *grid, int which)
{
    return grid_point(grid, which & 1 ? grid->size[0] - 1 : 0, which & 2 ? grid->size[1] - 1 : 0,
                      which & 4 ? grid->size[2] - 1 : 0);
}

static Target plan(const Scan *scan, const Grid *grid)
{
    Target target = {.scan = scan, .volume = volume_new(grid)};
    double spacing = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        if (grid->size[axis] > 1)
            spacing = fmin(spacing, vec3_length(grid->step[axis]));
        target.depth = fmax(target.depth, fabs(vec3_dot(grid->step[axis], scan->normal)));
    }
    const int extent[2] = {scan->columns, scan->rows};
    const Vec3 step[2] = {scan->column_step, scan->row_step};
    for (int axis = 0; axis < 2; axis++)
        target.block[axis] =
            (int)fmax(1, fmin(spacing / vec3_length(step[axis]) + 0.1, extent[axis]));

    double low = INFINITY, high = -INFINITY;
    for (int which = 0; which < 8; which++) {
        low = fmin(low, vec3_dot(corner(grid, which), scan->normal));
        high = fmax(high, vec3_dot(corner(grid, which), scan->normal));
    }
    target.first = scan_slice_below(scan, low - target.depth);
    target.last = MIN(scan_slice_below(scan, high + target.depth) + 1, scan->count - 1);
    target.patches = g_new0(Patch, scan->count);
    return target;
}

/* Blocks are counted from the slice's middle, so that a mirrored scan has the mirrored blocks. */
static void bound_patch(const Target *target, int slice, Patch *patch)
{
    const Scan *scan = target->scan;
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    for (int which = 0; which < 8; which++) {
        Vec3 at = scan_project(scan, slice, corner(&target->volume->grid, which));
        low[0] = fmin(low[0], at.x), high[0] = fmax(high[0], at.x);
        low[1] = fmin(low[1], at.y), high[1] = fmax(high[1], at.y);
    }
    const int extent[2] = {scan->columns, scan->rows};
    for (int axis = 0; axis < 2; axis++) {
        int block = target->block[axis], blocks = extent[axis] / block;
        int margin = extent[axis] % block / 2;
        int from = (int)CLAMP((low[axis] - margin) / block - 1, 0, blocks - 1);
        int to = (int)CLAMP((high[axis] - margin) / block + 2, from, blocks - 1);
        patch->first[axis] = margin + from * block;
        patch->size[axis] = to - from + 1;
    }
}

static void cut_patch(const Target *target, int slice, const float *pixels)
{
    Patch *patch = &target->patches[slice];
    bound_patch(target, slice, patch);
    scan_slab(target->scan, slice, &patch->low, &patch->high);
    patch->values = g_new0(float, (size_t)patch->size[0] * patch->size[1]);
    const int *block = target->block;
    float share = 1.0F / (float)(block[0] * block[1]);
    for (int row = 0; row < patch->size[1] * block[1]; row++) {
        const float *from =
            pixels + (size_t)(patch->first[1] + row) * target->scan->columns + patch->first[0];
        float *to = patch->values + (size_t)(row / block[1]) * patch->size[0];
        for (int i = 0; i < patch->size[0]; i++)
            for (int within = 0; within < block[0]; within++)
                to[i] += *from++ * share;
    }
}

static bool read_slice(void *context, int slice, GError **error)
{
    const Work *work = context;
    const Scan *scan = work->scan;
    g_autofree float *pixels = NULL;
    for (const Target *target = work->targets; target < work->targets + work->count; target++) {
        if (slice < target->first || slice > target->last)
            continue;
        if (pixels == NULL) {
            pixels = g_new(float, (size_t)scan->columns * scan->rows);
            if (!scan->read(scan->source, slice, pixels, error))
                return false;
        }
        cut_patch(target, slice, pixels);
    }
    return true;
}

static float patch_at(const Target *target, int slice, Vec3 point)
{
    const Scan *scan = target->scan;
    Vec3 at = scan_project(scan, slice, point);
    if (at.x < -0.5 || at.y < -0.5 || at.x > scan->columns - 0.5 || at.y > scan->rows - 0.5)
        return NAN;
    const Patch *patch = &target->patches[slice];
    double x = (at.x - patch->first[0] + 0.5) / target->block[0] - 0.5;
    double y = (at.y - patch->first[1] + 0.5) / target->block[1] - 0.5;
    Volume plane = {.grid.size = {patch->size[0], patch->size[1], 1}, .voxels = patch->values};
    Vec3 index = {CLAMP(x, 0, patch->size[0] - 1), CLAMP(y, 0, patch->size[1] - 1), 0};
    return volume_at(&plane, index, NAN);
}

/* The mean of the slabs under a box that is one voxel or one step high, whichever is more. With
 * even steps no finer than the grid, that is linear interpolation. */
static float value_at(const Target *target, Vec3 point)
{
    double height = vec3_dot(point, target->scan->normal);
    int below = CLAMP(scan_slice_below(target->scan, height), target->first, target->last);
    const Patch *patches = target->patches, *near = &patches[below];
    if (height > near->high && below < target->last)
        near++;
    if (height < near->low - 1e-6 || height > near->high + 1e-6)
        return NAN;
    double half = fmax(target->depth, near->high - near->low) / 2, sum = 0, weights = 0;
    int slice = below;
    while (slice > target->first && patches[slice - 1].high > height - half)
        slice--;
    for (; slice <= target->last && patches[slice].low < height + half; slice++) {
        double weight =
            fmin(patches[slice].high, height + half) - fmax(patches[slice].low, height - half);
        if (weight > 1e-6) {
            sum += weight * patch_at(target, slice, point);
            weights += weight;
        }
    }
    return (float)(sum / weights);
}

static bool fill_plane(void *context, int k, G_GNUC_UNUSED GError **error)
{
    const Target *target = context;
    const Grid *grid = &target->volume->grid;
    float *voxel = target->volume->voxels + grid_offset(grid, 0, 0, k);
    for (int j = 0; j < grid->size[1]; j++)
        for (int i = 0; i < grid->size[0]; i++)
            *voxel++ = value_at(target, grid_point(grid, i, j, k));
    return true;
}

bool resample_scan(const Scan *scan, const Grid *grids, int count, Volume **volumes, GError **error)
{
    g_autofree Target *targets = g_new(Target, count);
    for (int i = 0; i < count; i++)
        targets[i] = plan(scan, &grids[i]);
    Work work = {scan, targets, count};
    bool ok = parallel_for(scan->count, read_slice, &work, error);
    for (int i = 0; i < count; i++) {
        if (ok) {
            parallel_for(grids[i].size[2], fill_plane, &targets[i], NULL);
            volumes[i] = targets[i].volume;
        } else {
            volume_free(targets[i].volume);
        }
        for (int slice = 0; slice < scan->count; slice++)
            g_free(targets[i].patches[slice].values);
        g_free(targets[i].patches);
    }
    return ok;
}

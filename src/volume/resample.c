/* Each slice that a grid needs is read once and cut down at once to a patch: the part under the
 * grid, averaged over blocks of about the grid's spacing. Voxels then blend the nearest patches. */
#include "orbitd/volume/resample.h"

#include "orbitd/base/parallel.h"
#include "orbitd/base/vector.h"

#define TOUCHING_MM 1e-6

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
    double reach; /* half the height of the highest box */
    Vec3 along;   /* from a voxel to the next in its row, in pixels */
    int first, last;
    Patch *patches; /* for each slice of the scan; only those from first to last are filled */
} Target;

typedef struct {
    const Scan *scan;
    Target *targets;
    int count;
} Work;

/* One row of a grid, as it is summed up from the slices that it passes. */
typedef struct {
    int count;
    Vec3 start;
    double height, rise; /* of the first voxel, and from one to the next */
    double *halves;      /* of each voxel's box; 0 where the scan does not cover it */
    float *sums, *weights;
} Row;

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
    target.reach = target.depth / 2;
    for (int slice = target.first; slice <= target.last; slice++) {
        scan_slab(scan, slice, &low, &high);
        target.reach = fmax(target.reach, (high - low) / 2);
    }
    target.along = scan_project(scan, 0, vec3_add(scan->slices[0].position, grid->step[0]));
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

/* A patch ends with a copy of its last column and row, so that every cell has four corners. */
VECTORISED static void cut_patch(const Target *target, int slice, const float *rows)
{
    Patch *patch = &target->patches[slice];
    scan_slab(target->scan, slice, &patch->low, &patch->high);
    const int *block = target->block, width = patch->size[0], span = width * block[0];
    g_assert(width > 0 && patch->size[1] > 0 && span >= width);
    const size_t stride = width + 1, columns = target->scan->columns;
    float *to = patch->values = g_new(float, stride *(patch->size[1] + 1));
    g_autofree float *sums = g_new0(float, span);
    const float *from = rows + patch->first[0];
    const float share = 1.0F / (float)(block[0] * block[1]);
    for (int j = 0; j < patch->size[1]; j++, to += stride) {
        memset(sums, 0, span * sizeof *sums);
        for (int row = 0; row < block[1]; row++, from += columns)
            for (int i = 0; i < span; i++)
                sums[i] += from[i] * share;
        memset(to, 0, width * sizeof *to);
        for (int within = 0; within < block[0]; within++)
            for (int i = 0; i < width; i++)
                to[i] += sums[i * block[0] + within];
        to[width] = to[width - 1];
    }
    memcpy(to, to - stride, stride * sizeof *to);
}

static bool needs(const Target *target, int slice)
{
    return slice >= target->first && slice <= target->last;
}

static bool read_slice(void *context, int slice, GError **error)
{
    const Work *work = context;
    const Scan *scan = work->scan;
    const Target *const end = work->targets + work->count;
    int first = scan->rows, last = 0;
    for (const Target *target = work->targets; target < end; target++)
        if (needs(target, slice)) {
            Patch *patch = &target->patches[slice];
            bound_patch(target, slice, patch);
            first = MIN(first, patch->first[1]);
            last = MAX(last, patch->first[1] + patch->size[1] * target->block[1]);
        }
    if (first >= last)
        return true;
    const size_t columns = scan->columns;
    g_autofree float *pixels = g_new(float, columns *(last - first));
    if (!scan->read(scan->source, slice, (Rows){first, last - first}, pixels, error))
        return false;
    for (const Target *target = work->targets; target < end; target++)
        if (needs(target, slice))
            cut_patch(target, slice, pixels + columns * (target->patches[slice].first[1] - first));
    return true;
}

/* Narrows a row to the voxels, and perhaps one more, whose heights lie between two others. */
static void row_part(const Row *row, double low, double high, int *first, int *end)
{
    *first = 0, *end = row->count;
    if (fabs(row->rise) < 1e-9)
        return;
    double one = (low - row->height) / row->rise, other = (high - row->height) / row->rise;
    *first = (int)CLAMP(MIN(one, other), 0, row->count);
    *end = (int)CLAMP(MAX(one, other) + 2, 0, row->count);
}

/* A voxel is the mean of the slabs under a box that is one voxel or one step high, whichever is
 * more. With even steps no finer than the grid, that is linear interpolation. */
VECTORISED static void size_boxes(const Target *target, const Patch *patch, Row *row)
{
    const double low = patch->low - TOUCHING_MM, high = patch->high + TOUCHING_MM;
    const double half = MAX(target->depth, patch->high - patch->low) / 2;
    int first = 0, end = 0;
    row_part(row, low, high, &first, &end);
    for (int i = first; i < end; i++) {
        double height = row->height + row->rise * i;
        row->halves[i] = height >= low && height <= high ? half : row->halves[i];
    }
}

/* A position among a slice's pixels, as a line in the blocks of its patch. */
typedef struct {
    float start, step;
    float low, high; /* where the slice ends */
    float last;      /* the last block */
} Course;

static Course course(const Target *target, const Patch *patch, int axis, double at, double step)
{
    const double block = target->block[axis], shift = (0.5 - patch->first[axis]) / block - 0.5;
    const int extent = axis == 0 ? target->scan->columns : target->scan->rows;
    return (Course){(float)(at / block + shift), (float)(step / block),
                    (float)(-0.5 / block + shift), (float)((extent - 0.5) / block + shift),
                    (float)(patch->size[axis] - 1)};
}

/* Without a branch, so that it is done in vectors. */
VECTORISED static void add_slice(const Target *target, int slice, const Row *row,
                                 float *restrict sums, float *restrict weights)
{
    const Patch *patch = &target->patches[slice];
    int first = 0, end = 0;
    row_part(row, patch->low - target->reach, patch->high + target->reach, &first, &end);
    const Vec3 at = scan_project(target->scan, slice, row->start);
    const Course across = course(target, patch, 0, at.x, target->along.x);
    const Course down = course(target, patch, 1, at.y, target->along.y);
    const int stride = patch->size[0] + 1;
    const double bottom = patch->low, top = patch->high, start = row->height, rise = row->rise;
    const float *values = patch->values;
    const double *halves = row->halves;
    for (int i = first; i < end; i++) {
        const double height = start + rise * i, half = halves[i];
        const float overlap = (float)(MIN(top, height + half) - MAX(bottom, height - half));
        float x = across.start + across.step * (float)i, y = down.start + down.step * (float)i;
        const int seen =
            (x >= across.low) & (x <= across.high) & (y >= down.low) & (y <= down.high);
        x = MIN(MAX(x, 0), across.last), y = MIN(MAX(y, 0), down.last);
        const int cell = (int)y * stride + (int)x;
        x -= (float)(int)x, y -= (float)(int)y;
        const float upper = values[cell] + (values[cell + 1] - values[cell]) * x;
        const float lower =
            values[cell + stride] + (values[cell + stride + 1] - values[cell + stride]) * x;
        const float value = (upper + (lower - upper) * y) * (seen ? 1 : NAN);
        sums[i] += overlap > (float)TOUCHING_MM ? overlap * value : 0;
        weights[i] += overlap > (float)TOUCHING_MM ? overlap : 0;
    }
}

static void fill_row(const Target *target, Row *row)
{
    const Patch *patches = target->patches;
    const double other_end = row->height + row->rise * (row->count - 1);
    const double low = MIN(row->height, other_end) - target->reach;
    const double high = MAX(row->height, other_end) + target->reach;
    int first = CLAMP(scan_slice_below(target->scan, low), target->first, target->last);
    first += first < target->last && patches[first].high < low;
    int last = first;
    while (last < target->last && patches[last + 1].low <= high)
        last++;
    for (int i = 0; i < row->count; i++)
        row->halves[i] = 0, row->weights[i] = 0;
    for (int slice = last; slice >= first; slice--)
        size_boxes(target, &patches[slice], row);
    for (int slice = first; slice <= last; slice++)
        add_slice(target, slice, row, row->sums, row->weights);
    for (int i = 0; i < row->count; i++)
        row->sums[i] = row->weights[i] > 0 ? row->sums[i] / row->weights[i] : NAN;
}

/* The index counts through the planes of all targets. */
static bool fill_plane(void *context, int k, G_GNUC_UNUSED GError **error)
{
    const Target *target = ((const Work *)context)->targets;
    for (; k >= target->volume->grid.size[2]; target++)
        k -= target->volume->grid.size[2];
    const Grid *grid = &target->volume->grid;
    g_autofree double *halves = g_new0(double, grid->size[0]);
    g_autofree float *weights = g_new0(float, grid->size[0]);
    Row row = {.count = grid->size[0], .halves = halves, .weights = weights};
    row.rise = vec3_dot(grid->step[0], target->scan->normal);
    for (int j = 0; j < grid->size[1]; j++) {
        row.start = grid_point(grid, 0, j, k);
        row.height = vec3_dot(row.start, target->scan->normal);
        row.sums = target->volume->voxels + grid_offset(grid, 0, j, k);
        fill_row(target, &row);
    }
    return true;
}

bool resample_scan(const Scan *scan, const Grid *grids, int count, Volume **volumes, GError **error)
{
    g_autofree Target *targets = g_new0(Target, count);
    int planes = 0;
    for (int i = 0; i < count; i++) {
        targets[i] = plan(scan, &grids[i]);
        planes += grids[i].size[2];
    }
    Work work = {scan, targets, count};
    bool ok = parallel_for(scan->count, read_slice, &work, error) &&
              parallel_for(planes, fill_plane, &work, NULL);
    for (int i = 0; i < count; i++) {
        if (ok)
            volumes[i] = targets[i].volume;
        else
            volume_free(targets[i].volume);
        for (int slice = 0; slice < scan->count; slice++)
            g_free(targets[i].patches[slice].values);
        g_free(targets[i].patches);
    }
    return ok;
}

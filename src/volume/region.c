#include "orbitd/volume/region.h"

#include "orbitd/base/vector.h"
#include "orbitd/volume/statistics.h"

enum {
    SUBDIVISIONS = 4,
    REACH_STRIDE = 5 /* steps that are taken at once, until the surface is near */
};

#define REACH_STEP_MM 0.1

static bool is_inside(const Volume *region, size_t offset)
{
    return region->voxels[offset] > REGION_LEVEL;
}

bool region_contains(const Volume *region, Vec3 point)
{
    return volume_at_point(region, point) > REGION_LEVEL;
}

/* At the middle of one of a cell's subdivisions. */
static float part_way(float from, float to, int subdivision)
{
    return from + (to - from) * (((float)subdivision + 0.5F) / SUBDIVISIONS);
}

/* The share that lies inside of a cell that the surface crosses. `rows` point at its corners. */
static double cell_share(const float *const rows[4], int i)
{
    float along[4][SUBDIVISIONS];
    for (int row = 0; row < 4; row++)
        for (int x = 0; x < SUBDIVISIONS; x++)
            along[row][x] = part_way(rows[row][i], rows[row][i + 1], x);
    int inside = 0;
    for (int z = 0; z < SUBDIVISIONS; z++)
        for (int y = 0; y < SUBDIVISIONS; y++)
            for (int x = 0; x < SUBDIVISIONS; x++)
                inside += part_way(part_way(along[0][x], along[1][x], y),
                                   part_way(along[2][x], along[3][x], y), z) > REGION_LEVEL;
    return (double)inside / (SUBDIVISIONS * SUBDIVISIONS * SUBDIVISIONS);
}

/* Of the cells between four neighbouring rows. `corners` has room for a row. */
VECTORISED static double cells_inside(const float *const rows[4], int width, int *restrict corners)
{
    int total = 0;
    for (int i = 0; i < width; i++) {
        corners[i] = (rows[0][i] > REGION_LEVEL) + (rows[1][i] > REGION_LEVEL) +
                     (rows[2][i] > REGION_LEVEL) + (rows[3][i] > REGION_LEVEL);
        total += corners[i];
    }
    double cells = 0;
    for (int i = 0; total > 0 && i + 1 < width; i++)
        if (corners[i] + corners[i + 1] > 0)
            cells += corners[i] + corners[i + 1] == 8 ? 1 : cell_share(rows, i);
    return cells;
}

double region_ml(const Volume *region)
{
    const Grid *grid = &region->grid;
    g_autofree int *corners = g_new0(int, grid->size[0]);
    double cells = 0;
    for (int k = 0; k + 1 < grid->size[2]; k++)
        for (int j = 0; j + 1 < grid->size[1]; j++) {
            const float *rows[4];
            for (int row = 0; row < 4; row++)
                rows[row] = region->voxels + grid_offset(grid, 0, j + row % 2, k + row / 2);
            cells += cells_inside(rows, grid->size[0], corners);
        }
    return cells * grid_voxel_mm3(grid) / 1000;
}

VECTORISED static int count_inside(const float *voxels, size_t count)
{
    int inside = 0;
    for (size_t i = 0; i < count; i++)
        inside += voxels[i] > REGION_LEVEL;
    return inside;
}

double region_counted_ml(const Volume *region)
{
    const Grid *grid = &region->grid;
    return count_inside(region->voxels, grid_count(grid)) * grid_voxel_mm3(grid) / 1000;
}

bool region_next_span(const Volume *region, Span *span)
{
    const Grid *grid = &region->grid;
    const int width = grid->size[0], rows = grid->size[1] * grid->size[2];
    for (int row = span->rows_done; row < rows; row++) {
        const float *voxels = region->voxels + (size_t)row * width;
        if (count_inside(voxels, width) == 0)
            continue;
        int first = 0, last = width - 1;
        while (!(voxels[first] > REGION_LEVEL))
            first++;
        while (!(voxels[last] > REGION_LEVEL))
            last--;
        *span = (Span){.at = {first, row % grid->size[1], row / grid->size[1]},
                       .offset = (size_t)row * width + first,
                       .count = last - first + 1,
                       .rows_done = row + 1};
        span->point = grid_point(grid, span->at[0], span->at[1], span->at[2]);
        return true;
    }
    return false;
}

GArray *region_points(const Volume *region)
{
    GArray *points = g_array_sized_new(FALSE, FALSE, sizeof(Vec3), 1);
    for (Span span = {0}; region != NULL && region_next_span(region, &span);)
        for (int i = 0; i < span.count; i++)
            if (is_inside(region, span.offset + i)) {
                const Vec3 point = vec3_step(span.point, region->grid.step[0], i);
                g_array_append_val(points, point);
            }
    return points;
}

VoxelBox region_box(const Volume *region, int margin)
{
    const int *size = region->grid.size;
    int low[3] = {size[0], size[1], size[2]}, end[3] = {1, 1, 1};
    for (Span span = {0}; region_next_span(region, &span);)
        for (int axis = 0; axis < 3; axis++) {
            low[axis] = MIN(low[axis], span.at[axis]);
            end[axis] = MAX(end[axis], span.at[axis] + (axis == 0 ? span.count : 1));
        }
    VoxelBox box;
    for (int axis = 0; axis < 3; axis++) {
        box.first[axis] = MAX(MIN(low[axis], end[axis] - 1) - margin, 0);
        box.size[axis] = MIN(end[axis] + margin, size[axis]) - box.first[axis];
    }
    return box;
}

GArray *region_values(const Volume *region, const Volume *image)
{
    GArray *values = g_array_new(FALSE, FALSE, sizeof(float));
    for (Span span = {0}; region_next_span(region, &span);)
        for (size_t i = span.offset; i < span.offset + span.count; i++)
            if (is_inside(region, i))
                g_array_append_val(values, image->voxels[i]);
    return values;
}

double region_quantile(const Volume *region, const Volume *image, double share)
{
    g_autoptr(GArray) values = region_values(region, image);
    return statistics_quantile(&g_array_index(values, float, 0), values->len, share);
}

Vec3 region_centre(const Volume *region)
{
    Vec3 sum = {0};
    double inside = 0;
    for (Span span = {0}; region_next_span(region, &span);)
        for (int i = 0; i < span.count; i++)
            if (is_inside(region, span.offset + i)) {
                sum = vec3_add(sum, vec3_step(span.point, region->grid.step[0], i));
                inside++;
            }
    return vec3_scale(sum, 1 / inside);
}

void region_extent(const Volume *region, Vec3 direction, double *low, double *high)
{
    *low = INFINITY, *high = -INFINITY;
    for (Span span = {0}; region_next_span(region, &span);) {
        double first = vec3_dot(span.point, direction);
        double last = first + (span.count - 1) * vec3_dot(region->grid.step[0], direction);
        *low = MIN(*low, MIN(first, last)), *high = MAX(*high, MAX(first, last));
    }
}

bool region_touches_edge(const Volume *region)
{
    for (Span span = {0}; region_next_span(region, &span);)
        for (int axis = 0; axis < 3; axis++)
            if (span.at[axis] == 0 ||
                span.at[axis] + (axis == 0 ? span.count : 1) == region->grid.size[axis])
                return true;
    return false;
}

double region_reach(const Volume *region, Vec3 from, Vec3 direction)
{
    const Grid *grid = &region->grid;
    Vec3 start = grid_index(grid, from);
    Vec3 step = vec3_sub(grid_index(grid, vec3_step(from, direction, REACH_STEP_MM)), start);
    if (!(volume_at(region, start, 0) > REGION_LEVEL))
        return 0;
    int steps = 0;
    while (volume_at(region, vec3_step(start, step, steps + REACH_STRIDE), 0) > REGION_LEVEL)
        steps += REACH_STRIDE;
    for (double last = volume_at(region, vec3_step(start, step, steps), 0); last > REGION_LEVEL;
         steps++) {
        double next = volume_at(region, vec3_step(start, step, steps + 1), 0);
        if (next <= REGION_LEVEL)
            return (steps + (last - REGION_LEVEL) / (last - next)) * REACH_STEP_MM;
        last = next;
    }
    return 0;
}

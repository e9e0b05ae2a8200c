#include "orbitd/volume/region.h"

enum {
    SUBDIVISIONS = 4
};

#define REACH_STEP_MM 0.1

static bool is_inside(const Volume *region, size_t offset)
{
    return region->voxels[offset] > REGION_LEVEL;
}

static bool on_edge(const Grid *grid, size_t offset)
{
    for (int axis = 0; axis < 3; axis++) {
        int at = (int)(offset % grid->size[axis]);
        if (at == 0 || at == grid->size[axis] - 1)
            return true;
        offset /= grid->size[axis];
    }
    return false;
}

/* The voxel across one of the six faces, or the voxel itself at the edge of the grid. */
static size_t neighbour(const Grid *grid, size_t offset, int face)
{
    const size_t strides[3] = {1, grid_offset(grid, 0, 1, 0), grid_offset(grid, 0, 0, 1)};
    size_t stride = strides[face / 2], size = grid->size[face / 2], at = offset / stride % size;
    if (face % 2 == 0)
        return at > 0 ? offset - stride : offset;
    return at + 1 < size ? offset + stride : offset;
}

/* Gives `label` to all that is joined to the seed by faces and lies on its side of the surface. */
static size_t flood(const Volume *region, size_t seed, int label, int *labels, GArray *queue)
{
    g_array_set_size(queue, 0);
    g_array_append_val(queue, seed);
    labels[seed] = label;
    for (guint done = 0; done < queue->len; done++)
        for (int face = 0; face < 6; face++) {
            size_t next = neighbour(&region->grid, g_array_index(queue, size_t, done), face);
            if (labels[next] == 0 && is_inside(region, next) == is_inside(region, seed)) {
                labels[next] = label;
                g_array_append_val(queue, next);
            }
        }
    return queue->len;
}

void region_keep_largest(Volume *region)
{
    size_t count = grid_count(&region->grid), most = 0;
    g_autofree int *labels = g_new0(int, count);
    g_autoptr(GArray) queue = g_array_sized_new(FALSE, FALSE, sizeof(size_t), count);
    int parts = 0, largest = 0;
    for (size_t i = 0; i < count; i++) {
        size_t found =
            labels[i] == 0 && is_inside(region, i) ? flood(region, i, ++parts, labels, queue) : 0;
        if (found > most)
            most = found, largest = parts;
    }
    for (size_t i = 0; i < count; i++)
        if (labels[i] != 0 && labels[i] != largest)
            region->voxels[i] = 0, labels[i] = 0;
    for (size_t i = 0; i < count; i++)
        if (labels[i] == 0 && on_edge(&region->grid, i))
            flood(region, i, -1, labels, queue);
    for (size_t i = 0; i < count; i++)
        if (labels[i] == 0)
            region->voxels[i] = 1;
}

bool region_contains(const Volume *region, Vec3 point)
{
    return volume_at(region, grid_index(&region->grid, point), 0) > REGION_LEVEL;
}

/* The share that lies inside of the cell between eight voxel centres. */
static double cell_share(const Volume *region, int i, int j, int k)
{
    int corners = 0, inside = 0;
    for (int c = 0; c < 8; c++)
        corners += is_inside(
            region, grid_offset(&region->grid, i + (c & 1), j + (c >> 1 & 1), k + (c >> 2)));
    if (corners == 0 || corners == 8)
        return corners / 8.0;
    for (int z = 0; z < SUBDIVISIONS; z++)
        for (int y = 0; y < SUBDIVISIONS; y++)
            for (int x = 0; x < SUBDIVISIONS; x++) {
                Vec3 within = {x + 0.5, y + 0.5, z + 0.5};
                Vec3 index = vec3_step((Vec3){i, j, k}, within, 1.0 / SUBDIVISIONS);
                inside += volume_at(region, index, 0) > REGION_LEVEL;
            }
    return inside / pow(SUBDIVISIONS, 3);
}

double region_ml(const Volume *region)
{
    const int *size = region->grid.size;
    double cells = 0;
    for (int k = 0; k + 1 < size[2]; k++)
        for (int j = 0; j + 1 < size[1]; j++)
            for (int i = 0; i + 1 < size[0]; i++)
                cells += cell_share(region, i, j, k);
    return cells * grid_voxel_mm3(&region->grid) / 1000;
}

double region_counted_ml(const Volume *region)
{
    double inside = 0;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        inside += is_inside(region, i);
    return inside * grid_voxel_mm3(&region->grid) / 1000;
}

Vec3 region_centre(const Volume *region)
{
    Vec3 sum = {0};
    double inside = 0;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        if (is_inside(region, i)) {
            sum = vec3_add(sum, grid_point_at(&region->grid, i));
            inside++;
        }
    return vec3_scale(sum, 1 / inside);
}

void region_extent(const Volume *region, Vec3 direction, double *low, double *high)
{
    *low = INFINITY, *high = -INFINITY;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        if (is_inside(region, i)) {
            double along = vec3_dot(grid_point_at(&region->grid, i), direction);
            *low = fmin(*low, along), *high = fmax(*high, along);
        }
}

bool region_touches_edge(const Volume *region)
{
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        if (is_inside(region, i) && on_edge(&region->grid, i))
            return true;
    return false;
}

double region_reach(const Volume *region, Vec3 from, Vec3 direction)
{
    const Grid *grid = &region->grid;
    Vec3 start = grid_index(grid, from);
    Vec3 step = vec3_sub(grid_index(grid, vec3_step(from, direction, REACH_STEP_MM)), start);
    double last = volume_at(region, start, 0);
    for (int steps = 0; last > REGION_LEVEL; steps++) {
        double next = volume_at(region, vec3_step(start, step, steps + 1), 0);
        if (next <= REGION_LEVEL)
            return (steps + (last - REGION_LEVEL) / (last - next)) * REACH_STEP_MM;
        last = next;
    }
    return 0;
}

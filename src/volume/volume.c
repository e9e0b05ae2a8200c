#include "orbitd/volume/volume.h"

#include "orbitd/base/vector.h"

Grid grid_centred(Vec3 centre, const Vec3 step[3], const int size[3])
{
    Grid grid = {.origin = centre};
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = size[axis];
        grid.step[axis] = step[axis];
        grid.origin = vec3_step(grid.origin, step[axis], (1 - size[axis]) / 2.0);
    }
    return grid;
}

size_t grid_count(const Grid *grid)
{
    return (size_t)grid->size[0] * grid->size[1] * grid->size[2];
}

static double determinant(const Grid *grid)
{
    return vec3_dot(grid->step[0], vec3_cross(grid->step[1], grid->step[2]));
}

double grid_voxel_mm3(const Grid *grid)
{
    return fabs(determinant(grid));
}

Vec3 grid_point(const Grid *grid, double i, double j, double k)
{
    Vec3 point = vec3_step(grid->origin, grid->step[0], i);
    return vec3_step(vec3_step(point, grid->step[1], j), grid->step[2], k);
}

Vec3 grid_point_at(const Grid *grid, size_t offset)
{
    size_t row = offset / grid->size[0];
    size_t plane = row / grid->size[1];
    return grid_point(grid, (double)(offset % grid->size[0]), (double)(row % grid->size[1]),
                      (double)plane);
}

Vec3 grid_index(const Grid *grid, Vec3 point)
{
    return grid_shift(grid, vec3_sub(point, grid->origin));
}

Vec3 grid_shift(const Grid *grid, Vec3 shift)
{
    const Vec3 *step = grid->step;
    Vec3 offset = vec3_scale(shift, 1 / determinant(grid));
    return (Vec3){vec3_dot(offset, vec3_cross(step[1], step[2])),
                  vec3_dot(offset, vec3_cross(step[2], step[0])),
                  vec3_dot(offset, vec3_cross(step[0], step[1]))};
}

Volume *volume_new(const Grid *grid)
{
    Volume *volume = g_new(Volume, 1);
    volume->grid = *grid;
    volume->voxels = g_new0(float, grid_count(grid));
    return volume;
}

Volume *volume_copy(const Volume *volume)
{
    const Volume copy = {volume->grid,
                         g_memdup2(volume->voxels, grid_count(&volume->grid) * sizeof(float))};
    return g_memdup2(&copy, sizeof copy);
}

Volume *volume_crop(const Volume *volume, VoxelBox box)
{
    const int *first = box.first;
    Grid grid = volume->grid;
    grid.origin = grid_point(&grid, first[0], first[1], first[2]);
    memcpy(grid.size, box.size, sizeof grid.size);
    Volume *part = volume_new(&grid);
    for (int k = 0; k < grid.size[2]; k++)
        for (int j = 0; j < grid.size[1]; j++)
            memcpy(part->voxels + grid_offset(&grid, 0, j, k),
                   volume->voxels +
                       grid_offset(&volume->grid, first[0], first[1] + j, first[2] + k),
                   grid.size[0] * sizeof(float));
    return part;
}

Volume *volume_halved(const Volume *volume)
{
    const Grid *fine = &volume->grid;
    Grid grid = {.origin = grid_point(fine, 0.5, 0.5, 0.5)};
    for (int axis = 0; axis < 3; axis++) {
        grid.size[axis] = fine->size[axis] / 2;
        grid.step[axis] = vec3_scale(fine->step[axis], 2);
    }
    Volume *halved = volume_new(&grid);
    float *to = halved->voxels;
    for (int k = 0; k < grid.size[2]; k++)
        for (int j = 0; j < grid.size[1]; j++)
            for (int i = 0; i < grid.size[0]; i++)
                *to++ = volume_at(volume, (Vec3){2 * i + 0.5, 2 * j + 0.5, 2 * k + 0.5}, NAN);
    return halved;
}

void volume_free(Volume *volume)
{
    if (volume == NULL)
        return;
    g_free(volume->voxels);
    g_free(volume);
}

static float between(float from, float to, float share)
{
    return from + (to - from) * share;
}

/* From the cell's first corner, with the distances in memory to its other corners. */
static inline float blend(const float *voxels, int corner, const int strides[3],
                          const float shares[3])
{
    float planes[2];
    for (int plane = 0; plane < 2; plane++, corner += strides[2]) {
        const int below = corner + strides[1];
        planes[plane] =
            between(between(voxels[corner], voxels[corner + strides[0]], shares[0]),
                    between(voxels[below], voxels[below + strides[0]], shares[0]), shares[1]);
    }
    return between(planes[0], planes[1], shares[2]);
}

float volume_at(const Volume *volume, Vec3 index, float outside)
{
    const int *size = volume->grid.size;
    if (!(index.x >= 0 && index.y >= 0 && index.z >= 0 && index.x <= size[0] - 1 &&
          index.y <= size[1] - 1 && index.z <= size[2] - 1))
        return outside;
    int i = (int)index.x, j = (int)index.y, k = (int)index.z;
    const int strides[3] = {i + 1 < size[0], j + 1 < size[1] ? size[0] : 0,
                            k + 1 < size[2] ? size[0] * size[1] : 0};
    const float shares[3] = {(float)(index.x - i), (float)(index.y - j), (float)(index.z - k)};
    return blend(volume->voxels + grid_offset(&volume->grid, i, j, k), 0, strides, shares);
}

float volume_at_point(const Volume *volume, Vec3 point)
{
    return volume_at(volume, grid_index(&volume->grid, point), NAN);
}

double volume_mean_across(const Volume *volume, Vec3 point, Vec3 way, Vec3 up, double apart_mm)
{
    const Vec3 row = vec3_scale(vec3_unit(vec3_cross(way, up)), apart_mm);
    const Vec3 column = vec3_cross(row, way);
    double sum = 0;
    for (int x = -1; x <= 1; x++)
        for (int z = -1; z <= 1; z++)
            sum += volume_at_point(volume, vec3_step(vec3_step(point, row, x), column, z));
    return sum / 9;
}

/* With a margin for the rounding of single precision. */
static bool is_well_inside(const Grid *grid, Vec3 index)
{
    const double margin = 0.01;
    return index.x > margin && index.y > margin && index.z > margin &&
           index.x < grid->size[0] - 1 - margin && index.y < grid->size[1] - 1 - margin &&
           index.z < grid->size[2] - 1 - margin;
}

/* Both ends lie well inside, so every cell on the way has all its corners. */
VECTORISED static void add_inside(const Volume *volume, Vec3 index, Vec3 step, int count,
                                  float *restrict sums)
{
    const int width = volume->grid.size[0], height = volume->grid.size[1];
    const int strides[3] = {1, width, width * height};
    const float *voxels = volume->voxels;
    const float from[3] = {(float)index.x, (float)index.y, (float)index.z};
    const float by[3] = {(float)step.x, (float)step.y, (float)step.z};
    /* Along a row the cells are neighbours in memory, and need not be gathered. */
    if (by[0] == 1 && by[1] == 0 && by[2] == 0) {
        const int i = (int)from[0], j = (int)from[1], k = (int)from[2];
        const float shares[3] = {from[0] - (float)i, from[1] - (float)j, from[2] - (float)k};
        for (int n = 0; n < count; n++)
            sums[n] += blend(voxels, (k * height + j) * width + i + n, strides, shares);
        return;
    }
    for (int n = 0; n < count; n++) {
        float x = from[0] + by[0] * (float)n, y = from[1] + by[1] * (float)n,
              z = from[2] + by[2] * (float)n;
        int i = (int)x, j = (int)y, k = (int)z;
        const float shares[3] = {x - (float)i, y - (float)j, z - (float)k};
        sums[n] += blend(voxels, (k * height + j) * width + i, strides, shares);
    }
}

void volume_add_along(const Volume *volume, Vec3 index, Vec3 step, int count, float outside,
                      float *sums)
{
    int first = 0, last = count - 1;
    for (; first <= last && !is_well_inside(&volume->grid, vec3_step(index, step, first)); first++)
        sums[first] += volume_at(volume, vec3_step(index, step, first), outside);
    for (; last > first && !is_well_inside(&volume->grid, vec3_step(index, step, last)); last--)
        sums[last] += volume_at(volume, vec3_step(index, step, last), outside);
    add_inside(volume, vec3_step(index, step, first), step, last - first + 1, sums + first);
}

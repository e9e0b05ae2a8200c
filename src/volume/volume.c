#include "orbitd/volume/volume.h"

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
    const Vec3 *step = grid->step;
    Vec3 offset = vec3_scale(vec3_sub(point, grid->origin), 1 / determinant(grid));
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

void volume_free(Volume *volume)
{
    if (volume == NULL)
        return;
    g_free(volume->voxels);
    g_free(volume);
}

static float between(float from, float to, double share)
{
    return from + (to - from) * (float)share;
}

float volume_at(const Volume *volume, Vec3 index, float outside)
{
    const int *size = volume->grid.size;
    if (!(index.x >= 0 && index.y >= 0 && index.z >= 0 && index.x <= size[0] - 1 &&
          index.y <= size[1] - 1 && index.z <= size[2] - 1))
        return outside;
    int i = (int)index.x, j = (int)index.y, k = (int)index.z;
    size_t right = i + 1 < size[0];
    size_t down = j + 1 < size[1] ? size[0] : 0;
    size_t up = k + 1 < size[2] ? (size_t)size[0] * size[1] : 0;
    const float *corner = volume->voxels + grid_offset(&volume->grid, i, j, k);
    float planes[2];
    for (int plane = 0; plane < 2; plane++, corner += up)
        planes[plane] =
            between(between(corner[0], corner[right], index.x - i),
                    between(corner[down], corner[down + right], index.x - i), index.y - j);
    return between(planes[0], planes[1], index.z - k);
}

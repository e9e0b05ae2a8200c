/* Filters on a region, and measures that hold for any shape, also a hollow or bent one. */
#include "orbitd/volume/region.h"

enum {
    CROSS = 7 /* a voxel and those across its faces */
};

/* The edge of the grid repeats outwards. */
static void read_cross(const Volume *region, const int at[3], float cross[CROSS])
{
    const Grid *grid = &region->grid;
    size_t offset = grid_offset(grid, at[0], at[1], at[2]), stride = 1;
    *cross++ = region->voxels[offset];
    for (int axis = 0; axis < 3; stride *= grid->size[axis++]) {
        *cross++ = region->voxels[at[axis] > 0 ? offset - stride : offset];
        *cross++ = region->voxels[at[axis] + 1 < grid->size[axis] ? offset + stride : offset];
    }
}

static float ranked(const float cross[CROSS], int rank)
{
    float sorted[CROSS];
    for (int i = 0; i < CROSS; i++) {
        int place = i;
        for (; place > 0 && sorted[place - 1] > cross[i]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = cross[i];
    }
    return sorted[rank];
}

static Volume *rank_filter(const Volume *region, int rank)
{
    const int *size = region->grid.size;
    Volume *result = volume_new(&region->grid);
    float *out = result->voxels, cross[CROSS];
    for (int k = 0; k < size[2]; k++)
        for (int j = 0; j < size[1]; j++)
            for (int i = 0; i < size[0]; i++) {
                read_cross(region, (const int[]){i, j, k}, cross);
                *out++ = ranked(cross, rank);
            }
    return result;
}

Volume *region_median(const Volume *region)
{
    return rank_filter(region, CROSS / 2);
}

Volume *region_eroded(const Volume *region)
{
    return rank_filter(region, 0);
}

Volume *region_take_largest(Volume *region)
{
    size_t count = grid_count(&region->grid);
    Volume *part = volume_new(&region->grid);
    memcpy(part->voxels, region->voxels, count * sizeof(float));
    region_keep_largest(part);
    for (size_t i = 0; i < count; i++)
        if (part->voxels[i] > REGION_LEVEL)
            region->voxels[i] = 0;
    return part;
}

Vec3 region_inner_centre(const Volume *region)
{
    Vec3 centre = region_centre(region), best = centre;
    double least = INFINITY;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++) {
        if (region->voxels[i] <= REGION_LEVEL)
            continue;
        Vec3 point = grid_point_at(&region->grid, i);
        if (vec3_length(vec3_sub(point, centre)) < least)
            best = point, least = vec3_length(vec3_sub(point, centre));
    }
    return best;
}

/* Where the surface crosses the lines between neighbouring voxels. */
static GArray *surface_points(const Volume *region)
{
    const Grid *grid = &region->grid;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Vec3));
    size_t count = grid_count(grid), stride = 1;
    for (int axis = 0; axis < 3; stride *= grid->size[axis++])
        for (size_t i = 0; i + stride < count; i++) {
            double here = region->voxels[i], next = region->voxels[i + stride];
            if ((here > REGION_LEVEL) == (next > REGION_LEVEL))
                continue;
            Vec3 point = vec3_step(grid_point_at(grid, i), grid->step[axis],
                                   (REGION_LEVEL - here) / (next - here));
            g_array_append_val(points, point);
        }
    return points;
}

double region_longest(const Volume *region)
{
    g_autoptr(GArray) points = surface_points(region);
    double squared = 0;
    for (guint i = 0; i < points->len; i++)
        for (guint j = 0; j < i; j++) {
            Vec3 span = vec3_sub(g_array_index(points, Vec3, j), g_array_index(points, Vec3, i));
            squared = MAX(squared, vec3_dot(span, span));
        }
    return sqrt(squared);
}

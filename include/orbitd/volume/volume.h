/* Values on a regular grid in patient space. */
#pragma once

#include "orbitd/volume/vec3.h"

#include <glib.h>
#include <stdbool.h>

/* The steps may be mirrored or sheared. */
typedef struct {
    int size[3];
    Vec3 origin;  /* centre of the first voxel */
    Vec3 step[3]; /* from one voxel to the next along each axis */
} Grid;

typedef struct {
    Grid grid;
    float *voxels; /* axis 0 runs fastest */
} Volume;

typedef struct {
    int first[3], size[3];
} VoxelBox;

Grid grid_centred(Vec3 centre, const Vec3 step[3], const int size[3]);
size_t grid_count(const Grid *grid);
double grid_voxel_mm3(const Grid *grid);
Vec3 grid_point(const Grid *grid, double i, double j, double k);

/* The centre of the voxel at an offset into Volume.voxels. */
Vec3 grid_point_at(const Grid *grid, size_t offset);

/* The inverse of grid_point(). */
Vec3 grid_index(const Grid *grid, Vec3 point);

/* How far the index moves when the point moves by `shift`. */
Vec3 grid_shift(const Grid *grid, Vec3 shift);

static inline size_t grid_offset(const Grid *grid, int i, int j, int k)
{
    return ((size_t)k * grid->size[1] + j) * grid->size[0] + i;
}

/* Filled with zeros. */
Volume *volume_new(const Grid *grid);
Volume *volume_copy(const Volume *volume);
Volume *volume_crop(const Volume *volume, VoxelBox box);

/* Each voxel is the mean of eight. An odd last layer is left out. */
Volume *volume_halved(const Volume *volume);
void volume_free(Volume *volume);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Volume, volume_free)

/* Trilinear interpolation at a continuous index, or `outside` beyond the outermost centres. */
float volume_at(const Volume *volume, Vec3 index, float outside);

/* The same at a point of the patient, with NAN beyond. */
float volume_at_point(const Volume *volume, Vec3 point);

/* The mean of nine such, in a square that lies across a unit direction, with its rows `apart_mm`
 * from each other towards `up`. */
double volume_mean_across(const Volume *volume, Vec3 point, Vec3 way, Vec3 up, double apart_mm);

/* Adds the values at `count` indices, `step` apart, to as many sums. It is many times faster. */
void volume_add_along(const Volume *volume, Vec3 index, Vec3 step, int count, float outside,
                      float *sums);

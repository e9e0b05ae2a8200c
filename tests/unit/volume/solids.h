/* Scans and regions of known content. */
#pragma once

#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

#include <stdatomic.h>

enum {
    MOST_SLICES = 160
};

typedef double (*Field)(Vec3 point);

typedef struct {
    Scan scan;
    ScanSlice slices[MOST_SLICES];
    atomic_int reads[MOST_SLICES];
    Field field;
    int damaged_slice;
} FakeScan;

static inline Vec3 random_direction(GRand *chance)
{
    double z = g_rand_double_range(chance, -1, 1), angle = g_rand_double_range(chance, 0, 2 * G_PI);
    return (Vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

static inline void random_axes(GRand *chance, Vec3 axes[3])
{
    axes[0] = random_direction(chance);
    axes[1] = vec3_unit(vec3_cross(axes[0], random_direction(chance)));
    axes[2] = vec3_cross(axes[0], axes[1]);
}

static inline bool fake_read(void *source, int slice, Rows rows, float *pixels, GError **error)
{
    FakeScan *fake = source;
    fake->reads[slice]++;
    if (slice == fake->damaged_slice)
        return error_set(error, ERROR_MALFORMED, "damaged");
    for (int row = rows.first; row < rows.first + rows.count; row++)
        for (int column = 0; column < fake->scan.columns; column++)
            *pixels++ = (float)fake->field(scan_point(&fake->scan, column, row, slice));
    return true;
}

/* A cube of `side` mm around the origin. `shear` is the drift along the columns for each mm. */
static inline FakeScan *fake_scan(Field field, const Vec3 axes[3], double side, double pixel,
                                  double step, double shear)
{
    FakeScan *fake = g_new0(FakeScan, 1);
    int pixels = (int)(side / pixel), count = (int)(side / step) + 1;
    g_assert(count <= MOST_SLICES);
    fake->field = field;
    fake->damaged_slice = -1;
    fake->scan = (Scan){.columns = pixels,
                        .rows = pixels,
                        .column_step = vec3_scale(axes[0], pixel),
                        .row_step = vec3_scale(axes[1], pixel),
                        .normal = axes[2],
                        .count = count,
                        .slices = fake->slices,
                        .read = fake_read,
                        .source = fake};
    Vec3 corner = vec3_scale(vec3_add(axes[0], axes[1]), -(pixels - 1) * pixel / 2);
    for (int i = 0; i < count; i++)
        fake->slices[i] =
            (ScanSlice){vec3_step(corner, vec3_step(axes[2], axes[1], shear), i * step - side / 2),
                        step, false};
    return fake;
}

static inline FakeScan *axial_scan(Field field, double side, double pixel, double step)
{
    return fake_scan(field, (Vec3[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, side, pixel, step, 0);
}

static inline Grid cube_grid(double spacing, int side)
{
    const Vec3 steps[3] = {{spacing, 0, 0}, {0, spacing, 0}, {0, 0, spacing}};
    return grid_centred((Vec3){0}, steps, (int[]){side, side, side});
}

/* Adds an ellipsoid with a soft edge to a region, or with `sign` -1 takes it away. */
static inline void paint(Volume *region, Vec3 centre, const Vec3 axes[3], Vec3 radii, int sign)
{
    for (size_t i = 0; i < grid_count(&region->grid); i++) {
        Vec3 p = vec3_sub(grid_point_at(&region->grid, i), centre);
        Vec3 unit = {vec3_dot(p, axes[0]) / radii.x, vec3_dot(p, axes[1]) / radii.y,
                     vec3_dot(p, axes[2]) / radii.z};
        double share = 0.5 - (vec3_length(unit) - 1) * radii.x / 2;
        float inside = (float)CLAMP(share, 0, 1);
        region->voxels[i] =
            sign > 0 ? fmaxf(region->voxels[i], inside) : fminf(region->voxels[i], 1 - inside);
    }
}

static inline void paint_ball(Volume *region, Vec3 centre, double radius, int sign)
{
    paint(region, centre, (Vec3[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, (Vec3){radius, radius, radius},
          sign);
}

static inline Volume *ball_region(Vec3 centre, double radius)
{
    Grid grid = cube_grid(0.75, 56);
    Volume *region = volume_new(&grid);
    paint_ball(region, centre, radius, 1);
    return region;
}

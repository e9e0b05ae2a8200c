#include "opacities.h"

#include "interior.h"
#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

/* The wall is as dense as a lens. */
static const Margin WALL = {1.7, 0.6};

#define BLUR_MM 0.75
#define LEAST_HU 27.0
#define NOISE_MULTIPLE 3.5
#define SMALLEST_ML 0.03

/* Further from the vitreous lie calcium and air, whose blur would pass for an opacity. */
#define MOST_HU 170.0

/* What is as thick as this share of its breadth has no axis to tilt. A lens reads 0.45 to 0.65. */
#define ROUND 0.9

static void blur_along(Volume *volume, int axis)
{
    const Grid *grid = &volume->grid;
    const size_t stride = grid_offset(grid, axis == 0, axis == 1, axis == 2);
    const double variance = pow(BLUR_MM / vec3_length(grid->step[axis]), 2);
    const int passes = (int)ceil(variance / 0.6);
    const float share = (float)(variance / passes / 2);
    for (int pass = 0; pass < passes; pass++) {
        g_autoptr(Volume) before = volume_copy(volume);
        const float *from = before->voxels;
        for (size_t i = stride, count = grid_count(grid); i + stride < count; i++)
            volume->voxels[i] += share * (from[i - stride] + from[i + stride] - 2 * from[i]);
    }
}

/* The blurred image, into which nothing outside the core has leaked, and NAN there. */
static Volume *blurred_core(const Volume *image, const Volume *core, double gain)
{
    Volume *sums = volume_new(&image->grid);
    g_autoptr(Volume) weights = volume_new(&image->grid);
    const size_t count = grid_count(&image->grid);
    for (size_t i = 0; i < count; i++)
        sums->voxels[i] = core->voxels[i] > REGION_LEVEL ? image->voxels[i] * (float)gain : NAN;
    const double median = statistics_quantile(sums->voxels, count, 0.5);
    for (size_t i = 0; i < count; i++) {
        const bool counts = fabs(sums->voxels[i] - median) < MOST_HU;
        weights->voxels[i] = counts ? 1 : 0;
        sums->voxels[i] = counts ? sums->voxels[i] : 0;
    }
    for (int axis = 0; axis < 3; axis++)
        blur_along(sums, axis), blur_along(weights, axis);
    for (size_t i = 0; i < count; i++)
        sums->voxels[i] = core->voxels[i] > REGION_LEVEL && weights->voxels[i] > 0.2F
                              ? sums->voxels[i] / weights->voxels[i]
                              : NAN;
    return sums;
}

static double degrees_of(double cosine)
{
    return acos(CLAMP(cosine, -1, 1)) * 180 / G_PI;
}

/* Its place and shape are those of what exceeds half its peak, to which it cuts the region. */
static Opacity describe(Volume *region, const Volume *image, double vitreous, const Interior *globe,
                        const Pose *pose)
{
    Opacity opacity = {.ml = region_counted_ml(region)};
    const size_t count = grid_count(&region->grid);
    for (size_t i = 0; i < count; i++)
        if (region->voxels[i] > REGION_LEVEL)
            opacity.peak_hu = fmax(opacity.peak_hu, image->voxels[i] - vitreous);
    for (size_t i = 0; i < count; i++)
        region->voxels[i] *= image->voxels[i] - vitreous > opacity.peak_hu / 2 ? 1 : 0;
    opacity.centre = region_centre(region);
    const EllipsoidFit shape = ellipsoid_fit(region);
    const Vec3 way = vec3_sub(opacity.centre, globe->centre);
    const Vec3 outward = vec3_length(way) > 0 ? vec3_unit(way) : pose->back;
    opacity.width_mm = 2 * shape.radii[2];
    if (shape.radii[0] < ROUND * shape.radii[1])
        opacity.tilt_deg = degrees_of(fabs(vec3_dot(shape.shortest, outward)));
    opacity.depth = 1 - vec3_length(way) / region_reach(globe->region, globe->centre, outward);
    opacity.aside_deg = degrees_of(-vec3_dot(outward, pose->back));
    return opacity;
}

Opacities opacities_find(const Scan *scan, const Pose *pose, const Drawing *globe, double gain,
                         double unsure_mm)
{
    const VoxelBox box = region_box(globe->region, 1);
    g_autoptr(Volume) region = volume_crop(globe->region, box);
    g_autoptr(Volume) sharp = volume_crop(globe->image, box);
    const Interior interior = interior_of(scan, region);
    g_autoptr(Volume) core = interior_core(&interior, (Margin){WALL.mm + unsure_mm, WALL.slices});
    g_autoptr(Volume) image = blurred_core(sharp, core, gain);

    /* From the lowest values, which are the vitreous's even if blood fills half the globe. */
    const size_t count = grid_count(&image->grid);
    const double low = statistics_quantile(image->voxels, count, 0.067);
    const double high = statistics_quantile(image->voxels, count, 0.309);
    const double noise = high - low, vitreous = high + noise / 2;
    const double least = fmax(LEAST_HU, NOISE_MULTIPLE * noise);
    Opacities opacities = {.clear = NOISE_MULTIPLE * noise < 0.6 * OPACITIES_LENS_HU};
    for (size_t i = 0; i < count; i++)
        core->voxels[i] = image->voxels[i] - vitreous > least ? 1 : 0;
    while (opacities.count < MOST_OPACITIES) {
        g_autoptr(Volume) part = region_take_largest(core);
        if (region_counted_ml(part) < SMALLEST_ML)
            break;
        opacities.found[opacities.count++] = describe(part, image, vitreous, &interior, pose);
    }
    return opacities;
}

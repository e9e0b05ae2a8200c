#include "contents.h"

#include "interior.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

/* Limits on the mean of a voxel's neighbourhood. A lens or silicone oil stays below 200 HU. */
#define GAS_HU (-130.0)
#define DENSE_HU 320.0
#define NOISE_MULTIPLE 7.0
#define MOST_NOISE_HU 40.0
#define MEAN_STEP_MM 0.6

/* No bone near a globe reaches this, so it counts right up to the wall. */
#define METAL_HU 2000.0F

/* Air under the lids, calcified plaques and the blur of bone reach this far into the outline. */
#define WALL_MM 1.8
#define METAL_WALL_MM 0.5

/* Of each voxel of the region, and NAN elsewhere. Within the slice only: thick slices have blurred
 * the other direction enough. */
static float *local_means(const Volume *image, const Interior *interior)
{
    const Vec3 across = grid_shift(&image->grid, vec3_scale(interior->axes[0], MEAN_STEP_MM));
    const Vec3 down = grid_shift(&image->grid, vec3_scale(interior->axes[1], MEAN_STEP_MM));
    size_t count = grid_count(&image->grid);
    float *means = g_new0(float, count);
    for (Span span = {0}; region_next_span(interior->region, &span);) {
        const Vec3 start = {span.at[0], span.at[1], span.at[2]};
        for (int y = -1; y <= 1; y++)
            for (int x = -1; x <= 1; x++)
                volume_add_along(image, vec3_step(vec3_step(start, across, x), down, y),
                                 (Vec3){1, 0, 0}, span.count, NAN, means + span.offset);
    }
    for (size_t i = 0; i < count; i++)
        means[i] = interior->region->voxels[i] > REGION_LEVEL ? means[i] / 9 : NAN;
    return means;
}

static double noise_of(const float *values, size_t count)
{
    double spread =
        statistics_quantile(values, count, 0.75) - statistics_quantile(values, count, 0.25);
    return fmin(spread / 1.35, MOST_NOISE_HU);
}

Contents contents_inspect(const Scan *scan, const Volume *image, const Volume *region,
                          double unsure_mm)
{
    const Interior interior = interior_of(scan, region);
    size_t count = grid_count(&image->grid);
    g_autofree float *means = local_means(image, &interior);
    double noise = NOISE_MULTIPLE * noise_of(means, count);
    const double gas_below = fmin(GAS_HU, -noise), dense_above = fmax(DENSE_HU, noise);
    Contents contents = {0};
    for (size_t i = 0; i < count; i++) {
        bool gas = means[i] < gas_below;
        bool dense = means[i] > dense_above;
        if (!gas && !dense)
            continue;
        Vec3 point = grid_point_at(&image->grid, i);
        if (interior_holds(&interior, point, (Margin){WALL_MM + unsure_mm, 1}) ||
            (image->voxels[i] > METAL_HU &&
             interior_holds(&interior, point, (Margin){METAL_WALL_MM, 0})))
            spot_offer(gas ? &contents.gas : &contents.dense, point, means[i]);
    }
    return contents;
}

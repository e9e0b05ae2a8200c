#include "lumps.h"

#include "orbitd/volume/region.h"

#define LEAST_CERTAINTY 0.6 /* the mean probability within it, holes apart */

/* Of the region's values that exceed `least`, which no NAN does. */
static double mean_above(const Volume *values, const Volume *region, float least)
{
    double sum = 0, voxels = 0;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        if (region->voxels[i] > REGION_LEVEL && values->voxels[i] > least)
            sum += values->voxels[i], voxels++;
    return voxels > 0 ? sum / voxels : NAN;
}

static int by_falling_volume(const void *a, const void *b)
{
    double first = region_ml(*(Volume *const *)a), second = region_ml(*(Volume *const *)b);
    return (first < second) - (first > second);
}

GPtrArray *lumps_split(const Volume *map, double smallest_ml)
{
    GPtrArray *lumps = g_ptr_array_new_with_free_func((GDestroyNotify)volume_free);
    g_autoptr(Volume) rest = region_median(map);
    for (;;) {
        g_autoptr(Volume) part = region_take_largest(rest);
        if (region_counted_ml(part) < smallest_ml)
            break;
        if (mean_above(map, part, REGION_LEVEL) >= LEAST_CERTAINTY)
            g_ptr_array_add(lumps, g_steal_pointer(&part));
    }
    /* They came in the order of their size before their holes were filled. */
    g_ptr_array_sort(lumps, by_falling_volume);
    return lumps;
}

Volume *lumps_core(const Volume *region, Vec3 margin)
{
    Volume *core = region_eroded(region);
    for (size_t i = 0, count = grid_count(&core->grid); i < count; i++) {
        if (core->voxels[i] <= REGION_LEVEL)
            continue;
        Vec3 point = grid_point_at(&core->grid, i);
        if (!region_contains(region, vec3_add(point, margin)) ||
            !region_contains(region, vec3_sub(point, margin)))
            core->voxels[i] = 0;
    }
    return core;
}

double lumps_mean(const Volume *region, const Volume *image, Vec3 slice)
{
    for (int quarters = 4; quarters >= 0; quarters--) {
        g_autoptr(Volume) core = lumps_core(region, vec3_scale(slice, quarters / 4.0));
        double mean = mean_above(image, core, -INFINITY);
        if (!isnan(mean))
            return mean;
    }
    return mean_above(image, region, -INFINITY);
}

bool lumps_is_seen(const Volume *region, const Volume *image)
{
    return !isnan(mean_above(image, region, -INFINITY));
}

#include "lumps.h"

#include "orbitd/volume/region.h"

#define SMALLEST_ML 0.2
#define LEAST_CERTAINTY 0.8 /* the mean probability within it */

static double mean_where(const Volume *values, const Volume *region)
{
    double sum = 0, voxels = 0;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        if (region->voxels[i] > REGION_LEVEL && !isnan(values->voxels[i]))
            sum += values->voxels[i], voxels++;
    return voxels > 0 ? sum / voxels : NAN;
}

GPtrArray *lumps_split(const Volume *map)
{
    GPtrArray *lumps = g_ptr_array_new_with_free_func((GDestroyNotify)volume_free);
    g_autoptr(Volume) rest = region_median(map);
    for (;;) {
        g_autoptr(Volume) part = region_take_largest(rest);
        if (region_counted_ml(part) < SMALLEST_ML)
            return lumps;
        if (mean_where(map, part) >= LEAST_CERTAINTY)
            g_ptr_array_add(lumps, g_steal_pointer(&part));
    }
}

double lumps_mean(const Volume *region, const Volume *image)
{
    g_autoptr(Volume) core = region_eroded(region);
    double mean = mean_where(image, core);
    return isnan(mean) ? mean_where(image, region) : mean;
}

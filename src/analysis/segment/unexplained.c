#include "unexplained.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

/* A doubt of the model, as over blood in a sinus or a plump gland, seldom has such a core. */
#define SURE 0.8F
#define LEAST_CORE_ML 0.1
/* Thicker slices smear a muscle or the roof into a slab, so the core must grow with them. */
#define THIN_MM 3.0

/* What the logit of a voxel gains if it is like the core, and loses if it is unlike. */
#define WEIGHT_OF_IMAGE 2.0
#define HOPELESS 0.01F /* no likeness lifts it near the surface */

/* Values count as alike within about this much, beyond the core's own spread. */
#define ALIKE_HU 30.0
#define ALIKE_MR 0.2 /* of the bright tissue */

#define CALCIUM_HU 200.0F /* unlike any core, and yet no sign that a mass has ended */

void unexplained_discount(Volume *map, const Volume *part)
{
    for (size_t i = 0, count = grid_count(&map->grid); i < count; i++)
        map->voxels[i] *= 1 - part->voxels[i];
}

/* What the model guesses beyond the edge of the scan is none. */
static Volume *cores_of(const Volume *map, const Surroundings *around)
{
    Volume *cores = volume_new(&map->grid);
    for (size_t i = 0, count = grid_count(&map->grid); i < count; i++)
        cores->voxels[i] =
            (float)((map->voxels[i] > SURE) & !isnan(around->image->voxels[i]) &
                    (MAX(around->orbit->voxels[i], around->globe->voxels[i]) > REGION_LEVEL));
    return cores;
}

static double alike_within(const Surroundings *around)
{
    const Volume *image = around->image;
    return around->modality == MODALITY_CT
               ? ALIKE_HU
               : ALIKE_MR * statistics_bright(image->voxels, grid_count(&image->grid));
}

static Volume *grown(const Volume *core, const Volume *map, const Surroundings *around)
{
    const Volume *image = around->image;
    g_autoptr(GArray) within = region_values(core, image);
    const float *values = &g_array_index(within, float, 0);
    const double level = statistics_quantile(values, within->len, 0.5);
    const double width = hypot(statistics_quantile(values, within->len, 0.75) -
                                   statistics_quantile(values, within->len, 0.25),
                               alike_within(around));
    g_autoptr(Volume) lump = volume_new(&map->grid);
    for (size_t i = 0, count = grid_count(&map->grid); i < count; i++) {
        const double chance = map->voxels[i];
        if (chance < HOPELESS)
            continue;
        const double apart = (image->voxels[i] - level) / width;
        const double likeness = exp(-apart * apart / 2);
        const bool tells =
            !isnan(likeness) && !(around->modality == MODALITY_CT && image->voxels[i] > CALCIUM_HU);
        const double factor = tells ? exp(WEIGHT_OF_IMAGE * (2 * likeness - 1)) : 1;
        lump->voxels[i] = (float)(chance * factor / (chance * factor + 1 - chance));
    }
    Volume *smooth = region_median(lump); /* what hangs on by a thread falls off */
    region_keep_touching(smooth, core);
    return smooth;
}

void unexplained_outline(Volume *map, const Surroundings *surroundings)
{
    g_autoptr(Volume) cores = cores_of(map, surroundings);
    g_autoptr(Volume) masses = volume_new(&map->grid);
    const size_t count = grid_count(&map->grid);
    const double least_ml = LEAST_CORE_ML * fmax(surroundings->slices_mm / THIN_MM, 1);
    while (region_counted_ml(cores) >= least_ml) {
        g_autoptr(Volume) core = region_take_largest(cores);
        if (region_counted_ml(core) < least_ml)
            break;
        g_autoptr(Volume) lump = grown(core, map, surroundings);
        for (size_t i = 0; i < count; i++)
            masses->voxels[i] = MAX(masses->voxels[i], lump->voxels[i]);
    }
    memcpy(map->voxels, masses->voxels, count * sizeof *map->voxels);
}

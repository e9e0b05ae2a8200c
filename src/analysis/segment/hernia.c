#include "hernia.h"

#include "orbitd/volume/region.h"

#define FAT_HU (-80.0F)
#define DENSEST_FAT_HU (-30.0F) /* the thinnest wall, or a lining, reads more */
#define LIGHTEST_FAT_HU (-140.0F)
#define MOSTLY_FAT_HU (-250.0F)
#define AIR_BELOW_HU (-600.0F)
#define AIR_WITHIN_MM 3.0
#define FURTHEST_MM 4.0

/* Further forward of the orbit's centre, the air may be that before the lids. */
#define BEFORE_CENTRE_MM 10.0

typedef struct {
    int at[3];
    int steps; /* from the network's outline */
} Seed;

static float fat_share(float hu)
{
    return MIN((hu - SCAN_AIR_HU) / (FAT_HU - SCAN_AIR_HU), 1);
}

/* The voxel lies at least `reach` inside the grid. */
static bool is_near_air(const Volume *image, const int at[3], int reach)
{
    for (int k = at[2] - reach; k <= at[2] + reach; k++)
        for (int j = at[1] - reach; j <= at[1] + reach; j++)
            for (int i = at[0] - reach; i <= at[0] + reach; i++)
                if (image->voxels[grid_offset(&image->grid, i, j, k)] < AIR_BELOW_HU)
                    return true;
    return false;
}

static bool is_fat(float hu)
{
    return hu > LIGHTEST_FAT_HU && hu < DENSEST_FAT_HU;
}

/* Whether fat goes on beyond the outline, from a voxel within it. A sound wall that is too thin to
 * be seen also reads as fat, but only in passing from tissue to air. */
static bool spills(const Volume *image, const Volume *orbit, const int at[3])
{
    const Grid *grid = &image->grid;
    const size_t offset = grid_offset(grid, at[0], at[1], at[2]);
    const float *hu = image->voxels + offset, *drawn = orbit->voxels + offset;
    const ptrdiff_t strides[] = {1, grid->size[0], (ptrdiff_t)grid->size[0] * grid->size[1]};
    for (int face = 0; *drawn > REGION_LEVEL && is_fat(*hu) && face < 6; face++) {
        const int way = face % 2 * 2 - 1, beyond = at[face / 2] + 2 * way;
        const ptrdiff_t step = way * strides[face / 2];
        if (beyond >= 0 && beyond < grid->size[face / 2] && drawn[step] <= REGION_LEVEL &&
            is_fat(hu[step]) && is_fat(hu[2 * step]))
            return true;
    }
    return false;
}

static GArray *spills_of(const Volume *image, const Volume *orbit)
{
    GArray *seeds = g_array_new(FALSE, FALSE, sizeof(Seed));
    for (Span span = {0}; region_next_span(orbit, &span);)
        for (int i = 0; i < span.count; i++) {
            const Seed seed = {{span.at[0] + i, span.at[1], span.at[2]}, 0};
            if (spills(image, orbit, seed.at))
                g_array_append_val(seeds, seed);
        }
    return seeds;
}

void hernia_include(const Volume *image, Volume *orbit)
{
    const Grid *grid = &image->grid;
    const double mm = vec3_length(grid->step[1]);
    const int reach = (int)ceil(AIR_WITHIN_MM / mm - 0.01);
    const double front = grid_index(grid, region_centre(orbit)).y - BEFORE_CENTRE_MM / mm;
    g_autoptr(GArray) seeds = spills_of(image, orbit);
    for (guint n = 0; n < seeds->len; n++)
        for (int face = 0; face < 6; face++) {
            Seed next = g_array_index(seeds, Seed, n);
            next.at[face / 2] += face % 2 * 2 - 1, next.steps++;
            bool allowed = next.at[1] >= front && next.steps * mm < FURTHEST_MM + 0.01;
            for (int axis = 0; axis < 3; axis++)
                allowed =
                    allowed && next.at[axis] >= reach && next.at[axis] < grid->size[axis] - reach;
            if (!allowed)
                continue;
            const size_t offset = grid_offset(grid, next.at[0], next.at[1], next.at[2]);
            const float hu = image->voxels[offset], before = orbit->voxels[offset];
            if (!(hu < DENSEST_FAT_HU) || fat_share(hu) <= before ||
                !is_near_air(image, next.at, reach))
                continue;
            orbit->voxels[offset] = fat_share(hu);
            if (before <= REGION_LEVEL && hu > MOSTLY_FAT_HU)
                g_array_append_val(seeds, next);
        }
}

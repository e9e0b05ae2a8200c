#include "hernia.h"

#include "orbitd/volume/region.h"

#define FAT_HU (-80.0F)
#define DENSEST_FAT_HU (-30.0F) /* the thinnest wall, or a lining, reads more */
#define LIGHTEST_FAT_HU (-140.0F)
#define AIR_BELOW_HU (-600.0F)
#define AIR_WITHIN_MM 3.0
#define FURTHEST_MM 4.0

/* A sound wall that is too thin to be seen also reads as fat, but only in passing from tissue to
 * air. So fat counts where it is this deep. */
#define FAT_DEPTH_MM 3.0

/* Further forward of the orbit's centre, the air may be that before the lids. */
#define BEFORE_CENTRE_MM 10.0

enum {
    FACES = 6
};

typedef struct {
    int at[3];
    int steps; /* from the network's outline */
} Seed;

/* Lengths are in voxels. */
typedef struct {
    const float *hu; /* on the orbit's grid */
    Volume *orbit;
    int air_within, furthest, fat_depth;
    double front;
} Search;

static float fat_share(float hu)
{
    return MIN((hu - SCAN_AIR_HU) / (FAT_HU - SCAN_AIR_HU), 1);
}

static bool is_fat(float hu)
{
    return hu > LIGHTEST_FAT_HU && hu < DENSEST_FAT_HU;
}

/* Also far enough inside the grid for all that is read around it. */
static bool is_searched(const Search *search, const int at[3])
{
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < search->furthest ||
            at[axis] >= search->orbit->grid.size[axis] - search->furthest)
            return false;
    return at[1] >= search->front;
}

static ptrdiff_t offset_of(const Search *search, const int at[3])
{
    return (ptrdiff_t)grid_offset(&search->orbit->grid, at[0], at[1], at[2]);
}

static ptrdiff_t stride_of(const Search *search, int face)
{
    const int *size = search->orbit->grid.size;
    const ptrdiff_t strides[] = {1, size[0], (ptrdiff_t)size[0] * size[1]};
    return (face % 2 * 2 - 1) * strides[face / 2];
}

static bool is_near_air(const Search *search, const int at[3])
{
    const int reach = search->air_within;
    for (int k = at[2] - reach; k <= at[2] + reach; k++)
        for (int j = at[1] - reach; j <= at[1] + reach; j++)
            for (int i = at[0] - reach; i <= at[0] + reach; i++)
                if (search->hu[grid_offset(&search->orbit->grid, i, j, k)] < AIR_BELOW_HU)
                    return true;
    return false;
}

static bool is_deep_fat(const Search *search, ptrdiff_t from, ptrdiff_t stride)
{
    for (int n = 0; n < search->fat_depth; n++)
        if (!is_fat(search->hu[from + n * stride]))
            return false;
    return true;
}

/* The voxels of the outline that could be fat, or its edge. */
static GArray *soft_voxels(const Search *search)
{
    GArray *seeds = g_array_new(FALSE, FALSE, sizeof(Seed));
    for (Span span = {0}; region_next_span(search->orbit, &span);)
        for (int i = 0; i < span.count; i++) {
            const Seed seed = {{span.at[0] + i, span.at[1], span.at[2]}, 0};
            if (search->orbit->voxels[span.offset + i] > REGION_LEVEL &&
                search->hu[span.offset + i] < DENSEST_FAT_HU && is_searched(search, seed.at))
                g_array_append_val(seeds, seed);
        }
    return seeds;
}

/* Whether fat goes on beyond the outline, from a voxel within it. */
static bool spills(const Search *search, ptrdiff_t offset)
{
    for (int face = 0; face < FACES; face++) {
        const ptrdiff_t stride = stride_of(search, face);
        if (search->orbit->voxels[offset + stride] <= REGION_LEVEL &&
            is_fat(search->hu[offset - stride]) && is_deep_fat(search, offset, stride))
            return true;
    }
    return false;
}

static void follow_fat(const Search *search)
{
    g_autoptr(GArray) soft = soft_voxels(search);
    g_autoptr(GArray) seeds = g_array_new(FALSE, FALSE, sizeof(Seed));
    for (guint n = 0; n < soft->len; n++)
        if (spills(search, offset_of(search, g_array_index(soft, Seed, n).at)))
            g_array_append_val(seeds, g_array_index(soft, Seed, n));
    for (guint n = 0; n < seeds->len; n++)
        for (int face = 0; face < FACES; face++) {
            Seed next = g_array_index(seeds, Seed, n);
            next.at[face / 2] += face % 2 * 2 - 1, next.steps++;
            const ptrdiff_t offset = offset_of(search, next.at);
            if (next.steps <= search->furthest && is_searched(search, next.at) &&
                search->orbit->voxels[offset] <= REGION_LEVEL && is_fat(search->hu[offset]) &&
                is_near_air(search, next.at)) {
                search->orbit->voxels[offset] = fat_share(search->hu[offset]);
                g_array_append_val(seeds, next);
            }
        }
}

/* In how many steps the values fall to air. 0 if they rise first, as at a wall or a lining. */
static int steps_to_air(const Search *search, ptrdiff_t from, ptrdiff_t stride)
{
    for (int n = 1; n <= search->furthest; n++) {
        const float hu = search->hu[from + n * stride];
        if (hu < AIR_BELOW_HU)
            return n;
        if (!(hu < MIN(search->hu[from + (n - 1) * stride], LIGHTEST_FAT_HU)))
            break;
    }
    return 0;
}

/* Bare fat ends half way down its blurred edge, which thick slices make several mm wide. */
static void take_in_edge(const Search *search)
{
    g_autoptr(GArray) soft = soft_voxels(search);
    for (guint n = 0; n < soft->len; n++)
        for (int face = 0; face < FACES; face++) {
            const ptrdiff_t from = offset_of(search, g_array_index(soft, Seed, n).at);
            const ptrdiff_t stride = stride_of(search, face);
            const int steps = steps_to_air(search, from, stride);
            if (steps == 0 || !is_deep_fat(search, from, -stride))
                continue;
            for (ptrdiff_t at = from; at != from + (steps + 1) * stride; at += stride)
                search->orbit->voxels[at] =
                    MAX(search->orbit->voxels[at], fat_share(search->hu[at]));
        }
}

void hernia_include(const Volume *image, Volume *orbit)
{
    const Grid *grid = &image->grid;
    const double mm = vec3_length(grid->step[1]);
    const Search search = {
        .hu = image->voxels,
        .orbit = orbit,
        .air_within = (int)lround(AIR_WITHIN_MM / mm),
        .furthest = MAX((int)lround(FURTHEST_MM / mm), 1),
        .fat_depth = (int)lround(FAT_DEPTH_MM / mm),
        .front = grid_index(grid, region_centre(orbit)).y - BEFORE_CENTRE_MM / mm,
    };
    follow_fat(&search);
    take_in_edge(&search);
}

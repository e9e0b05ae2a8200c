#include "intrusions.h"

#include "interior.h"
#include "limit.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

/* Fat stays above the first, and a vein in an angiogram below the second. */
#define GAS_HU (-330.0)
#define DENSE_HU 420.0
#define SURE_GAS_HU (-750.0)
#define TISSUE_HU 100.0
#define NOISE_MULTIPLE 6.0

/* Calcium and a buckle stay below the first, and bone below the second. */
#define OVER_CALCIUM_HU 1200.0
#define METAL_HU 2500.0

/* Bone and the air of the sinuses blur this far into the outline. */
static const Margin WALL = {1.5, 0.8};

/* Around the globe lie plaques, drusen and solid buckles; and further out, sponges and the air
 * under the lids, but neither behind so many mm from its centre. */
static const Margin ON_GLOBE = {2.5, 0.5}, BY_GLOBE = {4.5, 0.5}, GLOBE_WALL = {0.7, 0.5};
#define BEHIND_BUCKLE_MM 8.0

/* The trochlea lies this far above the globe's centre and towards the nose, or further. */
#define TROCHLEA_MM 6.0

#define ALIKE 0.7 /* of a peak; a gap of a millimetre from the wall dips below it */

#define ENDED 0.3 /* of a peak */

enum {
    WAYS = 27,
    MOST_STEPS = 7,
    FREE_BODY = 13, /* of 26; healthy bone reaches 12 */
    FREE_METAL = 9  /* and 4 where it is denser than calcium */
};

typedef struct {
    Interior globe; /* its region is NULL if there is none */
    Vec3 back, up, nasal;
    const GPtrArray *tumours;
} Landmarks;

static bool is_near_globe(const Landmarks *marks, Vec3 point, Margin margin)
{
    return marks->globe.region != NULL && interior_is_near(&marks->globe, point, margin);
}

static double offset(const Landmarks *marks, Vec3 point, Vec3 way)
{
    return vec3_dot(vec3_sub(point, marks->globe.centre), way);
}

static bool may_hold_air(const Landmarks *marks, Vec3 point)
{
    const double behind = offset(marks, point, marks->back);
    return behind > BEHIND_BUCKLE_MM
               ? is_near_globe(marks, point, GLOBE_WALL)
               : behind < 0 || marks->globe.region == NULL || is_near_globe(marks, point, BY_GLOBE);
}

static bool may_hold_calcium(const Landmarks *marks, Vec3 point)
{
    EACH (const Volume, tumour, marks->tumours)
        if (region_contains(tumour, point))
            return true;
    return (offset(marks, point, marks->up) > TROCHLEA_MM &&
            offset(marks, point, marks->nasal) > TROCHLEA_MM &&
            offset(marks, point, marks->back) < BEHIND_BUCKLE_MM) ||
           is_near_globe(marks, point, ON_GLOBE);
}

/* Past the end of the grid it gives an offset that is too large. */
static size_t neighbour(const Grid *grid, size_t at, int way)
{
    return at + grid_offset(grid, way % 3, way / 3 % 3, way / 9) - grid_offset(grid, 1, 1, 1);
}

static bool is_in_orbit(const Drawing *orbit, size_t at)
{
    return at < grid_count(&orbit->region->grid) && orbit->region->voxels[at] > REGION_LEVEL;
}

/* Whether what is much like this voxel, and joined to it, runs on out of the orbit. */
static bool joins_wall(const Drawing *orbit, size_t start)
{
    const Grid *grid = &orbit->image->grid;
    const float *hu = orbit->image->voxels;
    g_autofree bool *seen = g_new0(bool, grid_count(grid));
    g_autoptr(GArray) queue = g_array_new(FALSE, FALSE, sizeof(size_t));
    g_array_append_val(queue, start);
    for (guint next = 0; next < queue->len; next++)
        for (int way = 0; way < WAYS; way++) {
            size_t at = neighbour(grid, g_array_index(queue, size_t, next), way);
            if (at >= grid_count(grid) || seen[at] || !(hu[at] / hu[start] > ALIKE))
                continue;
            if (!is_in_orbit(orbit, at))
                return true;
            seen[at] = true;
            g_array_append_val(queue, at);
        }
    return false;
}

/* The steps to where a dense body ends, or 0 unless the orbit lies there or a step further. The way
 * may lead through what is not orbit, since a model takes part of a body for bone. */
static int steps_to_orbit(const Drawing *orbit, size_t start, int way)
{
    const Grid *grid = &orbit->image->grid;
    const float *hu = orbit->image->voxels;
    size_t at = neighbour(grid, start, way);
    for (int steps = 1; steps <= MOST_STEPS && at < grid_count(grid); steps++) {
        const size_t next = neighbour(grid, at, way);
        if (!(hu[at] >= ENDED * hu[start]))
            return is_in_orbit(orbit, at) || is_in_orbit(orbit, next) ? steps : 0;
        at = next;
    }
    return 0;
}

/* Bone that the outline has strayed into has the orbit on one side only. A body has it on both,
 * along many axes, even where it lies on the wall. The tip of a spur has too, but is thin. */
static bool lies_on_wall(const Drawing *orbit, size_t at)
{
    int freedom = 0;
    for (int way = 0; way < WAYS / 2; way++) {
        const int forth = steps_to_orbit(orbit, at, way),
                  back = steps_to_orbit(orbit, at, WAYS - 1 - way);
        freedom += MIN(MIN(forth, back), 2);
    }
    const bool over_calcium = orbit->image->voxels[at] > OVER_CALCIUM_HU;
    return freedom >= (over_calcium ? FREE_METAL : FREE_BODY) && joins_wall(orbit, at);
}

/* A spur of bone, or the blur of a sinus, is told from a small body by having no peak apart from
 * the wall. Neither is as extreme as metal or a pocket of gas. */
static bool is_own(const Drawing *orbit, size_t at)
{
    const Volume *image = orbit->image;
    const float hu = image->voxels[at];
    if (hu < SURE_GAS_HU || hu > OVER_CALCIUM_HU)
        return true;
    for (int way = 0; way < WAYS; way++) {
        const size_t other = neighbour(&image->grid, at, way);
        if (other >= grid_count(&image->grid) || image->voxels[other] / hu > 1)
            return false;
    }
    return hu < 0 || !joins_wall(orbit, at);
}

/* From the steps between neighbours, most of which lie in one tissue. */
static double noise_within(const Volume *region, const Volume *image)
{
    g_autoptr(GArray) steps = g_array_new(FALSE, FALSE, sizeof(float));
    for (Span span = {0}; region_next_span(region, &span);)
        for (size_t i = span.offset + 2; i < span.offset + span.count; i += 2)
            g_array_append_vals(steps, &(float){fabsf(image->voxels[i] - image->voxels[i - 1])}, 1);
    return statistics_quantile((const float *)(void *)steps->data, steps->len, 0.5);
}

Contents intrusions_find(const Scan *scan, const Pose *pose, Side side, const Drawing *orbit,
                         const Volume *globe, const GPtrArray *tumours, double unsure_mm)
{
    const Landmarks marks = {
        globe != NULL ? interior_of(scan, globe) : (Interior){.centre = pose->eye[side]},
        pose->back, pose->up, vec3_scale(pose->left, side == SIDE_RIGHT ? 1 : -1), tumours};
    const Interior interior = interior_of(scan, orbit->region);
    g_autoptr(Volume) core = interior_core(&interior, (Margin){WALL.mm + unsure_mm, WALL.slices});
    Contents found = {0};
    for (Span span = {0}; region_next_span(orbit->region, &span);)
        for (size_t i = span.offset; i < span.offset + span.count; i++) {
            const double hu = orbit->image->voxels[i];
            const Volume *within = hu > METAL_HU ? orbit->region : core;
            if (!(hu < fmin(found.gas.hu, -TISSUE_HU) || hu > fmax(found.dense.hu, TISSUE_HU)))
                continue;
            if (!(within->voxels[i] > REGION_LEVEL && is_own(orbit, i)) &&
                !(hu > DENSE_HU && is_in_orbit(orbit, i) && lies_on_wall(orbit, i)))
                continue;
            const Vec3 point = grid_point_at(&core->grid, i);
            if (hu < 0 && !may_hold_air(&marks, point))
                spot_offer(&found.gas, point, hu);
            if (hu > OVER_CALCIUM_HU ? globe == NULL || !region_contains(globe, point)
                                     : hu > 0 && !may_hold_calcium(&marks, point))
                spot_offer(&found.dense, point, hu);
        }
    const double reach = TISSUE_HU + NOISE_MULTIPLE * noise_within(core, orbit->image);
    found.gas.found =
        limit_reached("gas in the orbit, HU below 0", -found.gas.hu, fmax(-GAS_HU, reach));
    found.dense.found = limit_reached("foreign body, HU", found.dense.hu, fmax(DENSE_HU, reach));
    return found;
}

#include "bellies.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

/* From the globe's centre. Nearer lie the lids and the obliques, and further the apex. */
#define NEAREST_BEHIND_MM 13.0
#define FURTHEST_BEHIND_MM 24.0

#define STEP_MM 0.25
#define LEAST_RADIUS_MM 1.5

/* A thin outline lies against the wall, so centres are also tried further inward. */
#define SHIFT_MM 1.5

/* With less contrast than that, much of a swollen muscle has been outlined as fat. */
#define LEAST_OF_FELLOWS 0.5

enum {
    WAYS = 27,
    MOST_UNLIKE = 3, /* of those, for noise and for a nerve that is drawn into the belly */
    SHIFTS = 3,
    CENTRES_APART = 2,
    FAT_VOXELS_APART = 5
};

typedef struct {
    const Drawing *orbit;
    const GPtrArray *others; /* of Volume: the regions that are no muscle */
    double muscle, contrast; /* its value, and how far from that the fat's is */
    Vec3 ways[WAYS];
} Tissue;

static double median_at(const Volume *image, const GArray *points, guint apart)
{
    const guint count = points->len / apart;
    g_autofree float *values = g_new(float, count);
    for (size_t i = 0; i < count; i++)
        values[i] = volume_at_point(image, g_array_index(points, Vec3, i * apart));
    return statistics_quantile(values, count, 0.5);
}

static bool is_like_muscle(const Tissue *tissue, Vec3 point)
{
    if (!(fabs(volume_at_point(tissue->orbit->image, point) - tissue->muscle) <
          tissue->contrast / 2) ||
        !region_contains(tissue->orbit->region, point))
        return false;
    EACH (const Volume, other, tissue->others)
        if (region_contains(other, point))
            return false;
    return true;
}

static bool holds_shell(const Tissue *tissue, Vec3 centre, double radius)
{
    int unlike = 0;
    for (int way = 0; way < WAYS && unlike <= MOST_UNLIKE; way++)
        unlike += !is_like_muscle(tissue, vec3_step(centre, tissue->ways[way], radius));
    return unlike <= MOST_UNLIKE;
}

static const Volume *surface_of(const Findings *findings, const char *structure, Side side)
{
    return findings_outline(findings, catalog_structure(structure), side)->surface;
}

static GPtrArray *other_regions(const Findings *findings, Side side)
{
    GPtrArray *regions = g_ptr_array_new_null_terminated(3, NULL, true);
    EACH (const Outline, outline, findings->outlines)
        if (outline->side == side && outline->surface != NULL &&
            (outline->structure == catalog_structure("optic_nerve") ||
             outline->structure == catalog_subject(OF_GLOBES) ||
             outline->structure == catalog_subject(OF_MASSES)))
            g_ptr_array_add(regions, outline->surface);
    return regions;
}

GArray *bellies_usual_place(const Findings *findings, const Outline *part, const Drawing *orbits)
{
    const Side other = SIDE_LEFT - part->side;
    const bool comparable = fmin(orbits[other].volume_ml, orbits[part->side].volume_ml) >
                            catalog_subject(OF_ORBITS)->smallest_ml;
    GArray *points =
        region_points(comparable ? surface_of(findings, part->structure->name, other) : NULL);
    if (points->len == 0)
        return points;
    const Vec3 from = region_centre(orbits[other].region),
               to = region_centre(orbits[part->side].region);
    const Vec3 middle = vec3_scale(vec3_add(from, to), 0.5), across = vec3_unit(vec3_sub(to, from));
    for (guint i = 0; i < points->len; i++)
        g_array_index(points, Vec3, i) =
            vec3_mirrored(g_array_index(points, Vec3, i), middle, across);
    return points;
}

/* Of the muscle's points from the fat of their side. NAN where either has no outline. */
static double contrast_of(const Findings *findings, const GArray *muscle, const Drawing *orbits,
                          Side side)
{
    g_autoptr(GArray) fat = region_points(surface_of(findings, "fat", side));
    if (fat->len == 0 || muscle->len == 0)
        return NAN;
    const Volume *image = orbits[side].image;
    return fabs(median_at(image, fat, FAT_VOXELS_APART) - median_at(image, muscle, 1));
}

Belly bellies_measure(const Findings *findings, const Outline *muscle, const Drawing *orbits)
{
    const Drawing *orbit = &orbits[muscle->side];
    const Side other = SIDE_LEFT - muscle->side;
    g_autoptr(GArray) points = region_points(muscle->surface);
    g_autoptr(GArray) usual = bellies_usual_place(findings, muscle, orbits);
    const GArray *tissue_points = points->len > 0 ? points : usual;
    const double contrast = contrast_of(findings, tissue_points, orbits, muscle->side);
    if (isnan(contrast) || surface_of(findings, "globe", muscle->side) == NULL)
        return (Belly){.mm = NAN};
    g_autoptr(GArray) fellow = region_points(surface_of(findings, muscle->structure->name, other));
    const double fellows = contrast_of(findings, fellow, orbits, other);
    const bool taken_for_fat = points->len > 0 && contrast < LEAST_OF_FELLOWS * fellows;
    g_autoptr(GPtrArray) others = other_regions(findings, muscle->side);
    Tissue tissue = {orbit, others, median_at(orbit->image, tissue_points, 1),
                     .contrast = taken_for_fat ? fellows : contrast};
    for (int way = 0; way < WAYS; way++) {
        const int x = way % 3 - 1, y = way / 3 % 3 - 1, z = way / 9 - 1;
        tissue.ways[way] = vec3_scale((Vec3){x, y, z}, 1 / fmax(sqrt(x * x + y * y + z * z), 1));
    }
    g_array_append_vals(points, usual->data, usual->len);
    const Pose *pose = &findings->pose;
    const Vec3 middle = region_centre(orbit->region);
    Belly belly = {.mm = 2 * LEAST_RADIUS_MM};
    for (guint i = 0; i < points->len; i += CENTRES_APART) {
        const Vec3 point = g_array_index(points, Vec3, i);
        const double behind = vec3_dot(vec3_sub(point, pose->eye[muscle->side]), pose->back);
        if (behind < NEAREST_BEHIND_MM || behind > FURTHEST_BEHIND_MM)
            continue;
        Vec3 inward = vec3_sub(middle, point);
        inward = vec3_unit(vec3_step(inward, pose->back, -vec3_dot(inward, pose->back)));
        for (int shift = 0; shift < SHIFTS; shift++) {
            const Vec3 centre = vec3_step(point, inward, shift * SHIFT_MM);
            while (holds_shell(&tissue, centre, belly.mm / 2 + STEP_MM) &&
                   holds_shell(&tissue, centre, belly.mm / 4))
                belly = (Belly){centre, belly.mm + 2 * STEP_MM};
        }
    }
    return belly;
}

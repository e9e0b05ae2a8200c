#include "bellies.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"

#define FURTHEST_BEHIND_MM 24.0 /* the globe's centre */
#define STEP_MM 0.25
#define LEAST_RADIUS_MM 1.5

/* Of a centre from the outline's voxels, since a thin outline may lie to one side of the belly. */
#define SHIFT_MM 1.5

enum {
    WAYS = 27,
    FAT_VOXELS_APART = 5
};

typedef struct {
    const Drawing *orbit;
    const Volume *globe, *nerve;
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

static bool holds_shell(const Tissue *tissue, Vec3 centre, double radius)
{
    for (int way = 0; way < WAYS; way++) {
        const Vec3 point = vec3_step(centre, tissue->ways[way], radius);
        if (!(fabs(volume_at_point(tissue->orbit->image, point) - tissue->muscle) <
              tissue->contrast / 2) ||
            !region_contains(tissue->orbit->region, point) ||
            region_contains(tissue->globe, point) || region_contains(tissue->nerve, point))
            return false;
    }
    return true;
}

static const Volume *surface_of(const Findings *findings, const char *structure, Side side)
{
    return findings_outline(findings, catalog_structure(structure), side)->surface;
}

double bellies_thickness(const Findings *findings, const Outline *muscle, const Drawing *orbit)
{
    const Volume *fat = surface_of(findings, "fat", muscle->side);
    Tissue tissue = {orbit, surface_of(findings, "globe", muscle->side),
                     .nerve = surface_of(findings, "optic_nerve", muscle->side)};
    if (muscle->surface == NULL || fat == NULL || tissue.globe == NULL || tissue.nerve == NULL)
        return NAN;
    g_autoptr(GArray) points = region_points(muscle->surface);
    g_autoptr(GArray) in_fat = region_points(fat);
    tissue.muscle = median_at(orbit->image, points, 1);
    tissue.contrast = fabs(median_at(orbit->image, in_fat, FAT_VOXELS_APART) - tissue.muscle);
    for (int way = 0; way < WAYS; way++) {
        const int x = way % 3 - 1, y = way / 3 % 3 - 1, z = way / 9 - 1;
        tissue.ways[way] = vec3_scale((Vec3){x, y, z}, 1 / fmax(sqrt(x * x + y * y + z * z), 1));
    }
    const Pose *pose = &findings->pose;
    const Vec3 middle = region_centre(orbit->region);
    double radius = LEAST_RADIUS_MM;
    for (guint i = 0; i < 2 * points->len; i++) {
        Vec3 centre = g_array_index(points, Vec3, i / 2);
        Vec3 inward = vec3_sub(middle, centre);
        inward = vec3_step(inward, pose->back, -vec3_dot(inward, pose->back));
        centre = vec3_step(centre, vec3_unit(inward), i % 2 * SHIFT_MM);
        if (!(vec3_dot(vec3_sub(centre, pose->eye[muscle->side]), pose->back) < FURTHEST_BEHIND_MM))
            continue;
        while (holds_shell(&tissue, centre, radius + STEP_MM) &&
               holds_shell(&tissue, centre, radius / 2))
            radius += STEP_MM;
    }
    return 2 * radius;
}

#include "bone.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"
#include "tissue.h"

#define THICKEST_SLICE_MM (3 + SCAN_ROUNDING_MM)
#define BONE_HU 250.0F
#define NO_BONE_HU 150.0F
#define AIR_HU (-300.0F)
#define STEP_MM 0.5
#define INWARDS_MM 3.0  /* from the wall, in which a mass counts as beside it */
#define OUTWARDS_MM 8.0 /* a wall that a mass has only bowed is still found */
#define LEAST_ERODED_MM2 60.0
#define LEAST_JUDGED_MM2 80.0
#define THICKENED_MM 3.0

/* What a ray from the middle of an orbit meets around its wall. */
typedef struct {
    float peak, least;
    double bone_mm;
} Crossing;

static Crossing cross(const Volume *image, Vec3 middle, Vec3 wall)
{
    const Vec3 way = vec3_unit(vec3_sub(wall, middle));
    Crossing crossing = {-INFINITY, INFINITY, 0};
    for (int step = 0; step * STEP_MM <= INWARDS_MM + OUTWARDS_MM; step++) {
        const float hu = volume_at_point(image, vec3_step(wall, way, step * STEP_MM - INWARDS_MM));
        crossing.peak = fmaxf(crossing.peak, hu);
        crossing.least = fminf(crossing.least, hu);
        crossing.bone_mm += hu > BONE_HU ? STEP_MM : 0;
    }
    return crossing;
}

/* The wall of a sinus may be too thin to read as bone. It is gone if the mass has crossed it. */
static bool is_eroded(bool crossed, Crossing own, Crossing other)
{
    return own.peak < NO_BONE_HU && own.least > AIR_HU &&
           (other.peak > 2 * BONE_HU ||
            (crossed && (other.peak > BONE_HU || other.least < AIR_HU)));
}

void bone_describe(const Setting *setting, const Body *body, const Volume *image,
                   const Volume *mirrored, Description *description)
{
    /* Thick slices show that a stout wall is gone, and nothing less. */
    const bool thin = setting->slices_mm <= THICKEST_SLICE_MM;
    g_auto(Body) healthy = body_of(setting->other.orbit);
    const Vec3 middle = setting_mirrored(setting, healthy.centre);
    g_autoptr(GArray) gains = g_array_new(FALSE, FALSE, sizeof(float));
    double eroded = 0;
    EACH_IN (Patch, patch, healthy.surface) {
        const Vec3 wall = setting_mirrored(setting, patch->point);
        const Vec3 way = vec3_unit(vec3_sub(wall, middle));
        const bool is_entrance = vec3_dot(way, setting->back) < -0.7;
        if (is_entrance || !(region_contains(body->region, wall) ||
                             region_contains(body->region, vec3_step(wall, way, -INWARDS_MM))))
            continue;
        const Crossing own = cross(image, middle, wall);
        const Crossing other = cross(mirrored, healthy.centre, patch->point);
        eroded += is_eroded(thin && region_contains(body->region, vec3_step(wall, way, INWARDS_MM)),
                            own, other);
        g_array_append_vals(gains, &(float){(float)(own.bone_mm - other.bone_mm)}, 1);
    }
    double *features = description->features;
    features[FEATURE_ERODED] = eroded * healthy.patch_mm2;
    if (thin && gains->len * healthy.patch_mm2 >= LEAST_JUDGED_MM2)
        features[FEATURE_THICKER] = statistics_quantile((float *)gains->data, gains->len, 0.5);
    description->bone = features[FEATURE_ERODED] >= LEAST_ERODED_MM2 ? BONE_ERODED
                        : features[FEATURE_THICKER] >= THICKENED_MM  ? BONE_THICKENED
                        : thin                                       ? BONE_NO_CHANGE
                                                                     : BONE_UNKNOWN;
}

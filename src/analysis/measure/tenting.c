#include "tenting.h"

#include "orbitd/volume/region.h"

#define ARM_ANGLE (40 * G_PI / 180)

/* The nerve's head lies within these, as tangents, of straight behind the centre. */
#define FURTHEST_ASIDE 0.6

/* The wall is this much denser than the vitreous, where this much of it is still to come. */
#define WALL_OVER_HU 14.0
#define WALL_MM 1.3
#define LONGEST_TIP_MM 3.5
#define STEP_MM 0.25
#define BUNDLE_MM 0.7

enum {
    ARMS = 8,
    STEPS_ASIDE = 4
};

static Vec3 wall_point(const Volume *globe, Vec3 centre, Vec3 way)
{
    return vec3_step(centre, way, region_reach(globe, centre, way));
}

/* A model rounds off a tip that runs into the nerve, so the vitreous is followed on to the wall.
 * Where none is met, the nerve is as dark as the vitreous, and the outline stands. */
static Vec3 follow_vitreous(const Volume *image, double vitreous_hu, Vec3 drawn, const Vec3 axes[3])
{
    for (int step = 0; !isnan(vitreous_hu) && step * STEP_MM < LONGEST_TIP_MM; step++) {
        const Vec3 point = vec3_step(drawn, axes[0], step * STEP_MM - WALL_MM);
        double hu = 0;
        for (int ray = 0; ray < 4; ray++) {
            const Vec3 beside =
                vec3_step(point, axes[1 + ray / 2], ray % 2 ? BUNDLE_MM : -BUNDLE_MM);
            hu += volume_at(image, grid_index(&image->grid, beside), NAN) / 4;
        }
        if (hu < vitreous_hu - WALL_OVER_HU)
            break;
        if (hu > vitreous_hu + WALL_OVER_HU)
            return vec3_step(point, axes[0], WALL_MM);
    }
    return drawn;
}

static Tent tent_along(const Drawing *drawing, double vitreous_hu, Vec3 centre, Vec3 axis,
                       const Pose *pose)
{
    const Volume *globe = drawing->region;
    const Vec3 across = vec3_unit(vec3_cross(axis, pose->up)), up = vec3_cross(across, axis);
    Tent tent = {.tip =
                     follow_vitreous(drawing->image, vitreous_hu, wall_point(globe, centre, axis),
                                     (Vec3[]){axis, across, up})};
    for (int pair = ARMS / 2 - 1; pair >= 0; pair--) {
        const double turn = 2 * G_PI * pair / ARMS;
        const Vec3 aside = vec3_step(vec3_scale(across, cos(turn)), up, sin(turn));
        Vec3 arms[2];
        for (int arm = 0; arm < 2; arm++) {
            const Vec3 way =
                vec3_step(vec3_scale(axis, cos(ARM_ANGLE)), aside, (2 * arm - 1) * sin(ARM_ANGLE));
            tent.feet[arm] = wall_point(globe, centre, way);
            arms[arm] = vec3_unit(vec3_sub(tent.feet[arm], tent.tip));
        }
        tent.degrees += acos(vec3_dot(arms[0], arms[1])) * 180 / G_PI * 2 / ARMS;
    }
    return tent;
}

Tent tenting_measure(const Drawing *globe, double vitreous_hu, const Pose *pose)
{
    const Vec3 centre = region_centre(globe->region);
    Tent sharpest = {.degrees = NAN};
    for (int x = -STEPS_ASIDE; x <= STEPS_ASIDE; x++)
        for (int z = -STEPS_ASIDE; z <= STEPS_ASIDE; z++) {
            if (x * x + z * z > STEPS_ASIDE * STEPS_ASIDE)
                continue;
            const Vec3 aside = vec3_step(vec3_scale(pose->left, x), pose->up, z);
            const Vec3 axis = vec3_unit(vec3_step(pose->back, aside, FURTHEST_ASIDE / STEPS_ASIDE));
            const Tent tent = tent_along(globe, vitreous_hu, centre, axis, pose);
            if (isnan(sharpest.degrees) || tent.degrees < sharpest.degrees)
                sharpest = tent;
        }
    return sharpest;
}

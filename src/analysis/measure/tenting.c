#include "tenting.h"

#include "orbitd/volume/region.h"

#define ARM_ANGLE (40 * G_PI / 180)

/* The nerve's head lies within this tangent of straight behind the centre. */
#define FURTHEST_ASIDE 0.6

/* The wall is this much denser than the vitreous, where this much of it is still to come. */
#define WALL_OVER_HU 13.0
#define WALL_MM 1.3
#define LONGEST_TIP_MM 3.5
#define STEP_MM 0.25
#define BUNDLE_MM 0.9

enum {
    ARMS = 8,
    STEPS_ASIDE = 4
};

typedef struct {
    const Drawing *drawing;
    double vitreous_hu;
    Vec3 centre, up;
} Globe;

/* A model rounds off a tip that runs into the nerve, so the vitreous is followed on to the wall.
 * Where none is met, the nerve is as dark as the vitreous, and the outline stands. */
static Vec3 wall_point(const Globe *globe, Vec3 way)
{
    const double drawn = region_reach(globe->drawing->region, globe->centre, way);
    for (int step = 0; !isnan(globe->vitreous_hu) && step * STEP_MM < LONGEST_TIP_MM; step++) {
        const Vec3 point = vec3_step(globe->centre, way, drawn + step * STEP_MM - WALL_MM);
        const double over =
            volume_mean_across(globe->drawing->image, point, way, globe->up, BUNDLE_MM) -
            globe->vitreous_hu;
        if (over < -WALL_OVER_HU)
            break;
        if (over > WALL_OVER_HU)
            return vec3_step(point, way, WALL_MM);
    }
    return vec3_step(globe->centre, way, drawn);
}

static Tent tent_along(const Globe *globe, Vec3 axis)
{
    const Vec3 across = vec3_unit(vec3_cross(axis, globe->up)), up = vec3_cross(across, axis);
    Tent tent = {.tip = wall_point(globe, axis)};
    for (int pair = ARMS / 2 - 1; pair >= 0; pair--) {
        const double turn = 2 * G_PI * pair / ARMS;
        const Vec3 aside = vec3_step(vec3_scale(across, cos(turn)), up, sin(turn));
        Vec3 arms[2];
        for (int arm = 0; arm < 2; arm++) {
            const Vec3 way =
                vec3_step(vec3_scale(axis, cos(ARM_ANGLE)), aside, (2 * arm - 1) * sin(ARM_ANGLE));
            tent.feet[arm] = wall_point(globe, way);
            arms[arm] = vec3_unit(vec3_sub(tent.feet[arm], tent.tip));
        }
        tent.degrees += acos(vec3_dot(arms[0], arms[1])) * 180 / G_PI * 2 / ARMS;
    }
    return tent;
}

static Tent sharpest_tent(const Drawing *drawing, double vitreous_hu, const Pose *pose)
{
    const Globe globe = {drawing, vitreous_hu, region_centre(drawing->region), pose->up};
    Tent sharpest = {.degrees = NAN};
    for (int x = -STEPS_ASIDE; x <= STEPS_ASIDE; x++)
        for (int z = -STEPS_ASIDE; z <= STEPS_ASIDE; z++) {
            if (x * x + z * z > STEPS_ASIDE * STEPS_ASIDE)
                continue;
            const Vec3 aside = vec3_step(vec3_scale(pose->left, x), pose->up, z);
            const Tent tent = tent_along(
                &globe, vec3_unit(vec3_step(pose->back, aside, FURTHEST_ASIDE / STEPS_ASIDE)));
            if (isnan(sharpest.degrees) || tent.degrees < sharpest.degrees)
                sharpest = tent;
        }
    return sharpest;
}

/* Either can mislead alone: the image where a dark nerve meets a faint wall, and the outline where
 * air borders a globe that stands far out. */
Tent tenting_measure(const Drawing *drawing, double vitreous_hu, const Pose *pose)
{
    const Tent drawn = sharpest_tent(drawing, NAN, pose),
               seen = sharpest_tent(drawing, vitreous_hu, pose);
    return drawn.degrees > seen.degrees ? drawn : seen;
}

#include "neighbours.h"

#include "orbitd/volume/region.h"

/* Outlines stop short of each other where no fat shows the border. */
#define TOUCH_MM 1.5
#define LEAST_CONTACT_MM2 2.0
#define OVERGROWN_SHARE 0.15
#define DISPLACED_MM 2.5
#define SECTION_MM 3.0
#define BEYOND_MM 3.0 /* more than two healthy orbits differ */
#define FRONT_MM 6.0  /* behind the eye's centre, and before the orbit's */
#define LEAST_BEYOND_ML 0.2

static const char *const NEIGHBOURS[MOST_NEIGHBOURS] = {
    "globe",          "optic_nerve",      "medial_rectus",  "lateral_rectus", "inferior_rectus",
    "superior_group", "superior_oblique", "lacrimal_gland", "orbit",
};

/* The orbit's outline also ends at its entrance, which is no wall. */
static bool is_past_wall(const Setting *setting, const Patch *patch, Vec3 point)
{
    return !region_contains(setting->own.orbit, point) &&
           (setting_local(setting, point).y > setting->globe_radius_mm ||
            (vec3_dot(patch->normal, setting->back) > -0.3 &&
             region_contains(setting->own.orbit, vec3_step(point, patch->normal, -2 * TOUCH_MM))));
}

static double contact_mm2(const Setting *setting, const Body *body, const Volume *region)
{
    double patches = 0;
    EACH_IN (Patch, patch, body->surface) {
        const Vec3 beside = vec3_step(patch->point, patch->normal, TOUCH_MM);
        patches += region == setting->own.orbit
                       ? is_past_wall(setting, patch, beside)
                       : region_contains(region, beside) || region_contains(region, patch->point);
    }
    return patches * body->patch_mm2;
}

/* A part that has vanished into a mass is known by where its fellow lies. */
static bool is_overgrown(const Setting *setting, const Body *body, const Structure *structure)
{
    g_autoptr(GArray) points = region_points(setting_region(setting, structure, true));
    double within = 0;
    EACH_IN (Vec3, point, points)
        within += region_contains(body->region, setting_mirrored(setting, *point));
    return within > OVERGROWN_SHARE * points->len;
}

/* Away from the mass, against the other side: the globe as a whole, and a part beside the mass. */
static Sign displacement(const Setting *setting, const Body *body, const Structure *structure)
{
    const bool is_globe = structure == catalog_subject(OF_GLOBES);
    const Vec3 mass = setting_local(setting, body->centre);
    Vec3 centres[2];
    for (int other = 0; other < 2; other++) {
        g_autoptr(GArray) points = setting_local_points(setting, structure, other);
        if (!setting_section_centre(points, mass.y, is_globe ? INFINITY : SECTION_MM,
                                    &centres[other]))
            return SIGN_UNKNOWN;
        centres[other].y = is_globe ? centres[other].y : mass.y;
    }
    const Vec3 away = vec3_unit(vec3_sub(centres[0], mass));
    return sign_of(vec3_dot(vec3_sub(centres[0], centres[1]), away) >= DISPLACED_MM);
}

/* A model may carry the orbit's outline around a mass, so the other orbit gives the wall. The front
 * does not count, where a mass may leave by the entrance. */
static double beyond_orbit_ml(const Setting *setting, const Body *body)
{
    const Vec3 middle = region_centre(setting->other.orbit);
    const double front = setting_local(setting, setting_mirrored(setting, middle)).y - FRONT_MM;
    double beyond = 0;
    EACH_IN (Vec3, point, body->inside) {
        const Vec3 mirrored = setting_mirrored(setting, *point);
        const Vec3 inward = vec3_unit(vec3_sub(middle, mirrored));
        beyond += setting_local(setting, *point).y > fmax(front, FRONT_MM) &&
                  !region_contains(setting->other.orbit, vec3_step(mirrored, inward, BEYOND_MM));
    }
    return beyond * grid_voxel_mm3(&body->region->grid) / 1000;
}

void neighbours_describe(const Setting *setting, const Body *body, Description *description)
{
    const bool comparable = setting->own.whole && setting->other.whole;
    double moulded_mm2 = 0;
    for (int i = 0; i < MOST_NEIGHBOURS; i++) {
        const Structure *structure = catalog_structure(NEIGHBOURS[i]);
        const Volume *region = setting_region(setting, structure, false);
        const double mm2 = region != NULL ? contact_mm2(setting, body, region) : 0;
        Neighbour *neighbour = &description->neighbours[i];
        neighbour->structure = structure;
        if (region != NULL)
            neighbour->touched = sign_of(mm2 >= LEAST_CONTACT_MM2);
        if (catalog_is_subject(structure))
            moulded_mm2 += mm2;
        else if (neighbour->touched != SIGN_PRESENT && is_overgrown(setting, body, structure))
            neighbour->touched = SIGN_PRESENT;
        if (comparable && structure != catalog_subject(OF_ORBITS))
            neighbour->displaced = displacement(setting, body, structure);
    }
    description->features[FEATURE_MOULDING] = moulded_mm2 / (body->surface->len * body->patch_mm2);
    if (comparable) {
        const double ml = description->features[FEATURE_BEYOND] = beyond_orbit_ml(setting, body);
        description->beyond_orbit = sign_of(ml >= LEAST_BEYOND_ML);
    }
}

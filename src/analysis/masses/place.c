#include "place.h"

#include "orbitd/volume/region.h"

/* Of a mass within the cone. One that grows in it bulges out between the recti. */
#define INTRACONAL_FROM 0.55
#define EXTRACONAL_TO 0.2
#define GLOBE_WALL_MM 1.5
#define CENTRAL_MM 3.0
#define CARDINAL_DEGREES 15.0

/* A rectus without an outline is taken to run this far from the wall, and to end on the globe. */
#define RECTUS_TO_WALL_MM 2.5
#define RECTUS_TO_GLOBE_MM 1.0
#define RING_MM 2.0

enum {
    RECTI = 4,
    RINGS = 32
};

/* In turn around the axis. */
static const struct {
    const char *name;
    double outward, up;
} RECTUS[RECTI] = {
    {"lateral_rectus", 1, 0},
    {"superior_group", 0, 1},
    {"medial_rectus", -1, 0},
    {"inferior_rectus", 0, -1},
};

/* The middles of the recti at each depth behind the equator, in the orbit's own mm. */
typedef struct {
    Vec3 rings[RINGS][RECTI];
} Cone;

static Vec3 expected_rectus(const Setting *setting, int rectus, double depth)
{
    const Vec3 on_axis = vec3_step(setting->eye, setting->back, depth);
    const Vec3 way = vec3_step(vec3_scale(setting->outward, RECTUS[rectus].outward), setting->up,
                               RECTUS[rectus].up);
    const double wall = region_reach(setting->own.orbit, on_axis, way);
    double radius = setting->globe_radius_mm + RECTUS_TO_GLOBE_MM;
    if (wall > 0 || depth > radius) /* else the eye stands before the orbit's entrance */
        radius = fmin(radius, fmax(wall - RECTUS_TO_WALL_MM, RECTUS_TO_WALL_MM));
    return (Vec3){radius * RECTUS[rectus].outward, depth, radius * RECTUS[rectus].up};
}

static Cone cone_of(const Setting *setting)
{
    Cone cone;
    for (int rectus = 0; rectus < RECTI; rectus++) {
        g_autoptr(GArray) points =
            setting_local_points(setting, catalog_structure(RECTUS[rectus].name), false);
        for (int ring = 0; ring < RINGS; ring++) {
            const double depth = (ring + 0.5) * RING_MM;
            if (!setting_section_centre(points, depth, RING_MM, &cone.rings[ring][rectus]))
                cone.rings[ring][rectus] = expected_rectus(setting, rectus, depth);
        }
    }
    return cone;
}

/* From 0 up to a whole turn. */
static double turn_between(Vec3 from, Vec3 to)
{
    return fmod(atan2(to.z, to.x) - atan2(from.z, from.x) + 4 * G_PI, 2 * G_PI);
}

/* The septa between the recti are too thin to see, so an arc stands for each. */
static bool is_in_cone(const Cone *cone, Vec3 local)
{
    if (local.y < 0)
        return false;
    const Vec3 *ring = cone->rings[MIN((int)(local.y / RING_MM), RINGS - 1)];
    Vec3 middle = {0};
    for (int rectus = 0; rectus < RECTI; rectus++)
        middle = vec3_step(middle, ring[rectus], 1.0 / RECTI);
    const Vec3 way = vec3_sub(local, middle);
    for (int rectus = 0; rectus < RECTI; rectus++) {
        const Vec3 first = vec3_sub(ring[rectus], middle);
        const Vec3 next = vec3_sub(ring[(rectus + 1) % RECTI], middle);
        const double share = turn_between(first, way) / turn_between(first, next);
        if (share <= 1)
            return hypot(way.x, way.z) <
                   (1 - share) * hypot(first.x, first.z) + share * hypot(next.x, next.z);
    }
    return false;
}

/* A model may leave a mass out of the globe that it lies in. */
static bool is_in_globe(const Setting *setting, Vec3 point)
{
    return setting->own.globe != NULL &&
           (region_contains(setting->own.globe, point) ||
            vec3_length(vec3_sub(point, setting->eye)) < setting->globe_radius_mm - GLOBE_WALL_MM);
}

static Quadrant quadrant_of(Vec3 local)
{
    if (hypot(local.x, local.z) < CENTRAL_MM)
        return QUADRANT_CENTRAL;
    const double degrees = turn_between((Vec3){1, 0, 0}, local) * 180 / G_PI + CARDINAL_DEGREES;
    const int quarter = (int)(degrees / 90) % 4;
    return QUADRANT_LATERAL + 2 * quarter + (fmod(degrees, 90) > 2 * CARDINAL_DEGREES);
}

void place_describe(const Setting *setting, const Body *body, Description *description)
{
    const Cone cone = cone_of(setting);
    double in_globe = 0, in_cone = 0, off_axis = 0;
    EACH_IN (Vec3, point, body->inside) {
        const Vec3 local = setting_local(setting, *point);
        in_globe += is_in_globe(setting, *point);
        in_cone += is_in_cone(&cone, local);
        off_axis += hypot(local.x, local.z);
    }
    const double count = body->inside->len, share = in_cone / count;
    description->compartment = in_globe > count / 2       ? COMPARTMENT_INTRAOCULAR
                               : share >= INTRACONAL_FROM ? COMPARTMENT_INTRACONAL
                               : share <= EXTRACONAL_TO   ? COMPARTMENT_EXTRACONAL
                                                          : COMPARTMENT_BOTH;
    const Vec3 centre = setting_local(setting, body->centre);
    description->quadrant = quadrant_of(centre);
    description->features[FEATURE_IN_CONE] = share;
    description->features[FEATURE_OFF_AXIS] = off_axis / count;
    description->features[FEATURE_HEIGHT] = centre.z;
}

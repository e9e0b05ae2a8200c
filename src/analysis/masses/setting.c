#include "setting.h"

#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"

#define APEX_TIP_MM 2.0
#define USUAL_GLOBE_ML 7.5

/* The middle of the orbit's part that lies furthest from the eye. */
static Vec3 apex_of(const Volume *orbit, Vec3 eye)
{
    g_autoptr(GArray) points = region_points(orbit);
    double furthest = 0, count = 0;
    EACH_IN (Vec3, point, points)
        furthest = fmax(furthest, vec3_length(vec3_sub(*point, eye)));
    Vec3 sum = {0};
    EACH_IN (Vec3, point, points)
        if (vec3_length(vec3_sub(*point, eye)) > furthest - APEX_TIP_MM)
            sum = vec3_add(sum, *point), count++;
    return vec3_scale(sum, 1 / count);
}

/* A mass may take the place of some of its own globe, so the larger one counts. */
static double globe_radius(const Socket sockets[SIDE_COUNT])
{
    double ml = 0;
    for (Side side = 0; side < SIDE_COUNT; side++)
        ml = fmax(ml, sockets[side].globe != NULL ? region_counted_ml(sockets[side].globe) : 0);
    return ellipsoid_ball_radius(ml > 0 ? ml : USUAL_GLOBE_ML);
}

Setting setting_of(const Findings *findings, const Scan *scan, const Socket sockets[SIDE_COUNT],
                   Side side)
{
    const Pose *pose = &findings->pose;
    Setting setting = {findings, scan, side, sockets[side], sockets[!side], .eye = pose->eye[side]};
    setting.globe_radius_mm = globe_radius(sockets);
    setting.slices_mm = scan_coarseness(scan, setting.eye, setting.globe_radius_mm);
    setting.apex = apex_of(setting.own.orbit, setting.eye);
    setting.back = vec3_unit(vec3_sub(setting.apex, setting.eye));
    const Vec3 left = vec3_unit(vec3_cross(setting.back, pose->up));
    setting.up = vec3_cross(left, setting.back);
    setting.outward = vec3_scale(left, side == SIDE_LEFT ? 1 : -1);

    /* A mass moves an eye and leaves the bone, so the orbits give the better mirror. */
    const bool by_bone = setting.own.whole && setting.other.whole;
    const Vec3 own = by_bone ? region_centre(setting.own.orbit) : pose->eye[side];
    const Vec3 other = by_bone ? region_centre(setting.other.orbit) : pose->eye[!side];
    setting.middle = vec3_scale(vec3_add(own, other), 0.5);
    setting.across = vec3_unit(vec3_sub(own, other));
    return setting;
}

Vec3 setting_local(const Setting *setting, Vec3 point)
{
    const Vec3 way = vec3_sub(point, setting->eye);
    return (Vec3){vec3_dot(way, setting->outward), vec3_dot(way, setting->back),
                  vec3_dot(way, setting->up)};
}

Vec3 setting_mirrored(const Setting *setting, Vec3 point)
{
    return vec3_mirrored(point, setting->middle, setting->across);
}

const Volume *setting_region(const Setting *setting, const Structure *structure, bool other)
{
    const Socket *socket = other ? &setting->other : &setting->own;
    if (catalog_is_subject(structure))
        return structure->analysis == OF_GLOBES ? socket->globe : socket->orbit;
    const Side side = other ? !setting->side : setting->side;
    return findings_outline(setting->findings, structure, side)->surface;
}

GArray *setting_local_points(const Setting *setting, const Structure *structure, bool other)
{
    GArray *points = region_points(setting_region(setting, structure, other));
    for (guint i = 0; i < points->len; i++) {
        Vec3 *point = &g_array_index(points, Vec3, i);
        *point = setting_local(setting, other ? setting_mirrored(setting, *point) : *point);
    }
    return points;
}

bool setting_section_centre(const GArray *points, double depth_mm, double half_mm, Vec3 *centre)
{
    Vec3 sum = {0};
    double count = 0;
    EACH_IN (Vec3, point, points)
        if (fabs(point->y - depth_mm) <= half_mm)
            sum = vec3_add(sum, *point), count++;
    if (count > 0)
        *centre = vec3_scale(sum, 1 / count);
    return count > 0;
}

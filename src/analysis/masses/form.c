#include "form.h"

#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"

#define LEAST_OVALITY 0.94
#define LEAST_FLATNESS 0.4
#define LEAST_MOULDING 0.3

static double extent(const Body *body, Vec3 direction)
{
    double low = INFINITY, high = -INFINITY;
    EACH_IN (Patch, patch, body->surface) {
        const double along = vec3_dot(patch->point, direction);
        low = fmin(low, along), high = fmax(high, along);
    }
    return high - low;
}

static double distance_to(const Body *body, Vec3 point)
{
    double least = region_contains(body->region, point) ? 0 : INFINITY;
    EACH_IN (Patch, patch, body->surface)
        least = fmin(least, vec3_length(vec3_sub(patch->point, point)));
    return least;
}

void form_describe(const Setting *setting, const Body *body, Description *description)
{
    const Pose *pose = &setting->findings->pose;
    description->across_mm = extent(body, pose->left);
    description->front_to_back_mm = extent(body, pose->back);
    description->height_mm = extent(body, pose->up);
    description->apex_mm = setting->own.whole ? distance_to(body, setting->apex) : NAN;

    /* Of all bodies with the same second moments, the ellipsoid has the greatest volume. */
    const EllipsoidFit fit = ellipsoid_fit(body->region);
    const double ellipsoid_ml = fit.radii[0] * fit.radii[1] * fit.radii[2] * G_PI / 750;
    double *features = description->features;
    features[FEATURE_OVALITY] = fmin(region_counted_ml(body->region) / ellipsoid_ml, 1);
    features[FEATURE_FLATNESS] = fit.radii[0] / fit.radii[2];
    if (features[FEATURE_OVALITY] >= LEAST_OVALITY && features[FEATURE_FLATNESS] >= LEAST_FLATNESS)
        description->shape = SHAPE_OVAL;
    else if (features[FEATURE_MOULDING] >= LEAST_MOULDING &&
             description->beyond_orbit != SIGN_PRESENT)
        description->shape = SHAPE_MOULDED;
    else
        description->shape = SHAPE_IRREGULAR;
}

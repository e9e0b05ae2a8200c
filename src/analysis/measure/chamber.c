#include "chamber.h"

#include "orbitd/volume/region.h"

/* A lens that lies further back, or whose axis points further aside, has left its place. */
#define DEEPEST_MM 7.0
#define LEAST_FORWARD_COSINE 0.5

#define STEP_MM 0.1
#define BUNDLE_MM 1.2      /* within the pupil */
#define LENS_WITHIN_MM 3.0 /* of its outline's centre, lies its densest layer */
#define CORNEA_MM 1.5      /* with its blur */
#define LEAST_LENS_HU 30.0 /* over the vitreous */

/* A model draws the lens nearer to its usual place than it lies, so its front is found in the
 * image: where the density has fallen halfway to the vitreous's, or is lowest before the cornea. */
static double lens_front(const Volume *image, Vec3 centre, Vec3 axis, Vec3 up, double cornea_mm,
                         double vitreous_hu)
{
    double peak = -INFINITY, front = NAN, lowest = INFINITY;
    for (int step = 0; step * STEP_MM < LENS_WITHIN_MM + cornea_mm; step++) {
        const double along = step * STEP_MM - LENS_WITHIN_MM;
        const double hu =
            volume_mean_across(image, vec3_step(centre, axis, along), axis, up, BUNDLE_MM);
        if (hu > peak && along < fmin(LENS_WITHIN_MM, cornea_mm - CORNEA_MM))
            peak = hu, lowest = INFINITY;
        if (hu < lowest && lowest > (peak + vitreous_hu) / 2)
            lowest = hu, front = along;
    }
    return peak - vitreous_hu >= LEAST_LENS_HU ? front : NAN;
}

/* Along the eye's own axis, which runs through the centres of both, so that gaze does not count. */
static double depth_of(const Drawing *globe, const Volume *lens, const Pose *pose)
{
    const Vec3 centre = region_centre(lens);
    const Vec3 axis = vec3_unit(vec3_sub(centre, region_centre(globe->region)));
    if (!(-vec3_dot(axis, pose->back) > LEAST_FORWARD_COSINE) || !region_contains(lens, centre))
        return NAN;
    const double cornea = region_reach(globe->region, centre, axis);
    const double depth = cornea - lens_front(globe->image, centre, axis, pose->up, cornea,
                                             region_quantile(globe->region, globe->image, 0.5));
    return depth > 0 && depth < DEEPEST_MM ? depth : NAN;
}

void chamber_measure(Findings *findings, const Drawing *globes, Modality modality, double slices_mm)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Outline *globe = findings_outline(findings, catalog_subject(OF_GLOBES), side);
        const Outline *lens = findings_outline(findings, catalog_structure("lens"), side);
        Measurement *depth = findings_measurement(findings, globe, "chamber_depth");
        if (modality != MODALITY_CT || slices_mm > CHAMBER_THICKEST_MM) {
            g_set_str(&depth->reason, "It needs CT with slices of 1.25 mm or less.");
        } else if (globe->surface != NULL) {
            if (lens->surface != NULL)
                measurement_set(depth, side,
                                depth_of(&globes[side], lens->surface, &findings->pose));
            if (isnan(depth->value[side]))
                g_set_str(&depth->reason, lens->surface == NULL
                                              ? "It needs the outline of the lens."
                                              : "A lens does not lie behind its cornea.");
        }
    }
}

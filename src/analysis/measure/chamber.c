#include "chamber.h"

#include "orbitd/volume/region.h"

/* A lens that lies further back, or whose axis points further aside, has left its place. */
#define DEEPEST_MM 7.0
#define LEAST_FORWARD_COSINE 0.5

/* Along the eye's own axis, which runs through the centres of both, so that gaze does not count. */
static double depth_of(const Volume *globe, const Volume *lens, const Pose *pose)
{
    const Vec3 centre = region_centre(lens);
    const Vec3 axis = vec3_unit(vec3_sub(centre, region_centre(globe)));
    const double depth = region_reach(globe, centre, axis) - region_reach(lens, centre, axis);
    const bool in_place = -vec3_dot(axis, pose->back) > LEAST_FORWARD_COSINE &&
                          region_contains(lens, centre) && depth > 0 && depth < DEEPEST_MM;
    return in_place ? depth : NAN;
}

void chamber_measure(Findings *findings, Modality modality, double slices_mm)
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
                                depth_of(globe->surface, lens->surface, &findings->pose));
            if (isnan(depth->value[side]))
                g_set_str(&depth->reason, lens->surface == NULL
                                              ? "It needs the outline of the lens."
                                              : "A lens does not lie behind its cornea.");
        }
    }
}

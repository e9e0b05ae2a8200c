#include "methods.h"

#include "orbitd/volume/region.h"
#include "segment/coverage.h"
#include "segment/lumps.h"

#define SLICE_REACH_MM 10.0

char *methods_why_unseen(const Outline *outline, const Drawing *drawing, const Scan *scan)
{
    const Structure *structure = outline->structure;
    const char *side = findings_side_name(outline->side);
    if (!(drawing->volume_ml > structure->smallest_ml))
        return g_strdup_printf("The %s %s could not be outlined.", side, structure->noun);
    Coverage coverage =
        coverage_of_region(scan, drawing->image, drawing->region, structure->spare_ml);
    if (coverage != COVERAGE_WHOLE)
        return coverage_reason(coverage, side, structure->noun);
    return region_touches_edge(drawing->region)
               ? g_strdup_printf("The outline of the %s %s could not be closed.", side,
                                 structure->noun)
               : NULL;
}

double methods_breadth(const Volume *region, Vec3 centre, Vec3 direction)
{
    return region_reach(region, centre, direction) +
           region_reach(region, centre, vec3_scale(direction, -1));
}

static bool is_density(Method method)
{
    return method == BY_DENSITY || method == BY_MEDIAN_DENSITY;
}

void methods_explain(Findings *findings, Modality modality)
{
    const char *reason = modality != MODALITY_CT ? METHODS_CT_ONLY
                         : findings->shielded    ? METHODS_SHIELDED
                                                 : NULL;
    EACH (Measurement, measurement, findings->measurements)
        if (is_density(measurement->measure->method))
            g_set_str(&measurement->reason, reason);
}

static double take(Method method, const Drawing *drawing, const Scan *scan, Vec3 centre,
                   const Pose *pose)
{
    const Volume *region = drawing->region;
    switch (method) {
    case BY_VOLUME:
        return drawing->volume_ml;
    case BY_DEPTH:
        return methods_breadth(region, region_centre(region), pose->back);
    case BY_LONGEST:
        return region_longest(region);
    case BY_BALL:
        return region_thickest(region);
    case BY_DENSITY:
        return lumps_mean(region, drawing->image,
                          vec3_scale(scan->normal, scan_coarseness(scan, centre, SLICE_REACH_MM)));
    case BY_MEDIAN_DENSITY:
        return region_quantile(region, drawing->image, 0.5);
    case BY_OWN_STAGE:
        break;
    }
    return NAN;
}

void methods_measure(const Findings *findings, Outline *outline, const Drawing *drawing,
                     const Scan *scan, const Mask *taken)
{
    outline->surface = outline->surface ?: volume_copy(drawing->region);
    outline->centre = region_inner_centre(drawing->region);
    outline->mask = outline->mask ?: region_mask(drawing->region, drawing->volume_ml, scan, taken);
    EACH (Measurement, measurement, findings->measurements) {
        const Method method = measurement->measure->method;
        if (measurement_is_of(measurement, outline) && measurement->reason == NULL &&
            (outline->reason == NULL || method == BY_DENSITY))
            measurement_set(measurement, outline->side,
                            take(method, drawing, scan, outline->centre, &findings->pose));
    }
}

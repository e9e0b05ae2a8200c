#include "evidence.h"

#include "methods.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"

#define GLOBE_RADIUS_MM 12.0

/* Porous plastic reads less, and no vitreous does. Ceramic and glass read more than any oil. */
#define LEAST_GLOBE_HU (-15.0)
#define MOST_GLOBE_HU 200.0

enum {
    WIDTH_DIRECTIONS = 6
};

/* The mean breadth at right angles to an axis that does not run from side to side. */
static double width_about(Vec3 axis, const Volume *region, Vec3 centre)
{
    double mm = 0;
    Vec3 first = vec3_unit(vec3_cross(axis, (Vec3){1, 0, 0})), second = vec3_cross(axis, first);
    for (int i = 0; i < WIDTH_DIRECTIONS; i++) {
        double angle = G_PI * i / WIDTH_DIRECTIONS;
        Vec3 direction = vec3_step(vec3_scale(first, cos(angle)), second, sin(angle));
        mm += methods_breadth(region, centre, direction) / WIDTH_DIRECTIONS;
    }
    return mm;
}

static void measure_breadths(Vec3 axis, Vec3 back, const Volume *region, GlobeEvidence *globe)
{
    const Vec3 centre = region_centre(region);
    globe->width_mm = width_about(axis, region, centre);
    globe->height_mm = methods_breadth(region, centre, axis);
    globe->length_mm = methods_breadth(region, centre, back);
    globe->equator_mm = width_about(back, region, centre);
}

static GlobeEvidence examine(const Scan *scan, const Drawing *drawing, const Pose *pose, Side side,
                             MotionSigns motion)
{
    const Structure *structure = catalog_subject(OF_GLOBES);
    GlobeEvidence globe = {.volume_ml = drawing->volume_ml};
    if (globe.volume_ml < structure->smallest_ml) {
        globe.coverage = coverage_of_ball(scan, drawing->image, pose->eye[side], GLOBE_RADIUS_MM,
                                          structure->spare_ml);
        globe.state = globe.coverage == COVERAGE_WHOLE ? GLOBE_ABSENT : GLOBE_UNSEEN;
        return globe;
    }
    globe.coverage = coverage_of_region(scan, drawing->image, drawing->region, structure->spare_ml);
    if (globe.coverage != COVERAGE_WHOLE) {
        globe.state = GLOBE_UNSEEN;
    } else if (region_touches_edge(drawing->region)) {
        globe.state = GLOBE_UNBOUNDED;
    } else {
        if (drawing->smooth)
            globe.shape = ellipsoid_fit(drawing->region);
        measure_breadths(motion.axis, pose->back, drawing->region, &globe);
        if (scan->modality == MODALITY_CT) {
            globe.contents =
                contents_inspect(scan, drawing->image, drawing->region,
                                 motion.globes == MOTION_CERTAIN ? CONTENTS_TEAR_MM : 0);
            globe.median_hu = region_quantile(drawing->region, drawing->image, 0.5);
            if (globe.median_hu > MOST_GLOBE_HU ||
                (globe.median_hu < LEAST_GLOBE_HU && !globe.contents.gas.found))
                return (GlobeEvidence){.state = GLOBE_ABSENT};
        }
    }
    return globe;
}

typedef struct {
    const Drawing *globes;
    const Scan *scan;
    const Pose *pose;
    MotionSigns motion;
    Evidence *evidence;
} Examination;

static bool examine_side(void *context, int side, G_GNUC_UNUSED GError **error)
{
    const Examination *both = context;
    both->evidence->side[side] =
        examine(both->scan, &both->globes[side], both->pose, side, both->motion);
    return true;
}

const char *evidence_why_unseen(const GlobeEvidence *globe)
{
    return globe->state == GLOBE_MEASURED ? NULL
           : globe->state == GLOBE_ABSENT ? "no globe found"
                                          : UNSOUGHT_UNSEEN;
}

double evidence_coarseness(const Scan *scan, const Pose *pose)
{
    return fmax(scan_coarseness(scan, pose->eye[SIDE_RIGHT], GLOBE_RADIUS_MM),
                scan_coarseness(scan, pose->eye[SIDE_LEFT], GLOBE_RADIUS_MM));
}

Evidence evidence_gather(const Drawing *globes, const Scan *scan, const Pose *pose,
                         MotionSigns motion)
{
    Evidence evidence = {.modality = scan->modality, .motion = motion.globes};
    parallel_for(SIDE_COUNT, examine_side, &(Examination){globes, scan, pose, motion, &evidence},
                 NULL);
    evidence.coarseness_mm = evidence_coarseness(scan, pose);
    return evidence;
}

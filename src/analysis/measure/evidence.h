/* What is known of both globes before they are judged. */
#pragma once

#include "contents.h"
#include "orbitd/volume/ellipsoid.h"
#include "quality/motion.h"
#include "segment/coverage.h"
#include "segment/segmenter.h"

typedef enum {
    GLOBE_MEASURED,
    GLOBE_ABSENT,    /* the scan shows its place, and no globe there */
    GLOBE_UNSEEN,    /* see the coverage */
    GLOBE_UNBOUNDED, /* its outline runs out of the model's view */
} GlobeState;

typedef struct {
    GlobeState state;
    Coverage coverage;
    Contents contents;
    double median_hu; /* 0 unless it is outlined on CT */
    /* The rest holds only for a measured globe. */
    double volume_ml;
    EllipsoidFit shape; /* all zeros where the outline is too rough to judge */
    double width_mm;    /* its mean breadth at right angles to the scanner's way */
    double height_mm;   /* along that way */
    double length_mm;   /* from front to back */
    double equator_mm;  /* its mean breadth at right angles to that */
} GlobeEvidence;

typedef struct {
    GlobeEvidence side[SIDE_COUNT];
    Modality modality;
    Motion motion;
    bool shielded;
    double coarseness_mm;       /* the slices' thickness or step, whichever is more */
    double orbit_difference_ml; /* left minus right on CT; NAN unless both are seen whole */
    double age_years;           /* NAN if unknown */
    const Cohort *site_cohort;  /* or NULL */
} Evidence;

/* For findings_sought(): NULL for a measured globe. */
const char *evidence_why_unseen(const GlobeEvidence *globe);

/* The thickness or step of the slices through the globes, whichever is more. */
double evidence_coarseness(const Scan *scan, const Pose *pose);

/* Leaves the orbits' difference, the shields, the age and the cohort to the caller. */
Evidence evidence_gather(const Drawing *globes, const Scan *scan, const Pose *pose,
                         MotionSigns motion);

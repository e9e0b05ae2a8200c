/* Measures and judges both globes. */
#pragma once

#include "motion.h"
#include "outline.h"

/* Fills in new findings, but for the protrusion. */
void globes_measure(const Outlines *outlines, const Scan *scan, const Pose *pose,
                    MotionSigns motion, double age_years, GlobeFindings *findings);

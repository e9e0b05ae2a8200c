/* Signs that the head moved while a CT scanner passed through the globes. */
#pragma once

#include "orbitd/analysis/findings.h"
#include "orbitd/volume/scan.h"

typedef enum {
    MOTION_NONE,
    MOTION_POSSIBLE, /* more change between two slices than anatomy usually shows */
    MOTION_CERTAIN,
} Motion;

/* The direction in which the scanner passed. Coronal and sagittal series count as reformats. */
Vec3 motion_axis(const Scan *scan);

/* Looks at the face around the globes, not at the globes, which may be injured. */
bool motion_detect(const Scan *scan, const Pose *pose, Motion *motion, GError **error);

/* How far each globe stands in front of the line between the lateral orbital rims, on CT. */
#pragma once

#include "outline.h"

/* Measures each globe that has a volume, in the head's axial plane through the eyes. Where a rim
 * is not found, it gives the findings a reason instead. */
bool protrusion_measure(const Scan *scan, const Pose *pose, const Outlines *globes,
                        GlobeFindings *findings, GError **error);

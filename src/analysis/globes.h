/* Segments, measures and judges both globes. */
#pragma once

#include "orbitd/analysis/findings.h"
#include "orbitd/model/model.h"

bool globes_analyse(const Model *model, const Scan *scan, const Pose *pose, double age_years,
                    GlobeFindings *findings, GError **error);

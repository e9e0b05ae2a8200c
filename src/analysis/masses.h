/* Finds, measures and scores the masses in both orbits. */
#pragma once

#include "orbitd/analysis/findings.h"
#include "orbitd/model/models.h"

/* `unseen` gives for each side why the scan does not hold all that is to be searched, or NULL. */
bool masses_find(const Models *models, const Scan *scan, const Pose *pose, char *const *unseen,
                 bool moved, MassFindings *findings, GError **error);

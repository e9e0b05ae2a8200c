/* Finds, measures and scores the masses in both orbits. */
#pragma once

#include "orbitd/model/models.h"
#include "outline.h"

/* `orbits` say whether the scan holds all that is to be searched. */
bool masses_find(const Models *models, const Scan *scan, const Pose *pose, const Outlines *orbits,
                 bool moved, MassFindings *findings, GError **error);

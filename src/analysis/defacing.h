/* Tools that hide a patient's identity blank the face, and often part of the eyes with it. */
#pragma once

#include "outline.h"

/* Whether an MR image is blank where a globe is drawn or ought to lie. */
bool defacing_of_globes(const Outlines *globes, const Scan *scan, const Pose *pose);

bool defacing_of_orbits(const Outlines *orbits, const Scan *scan);

/* Whether a scan is of a head, when its orbits were not found. */
#pragma once

#include "orbitd/volume/scan.h"

/* Sets *found if a slice shows a skull around a brain; the face may be smashed or left out. It uses
 * no model, and is surer on CT than on MR. It fails only if the pixels cannot be read. */
bool head_detect(const Scan *scan, bool *found, GError **error);

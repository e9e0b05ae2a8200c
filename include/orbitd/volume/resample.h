/* From a scan's slices to a regular grid. */
#pragma once

#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

/* Resamples onto each of `count` grids, by every slice's true position. Only slices that a grid
 * needs are read, each once. Voxels that the scan does not cover are NAN. On success the caller
 * owns volumes[0] to volumes[count - 1]; on failure they are left alone. */
bool resample_scan(const Scan *scan, const Grid *grids, int count, Volume **volumes,
                   GError **error);

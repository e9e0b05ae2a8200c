/* From a segmenter's map to separate masses: the clean-up of Shao et al. 2023, in 3D. */
#pragma once

#include "orbitd/volume/volume.h"

/* Smooths the map, drops what is tiny or faint, and fills holes. Gives a region for each part that
 * is left, from the largest down. */
GPtrArray *lumps_split(const Volume *map, double smallest_ml);

/* The voxels below its surface from which it also reaches `margin` both ways. It may be empty. */
Volume *lumps_core(const Volume *region, Vec3 margin);

/* Of the voxels that are clear of its surface, or as nearly so as any are. `slice` spans the
 * thickness of one of the scan's slices, over which the surroundings blur into it. NAN if the image
 * covers none of it. */
double lumps_mean(const Volume *region, const Volume *image, Vec3 slice);

/* Whether the image covers any of it. */
bool lumps_is_seen(const Volume *region, const Volume *image);

/* A region is a volume of probabilities: its surface lies where they cross one half. */
#pragma once

#include "orbitd/volume/mask.h"
#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

#define REGION_LEVEL 0.5F

/* The voxels of one row, from the first that is inside to the last. */
typedef struct {
    int at[3]; /* the first voxel's index, offset and centre */
    size_t offset;
    Vec3 point;
    int count;
    int rows_done;
} Span;

/* Moves on to the next row that holds any of the region. Begin with a zeroed span. */
bool region_next_span(const Volume *region, Span *span);

/* Removes all but the connected part with the most voxels, and fills the holes in that. */
void region_keep_largest(Volume *region);

/* Removes the parts that share no voxel with `seed`, which is on the same grid. */
void region_keep_touching(Volume *region, const Volume *seed);

/* Moves the largest part out of the region, into a new one that is empty if there is none. */
Volume *region_take_largest(Volume *region);

/* The median, and the least, of each voxel and the six across its faces. This median removes spikes
 * and pits, and leaves a smooth surface where it is. */
Volume *region_median(const Volume *region);
Volume *region_eroded(const Volume *region);

bool region_contains(const Volume *region, Vec3 point);

/* The volume within the interpolated surface, so that partial voxels count. */
double region_ml(const Volume *region);

/* The volume of the voxels whose centres lie within it. */
double region_counted_ml(const Volume *region);

/* Of float: the image within the region. */
GArray *region_values(const Volume *region, const Volume *image);

/* Of the image within the region, as statistics_quantile gives it. */
double region_quantile(const Volume *region, const Volume *image, double share);

/* The box of voxels that holds it with `margin` to spare, as far as the grid goes. An empty region
 * gets a small one. */
VoxelBox region_box(const Volume *region, int margin);

/* Of Vec3: the centres of its voxels. The region may be NULL. */
GArray *region_points(const Volume *region);

/* Of Vec3: where the surface crosses the lines between neighbouring voxels. */
GArray *region_surface_points(const Volume *region);

/* The following need a region that is not empty. */

Vec3 region_centre(const Volume *region);

/* Its voxel that is nearest to its centre. */
Vec3 region_inner_centre(const Volume *region);

/* The greatest distance between two points of its surface. It must not touch the grid's edge. */
double region_longest(const Volume *region);

/* The diameter of the largest ball that fits within it. It must not touch the grid's edge. */
double region_thickest(const Volume *region);

/* The least and the greatest of point . direction over its voxels. */
void region_extent(const Volume *region, Vec3 direction, double *low, double *high);

/* Whether it reaches the outermost voxels of its grid. */
bool region_touches_edge(const Volume *region);

/* How far the surface lies from a point inside, along a unit direction, in mm. */
double region_reach(const Volume *region, Vec3 from, Vec3 direction);

/* The scan's voxels that lie most within the region, as many as make up the volume. NULL if that is
 * too small to fill one. Those of `taken`, which may be NULL, are passed over. */
Mask *region_mask(const Volume *region, double volume_ml, const Scan *scan, const Mask *taken);

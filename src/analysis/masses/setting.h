/* Where a mass lies: its orbit's own axes, and the other orbit as a mirror image to compare with.
 */
#pragma once

#include "orbitd/catalog/findings.h"

typedef struct {
    const Volume *globe, *orbit; /* regions, or NULL where none was found */
    bool whole;                  /* the scan shows all of the orbit, at rest */
} Socket;

typedef struct {
    const Findings *findings;
    const Scan *scan;
    Side side;
    Socket own, other;
    double slices_mm, globe_radius_mm;
    Vec3 eye, apex;
    Vec3 outward, back, up; /* `back` runs from the eye to the apex */
    Vec3 middle, across;    /* a point of the plane between the orbits, and its normal */
} Setting;

/* That side must have an orbit. */
Setting setting_of(const Findings *findings, const Scan *scan, const Socket sockets[SIDE_COUNT],
                   Side side);

/* In mm from the eye: x outward, y back and z up. */
Vec3 setting_local(const Setting *setting, Vec3 point);
Vec3 setting_mirrored(const Setting *setting, Vec3 point);

/* The region of a paired structure on the mass's side, or on the other; NULL if it has none. */
const Volume *setting_region(const Setting *setting, const Structure *structure, bool other);

/* The centres of a structure's voxels, in the orbit's own mm, with the other side's mirrored. It
 * may be empty. */
GArray *setting_local_points(const Setting *setting, const Structure *structure, bool other);

/* The mean of the local points within `half_mm` of a depth. False if there are none. */
bool setting_section_centre(const GArray *points, double depth_mm, double half_mm, Vec3 *centre);

#define EACH_IN(Type, item, array)                                                                 \
    for (const Type *(item) = (const Type *)(array)->data, *item##_end = (item) + (array)->len;    \
         (item) < item##_end; (item)++)

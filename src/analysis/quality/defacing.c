#include "defacing.h"

#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"
#include "segment/coverage.h"

/* Scanners blank the air too, and an outline touches that at the cornea and the sinuses. */
#define GLOBE_SPARE_ML 0.1
#define ORBIT_SPARE_ML 0.4

#define EYE_CORE_MM 8.0
#define COVER_MM 2.0
#define NEWBORN_GLOBE_ML 1.5

/* Tissue always has noise, so many voxels at exactly the lowest value were put there. The result is
 * NAN at those, as if the scan did not cover them, and zero elsewhere. */
static Volume *blanks_of(const Volume *image)
{
    size_t count = grid_count(&image->grid);
    float lowest = INFINITY, highest = -INFINITY;
    for (size_t i = 0; i < count; i++)
        lowest = fminf(lowest, image->voxels[i]), highest = fmaxf(highest, image->voxels[i]);
    Volume *blanks = volume_new(&image->grid);
    for (size_t i = 0; i < count; i++)
        blanks->voxels[i] = image->voxels[i] <= lowest + 1e-6F * (highest - lowest) ? NAN : 0;
    return blanks;
}

static bool cuts(const Volume *blanks, const Drawing *drawing, const Scan *scan, double spare_ml)
{
    return drawing->volume_ml > 0 &&
           coverage_of_region(scan, blanks, drawing->region, spare_ml) == COVERAGE_CUT;
}

/* A model may stop short of the blank and round off what is left. Then the blank lies where a
 * whole globe has its cornea and its lids. */
static bool flattens(const Volume *blanks, const Drawing *globe, const Scan *scan)
{
    if (globe->volume_ml < NEWBORN_GLOBE_ML)
        return false;
    const double radius = ellipsoid_ball_radius(globe->volume_ml) + COVER_MM;
    return coverage_of_ball(scan, blanks, region_centre(globe->region), radius, GLOBE_SPARE_ML) ==
           COVERAGE_CUT;
}

static bool hides_globe(const Drawing *globe, const Scan *scan, Vec3 eye)
{
    g_autoptr(Volume) blanks = blanks_of(globe->image);
    return cuts(blanks, globe, scan, GLOBE_SPARE_ML) || flattens(blanks, globe, scan) ||
           coverage_of_ball(scan, blanks, eye, EYE_CORE_MM, GLOBE_SPARE_ML) == COVERAGE_CUT;
}

static bool hides_orbit(const Drawing *orbit, const Scan *scan)
{
    g_autoptr(Volume) blanks = blanks_of(orbit->image);
    return cuts(blanks, orbit, scan, ORBIT_SPARE_ML);
}

bool defacing_check(const Drawing *globes, const Drawing *orbits, const Scan *scan,
                    const Pose *pose, GError **error)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (hides_globe(&globes[side], scan, pose->eye[side]) ||
            (orbits != NULL && hides_orbit(&orbits[side], scan)))
            return error_set(
                error, ERROR_UNSUITABLE,
                "The images are blank over part of the eyes or orbits, as they are after "
                "defacing. Send the series as it came from the scanner.");
    /* Far likelier than two lost eyes is a contrast that the model does not know. */
    return fmax(globes[SIDE_RIGHT].volume_ml, globes[SIDE_LEFT].volume_ml) >= NEWBORN_GLOBE_ML ||
           error_set(error, ERROR_UNSUITABLE,
                     "Neither globe can be made out on this sequence. Send a T1 or T2 series.");
}

#include "coverage.h"

#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"

/* A cap cut from a round structure of radius R, with a face of area A, has a volume of about
 * A^2 / (4 pi R). This judges the cut for a model that stops drawing where the scan stops. */
static double cap_behind_face(const Volume *image, const Volume *region)
{
    const Grid *grid = &image->grid;
    double squared = 0;
    size_t count = grid_count(grid), stride = 1;
    for (int axis = 0; axis < 3; stride *= grid->size[axis++]) {
        Vec3 face = vec3_cross(grid->step[(axis + 1) % 3], grid->step[(axis + 2) % 3]);
        double ahead = 0, behind = 0;
        for (size_t i = stride; i + stride < count; i++)
            if (region->voxels[i] > REGION_LEVEL && !isnan(image->voxels[i])) {
                ahead += isnan(image->voxels[i + stride]) ? 1 : 0;
                behind += isnan(image->voxels[i - stride]) ? 1 : 0;
            }
        squared += (ahead * ahead + behind * behind) * vec3_dot(face, face);
    }
    if (squared == 0)
        return 0;
    double radius = ellipsoid_ball_radius(region_ml(region));
    return squared / (4 * G_PI * radius) / 1000;
}

static bool is_all_seen(const Volume *image)
{
    int unseen = 0;
    for (size_t i = 0, count = grid_count(&image->grid); i < count; i++)
        unseen |= isnan(image->voxels[i]);
    return unseen == 0;
}

static double unseen_ml(const Volume *image, const Volume *region)
{
    double voxels = 0;
    for (size_t i = 0, count = grid_count(&image->grid); i < count; i++)
        voxels += region->voxels[i] > REGION_LEVEL && isnan(image->voxels[i]);
    return voxels * grid_voxel_mm3(&image->grid) / 1000;
}

Coverage coverage_of_region(const Scan *scan, const Volume *image, const Volume *region,
                            double spare_ml)
{
    double low = 0, high = 0, voxel = 0;
    region_extent(region, scan->normal, &low, &high);
    for (int axis = 0; axis < 3; axis++)
        voxel = fmax(voxel, fabs(vec3_dot(image->grid.step[axis], scan->normal)));
    if (scan_has_gap(scan, low - voxel, high + voxel))
        return COVERAGE_GAP;
    if (is_all_seen(image))
        return COVERAGE_WHOLE;
    double missing = fmax(unseen_ml(image, region), cap_behind_face(image, region));
    return missing > spare_ml ? COVERAGE_CUT : COVERAGE_WHOLE;
}

Coverage coverage_of_ball(const Scan *scan, const Volume *image, Vec3 centre, double radius,
                          double spare_ml)
{
    g_autoptr(Volume) ball = volume_new(&image->grid);
    for (size_t i = 0, count = grid_count(&ball->grid); i < count; i++)
        ball->voxels[i] =
            vec3_length(vec3_sub(grid_point_at(&ball->grid, i), centre)) < radius ? 1 : 0;
    return coverage_of_region(scan, image, ball, spare_ml);
}

char *coverage_reason(Coverage coverage, const char *side, const char *structure)
{
    g_assert(coverage != COVERAGE_WHOLE);
    if (coverage == COVERAGE_GAP)
        return g_strdup_printf("Slices are missing through the %s %s.", side, structure);
    return g_strdup_printf("The scan cuts the %s %s.", side, structure);
}

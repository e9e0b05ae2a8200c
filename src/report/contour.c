#include "contour.h"

#define LEVEL 0.5F

static double coverage_in_slice(const Scan *scan, const Mask *mask, int slice, Vec3 point)
{
    const Vec3 at = scan_project(scan, slice, point);
    const int column = (int)floor(at.x);
    const int row = (int)floor(at.y);
    double coverage = 0;
    for (int j = row; j <= row + 1; j++)
        for (int i = column; i <= column + 1; i++)
            if (mask_get(mask, i, j, slice))
                coverage += (1 - fabs(at.x - i)) * (1 - fabs(at.y - j));
    return coverage;
}

/* The mask at any point, interpolated between the true positions of the slices around it. */
static float coverage_at(const Scan *scan, const Mask *mask, Vec3 point)
{
    const double height = vec3_dot(point, scan->normal);
    const int first = MAX(mask->first[2] - 1, 0);
    const int last = MIN(mask->first[2] + mask->size[2], scan->count - 1);
    if (height < scan_height(scan, first) || height >= scan_height(scan, last))
        return 0;
    const int below = scan_slice_below(scan, height);
    const double floor_height = scan_height(scan, below);
    const double share = (height - floor_height) / (scan_height(scan, below + 1) - floor_height);
    return (float)((1 - share) * coverage_in_slice(scan, mask, below, point) +
                   share * coverage_in_slice(scan, mask, below + 1, point));
}

/* Marching squares: joins, in pairs, the points where the level crosses the sides of a cell. */
static void trace_cell(cairo_t *cr, const Volume *coverage, int i, int j)
{
    static const int CORNERS[5][2] = {{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}};
    bool started = false;
    for (int side = 0; side < 4; side++) {
        const int *from = CORNERS[side];
        const int *to = CORNERS[side + 1];
        const float a = coverage->voxels[grid_offset(&coverage->grid, i + from[0], j + from[1], 0)];
        const float b = coverage->voxels[grid_offset(&coverage->grid, i + to[0], j + to[1], 0)];
        if ((a < LEVEL) == (b < LEVEL))
            continue;
        const double share = (LEVEL - a) / (b - a);
        const double x = i + 0.5 + from[0] + share * (to[0] - from[0]);
        const double y = j + 0.5 + from[1] + share * (to[1] - from[1]);
        if (started)
            cairo_line_to(cr, x, y);
        else
            cairo_move_to(cr, x, y);
        started = !started;
    }
}

void contour_trace(cairo_t *cr, const Scan *scan, const Mask *mask, const Grid *plane)
{
    g_autoptr(Volume) coverage = volume_new(plane);
    for (size_t i = 0; i < grid_count(plane); i++)
        coverage->voxels[i] = coverage_at(scan, mask, grid_point_at(plane, i));
    for (int j = 0; j + 1 < plane->size[1]; j++)
        for (int i = 0; i + 1 < plane->size[0]; i++)
            trace_cell(cr, coverage, i, j);
}

#include "contour.h"

#include "orbitd/volume/region.h"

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
        if ((a < REGION_LEVEL) == (b < REGION_LEVEL))
            continue;
        const double share = (REGION_LEVEL - a) / (b - a);
        const double x = i + 0.5 + from[0] + share * (to[0] - from[0]);
        const double y = j + 0.5 + from[1] + share * (to[1] - from[1]);
        if (started)
            cairo_line_to(cr, x, y);
        else
            cairo_move_to(cr, x, y);
        started = !started;
    }
}

/* Most cells lie wholly on one side. */
static bool is_crossed(const float *top, const float *bottom)
{
    const int inside = (top[0] >= REGION_LEVEL) + (top[1] >= REGION_LEVEL) +
                       (bottom[0] >= REGION_LEVEL) + (bottom[1] >= REGION_LEVEL);
    return inside % 4 != 0;
}

/* The plane's voxels under the region's grid, with one to spare. False if it cuts none of that. */
static bool find_overlap(const Grid *region, const Grid *plane, int first[2], int size[2])
{
    double low[3] = {INFINITY, INFINITY, INFINITY}, high[3] = {-INFINITY, -INFINITY, -INFINITY};
    for (int corner = 0; corner < 8; corner++) {
        const Vec3 at = grid_index(plane, grid_point(region, corner & 1 ? region->size[0] - 1 : 0,
                                                     corner & 2 ? region->size[1] - 1 : 0,
                                                     corner & 4 ? region->size[2] - 1 : 0));
        const double index[3] = {at.x, at.y, at.z};
        for (int axis = 0; axis < 3; axis++)
            low[axis] = fmin(low[axis], index[axis]), high[axis] = fmax(high[axis], index[axis]);
    }
    for (int axis = 0; axis < 2; axis++) {
        first[axis] = (int)CLAMP(low[axis] - 1, 0, plane->size[axis]);
        size[axis] = (int)CLAMP(high[axis] + 2, 0, plane->size[axis]) - first[axis];
    }
    return low[2] <= 0 && high[2] >= 0 && size[0] > 0 && size[1] > 0;
}

void contour_trace(cairo_t *cr, const Volume *region, const Grid *plane)
{
    Grid part = *plane;
    int first[2];
    if (!find_overlap(&region->grid, plane, first, part.size))
        return;
    part.origin = grid_point(plane, first[0], first[1], 0);
    g_autoptr(Volume) cut = volume_new(&part);
    const int width = part.size[0];
    const Vec3 step = grid_shift(&region->grid, part.step[0]);
    cairo_save(cr);
    cairo_translate(cr, first[0], first[1]);
    for (int j = 0; j < part.size[1]; j++) {
        float *row = cut->voxels + grid_offset(&part, 0, j, 0);
        volume_add_along(region, grid_index(&region->grid, grid_point(&part, 0, j, 0)), step, width,
                         0, row);
        for (int i = 0; j > 0 && i + 1 < width; i++)
            if (is_crossed(row + i - width, row + i))
                trace_cell(cr, cut, i, j - 1);
    }
    cairo_restore(cr);
}

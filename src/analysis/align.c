/* Gauss-Newton on the squared difference, with the first image's gradients. */
#include "align.h"

#define LEVER_MM 60.0

enum {
    BORDER = 4,
    ITERATIONS = 8
};

Vec3 align_planes(const Volume *first, const Volume *second)
{
    int columns = first->grid.size[0], rows = first->grid.size[1];
    double spacing = vec3_length(first->grid.step[0]);
    Vec3 move = {0};
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        /* The normal equations, damped so that a featureless image gives no move. A grid's steps
         * are a matrix, and grid_index() solves it. */
        Grid equations = {.step = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
        Vec3 wanted = {0};
        for (int j = BORDER; j < rows - BORDER; j++)
            for (int i = BORDER; i < columns - BORDER; i++) {
                const float *here = first->voxels + grid_offset(&first->grid, i, j, 0);
                double u = (i - (columns - 1) / 2.0) * spacing / LEVER_MM;
                double v = (j - (rows - 1) / 2.0) * spacing / LEVER_MM;
                Vec3 slope = {(here[1] - here[-1]) / 2.0, (here[columns] - here[-columns]) / 2.0,
                              0};
                slope.z = u * slope.y - v * slope.x;
                Vec3 there = {i + move.x - move.z * v, j + move.y + move.z * u, 0};
                wanted = vec3_step(wanted, slope, *here - volume_at(second, there, *here));
                equations.step[0] = vec3_step(equations.step[0], slope, slope.x);
                equations.step[1] = vec3_step(equations.step[1], slope, slope.y);
                equations.step[2] = vec3_step(equations.step[2], slope, slope.z);
            }
        move = vec3_add(move, grid_index(&equations, wanted));
    }
    return vec3_scale(move, spacing);
}

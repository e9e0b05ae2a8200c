/* Marching cubes without its table: the surface's trace on each face of a cell depends on that face
 * alone, so neighbours agree, and the traces of a cell join into loops that are then spanned. */
#include "orbitd/volume/mesh.h"

#include "orbitd/volume/region.h"

enum {
    CORNERS = 8,        /* bit n of a corner's number is its step along axis n */
    EDGES = 3 * CORNERS /* numbered by their axis and their first corner, so half are unused */
};

/* A vertex keeps this share of an edge from its ends, or those of several edges would coincide. */
#define CLEARANCE 0.02

typedef struct {
    const Grid *grid;
    int at[3];
    float values[CORNERS];
} Cell;

static float value_at(const Volume *region, int i, int j, int k)
{
    const int *size = region->grid.size;
    const bool within = i >= 0 && j >= 0 && k >= 0 && i < size[0] && j < size[1] && k < size[2];
    return within ? fmaxf(region->voxels[grid_offset(&region->grid, i, j, k)], 0) : 0;
}

static bool is_inside(const Cell *cell, int corner)
{
    return cell->values[corner] > REGION_LEVEL;
}

static int edge_between(int one, int other)
{
    return (one ^ other) / 2 * CORNERS + (one & other);
}

/* All four cells around an edge do the same sums. */
static Vec3 vertex_on(const Cell *cell, int edge)
{
    const int axis = edge / CORNERS, corner = edge % CORNERS;
    const double from = cell->values[corner], to = cell->values[corner | 1 << axis];
    double index[3];
    for (int i = 0; i < 3; i++)
        index[i] = cell->at[i] + (corner >> i & 1);
    index[axis] += CLAMP((REGION_LEVEL - from) / (to - from), CLEARANCE, 1 - CLEARANCE);
    return grid_point(cell->grid, index[0], index[1], index[2]);
}

/* Going round the face anticlockwise, each edge that enters the region leads to the next that
 * leaves it. So corners that touch only across the face are kept apart. */
static void trace_face(const Cell *cell, int axis, int far, int next[EDGES])
{
    const int u = 1 << (axis + 2 - far) % 3, v = 1 << (axis + 1 + far) % 3, base = far << axis;
    const int round[4] = {base, base | u, base | u | v, base | v};
    for (int first = 0; first < 4; first++) {
        int last = (first + 1) % 4;
        if (is_inside(cell, round[first]) || !is_inside(cell, round[last]))
            continue;
        const int entry = edge_between(round[first], round[last]);
        while (is_inside(cell, round[(last + 1) % 4]))
            last = (last + 1) % 4;
        next[entry] = edge_between(round[last], round[(last + 1) % 4]);
    }
}

/* A long loop is spanned from its middle: a chord could lie in a face, where the next cell might
 * draw the same one. */
static void span_loop(const Vec3 *loop, int count, bool mirrored, GArray *triangles)
{
    const bool from_middle = count > 4;
    Vec3 hub = from_middle ? (Vec3){0} : loop[0];
    for (int i = 0; from_middle && i < count; i++)
        hub = vec3_step(hub, loop[i], 1.0 / count);
    for (int i = !from_middle; i < count - !from_middle; i++) {
        const Vec3 ends[2] = {loop[i], loop[(i + 1) % count]};
        g_array_append_vals(triangles, &(Triangle){{hub, ends[mirrored], ends[!mirrored]}}, 1);
    }
}

static void add_cell(const Cell *cell, bool mirrored, GArray *triangles)
{
    int next[EDGES];
    for (int edge = 0; edge < EDGES; edge++)
        next[edge] = -1;
    for (int face = 0; face < 6; face++)
        trace_face(cell, face / 2, face % 2, next);
    for (int first = 0; first < EDGES; first++) {
        Vec3 loop[EDGES];
        int count = 0;
        for (int edge = first; next[edge] >= 0;) {
            loop[count++] = vertex_on(cell, edge);
            const int after = next[edge];
            next[edge] = -1, edge = after;
        }
        if (count > 0)
            span_loop(loop, count, mirrored, triangles);
    }
}

GArray *mesh_of_region(const Volume *region)
{
    GArray *triangles = g_array_new(FALSE, FALSE, sizeof(Triangle));
    const Vec3 *step = region->grid.step;
    const bool mirrored = vec3_dot(step[0], vec3_cross(step[1], step[2])) < 0;
    const VoxelBox box = region_box(region, 0);
    for (int k = box.first[2] - 1; k < box.first[2] + box.size[2]; k++)
        for (int j = box.first[1] - 1; j < box.first[1] + box.size[1]; j++)
            for (int i = box.first[0] - 1; i < box.first[0] + box.size[0]; i++) {
                Cell cell = {&region->grid, .at = {i, j, k}};
                int inside = 0;
                for (int corner = 0; corner < CORNERS; corner++) {
                    cell.values[corner] =
                        value_at(region, i + corner % 2, j + corner / 2 % 2, k + corner / 4);
                    inside += is_inside(&cell, corner);
                }
                if (inside > 0 && inside < CORNERS)
                    add_cell(&cell, mirrored, triangles);
            }
    return triangles;
}

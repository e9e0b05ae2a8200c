#include "interior.h"

#include "orbitd/volume/region.h"

#define SLICE_REACH_MM 15.0

enum {
    WAYS = 27 /* to the neighbours in a cube, and its middle */
};

Interior interior_of(const Scan *scan, const Volume *region)
{
    const Vec3 centre = region_centre(region);
    return (Interior){region,
                      centre,
                      {vec3_unit(scan->column_step), vec3_unit(scan->row_step), scan->normal},
                      scan_coarseness(scan, centre, SLICE_REACH_MM)};
}

static Vec3 way_to_margin(const Interior *interior, Margin margin, int way)
{
    const int x = way % 3 - 1, y = way / 3 % 3 - 1, z = way / 9 - 1;
    Vec3 shift = vec3_scale(interior->axes[0], x * margin.mm);
    shift = vec3_step(shift, interior->axes[1], y * margin.mm);
    shift = vec3_step(shift, interior->axes[2],
                      z * hypot(margin.mm, margin.slices * interior->coarseness));
    return vec3_scale(shift, 1 / fmax(sqrt(x * x + y * y + z * z), 1));
}

static bool any_way(const Interior *interior, Vec3 point, Margin margin, bool inside)
{
    for (int way = 0; way < WAYS; way++)
        if (region_contains(interior->region,
                            vec3_add(point, way_to_margin(interior, margin, way))) == inside)
            return true;
    return false;
}

bool interior_holds(const Interior *interior, Vec3 point, Margin margin)
{
    return !any_way(interior, point, margin, false);
}

bool interior_is_near(const Interior *interior, Vec3 point, Margin margin)
{
    return any_way(interior, point, margin, true);
}

Volume *interior_core(const Interior *interior, Margin margin)
{
    const Grid *grid = &interior->region->grid;
    Vec3 shifts[WAYS];
    for (int way = 0; way < WAYS; way++)
        shifts[way] = grid_shift(grid, way_to_margin(interior, margin, way));
    Volume *core = volume_new(grid);
    g_autofree float *row = g_new(float, grid->size[0]);
    for (Span span = {0}; region_next_span(interior->region, &span);) {
        const Vec3 start = {span.at[0], span.at[1], span.at[2]};
        float *least = core->voxels + span.offset;
        for (int way = 0; way < WAYS; way++) {
            memset(row, 0, span.count * sizeof *row);
            volume_add_along(interior->region, vec3_add(start, shifts[way]), (Vec3){1, 0, 0},
                             span.count, 0, row);
            for (int i = 0; i < span.count; i++)
                least[i] = way == 0 ? row[i] : MIN(least[i], row[i]);
        }
    }
    return core;
}

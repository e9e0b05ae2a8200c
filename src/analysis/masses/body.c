#include "body.h"

#include "orbitd/volume/region.h"

static Vec3 falling_direction(const Volume *region, Vec3 point)
{
    const Vec3 at = grid_index(&region->grid, point), units[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    Vec3 fall = {0};
    for (int axis = 0; axis < 3; axis++) {
        const Vec3 step = region->grid.step[axis];
        const double drop = volume_at(region, vec3_sub(at, units[axis]), 0) -
                            volume_at(region, vec3_add(at, units[axis]), 0);
        fall = vec3_step(fall, step, drop / vec3_dot(step, step));
    }
    return fall;
}

Body body_of(const Volume *region)
{
    /* Over all directions, a surface crosses one and a half lines of voxels for each face's area.
     */
    Body body = {region, region_centre(region), region_points(region),
                 g_array_sized_new(FALSE, FALSE, sizeof(Patch), 1),
                 pow(grid_voxel_mm3(&region->grid), 2.0 / 3) / 1.5};
    g_autoptr(GArray) crossings = region_surface_points(region);
    EACH_IN (Vec3, point, crossings) {
        const Vec3 fall = falling_direction(region, *point);
        if (vec3_length(fall) > 0)
            g_array_append_vals(body.surface, &(Patch){*point, vec3_unit(fall)}, 1);
    }
    return body;
}

void body_clear(Body *body)
{
    g_array_unref(body->inside);
    g_array_unref(body->surface);
}

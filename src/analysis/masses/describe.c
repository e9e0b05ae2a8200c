#include "describe.h"

#include "bone.h"
#include "form.h"
#include "neighbours.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "place.h"
#include "tissue.h"

#define VOXEL_MM 0.8 /* fine enough for a thin wall, whatever grid the models work on */

static Grid grid_around(const Setting *setting, const Volume *region, double margin_mm)
{
    const Pose *pose = &setting->findings->pose;
    const Vec3 axes[3] = {pose->left, pose->back, pose->up};
    Vec3 centre = {0}, steps[3];
    int size[3];
    for (int axis = 0; axis < 3; axis++) {
        double low = 0, high = 0;
        region_extent(region, axes[axis], &low, &high);
        centre = vec3_step(centre, axes[axis], (low + high) / 2);
        steps[axis] = vec3_scale(axes[axis], VOXEL_MM);
        size[axis] = (int)ceil((high - low + 2 * margin_mm) / VOXEL_MM);
    }
    return grid_centred(centre, steps, size);
}

static Grid mirrored_grid(const Setting *setting, const Grid *grid)
{
    Grid mirrored = *grid;
    mirrored.origin = setting_mirrored(setting, grid->origin);
    for (int axis = 0; axis < 3; axis++)
        mirrored.step[axis] = vec3_sub(
            setting_mirrored(setting, vec3_add(grid->origin, grid->step[axis])), mirrored.origin);
    return mirrored;
}

static bool read_the_scan(const Setting *setting, const Body *body, Description *description,
                          GError **error)
{
    const bool with_bone = setting->scan->modality == MODALITY_CT && setting->own.whole &&
                           setting->other.whole &&
                           description->compartment != COMPARTMENT_INTRAOCULAR;
    const Grid grid = grid_around(setting, body->region, BONE_REACH_MM);
    Volume *images[2] = {0};
    if (!resample_scan(setting->scan, (Grid[]){grid, mirrored_grid(setting, &grid)},
                       with_bone ? 2 : 1, images, error))
        return false;
    tissue_describe(setting, body, images[0], images[1], description);
    if (with_bone)
        bone_describe(setting, body, images[0], images[1], description);
    volume_free(images[0]);
    volume_free(images[1]);
    return true;
}

bool describe_mass(const Setting *setting, Outline *mass, GError **error)
{
    Description *description = mass->description;
    g_auto(Body) body = body_of(mass->surface);
    place_describe(setting, &body, description);
    if (description->compartment != COMPARTMENT_INTRAOCULAR)
        neighbours_describe(setting, &body, description);
    if (mass->reason != NULL)
        return true;
    form_describe(setting, &body, description);
    return read_the_scan(setting, &body, description, error);
}

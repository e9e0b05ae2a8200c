#include "protrusion.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"

#define BONE_HU 250.0F
#define METAL_HU 2900.0F
#define PIXEL_MM 0.25
#define LEAST_RIM_MM2 20.0

/* The rim is looked for in a box beside the eye, this far outwards and backwards at its middle. */
#define BOX_OUTWARD_MM 23.0
#define BOX_BACK_MM 10.0

/* The two rims of a head lie level within this, unless one is broken or was mistaken. */
#define MOST_SKEW_MM 9.0

enum {
    BOX_COLUMNS = 104,
    BOX_ROWS = 176
};

static Grid box_grid(const Pose *pose, Side side)
{
    Vec3 outward = vec3_scale(pose->left, side == SIDE_LEFT ? 1 : -1);
    Vec3 centre =
        vec3_step(vec3_step(pose->eye[side], outward, BOX_OUTWARD_MM), pose->back, BOX_BACK_MM);
    const Vec3 steps[3] = {vec3_scale(outward, PIXEL_MM), vec3_scale(pose->back, PIXEL_MM),
                           vec3_scale(pose->up, PIXEL_MM)};
    return grid_centred(centre, steps, (const int[]){BOX_COLUMNS, BOX_ROWS, 1});
}

/* The foremost point of the largest piece of bone. A plate on the rim, or a scan that ends in
 * front of it, leaves the true point unknown. */
static bool find_rim(const Volume *image, Vec3 *rim)
{
    g_autoptr(Volume) bone = volume_new(&image->grid);
    size_t count = grid_count(&image->grid), first = count, pixels = 0;
    for (size_t i = 0; i < count; i++)
        bone->voxels[i] = image->voxels[i] > BONE_HU ? 1 : 0;
    region_keep_largest(bone);
    for (size_t i = 0; i < count; i++) {
        if (bone->voxels[i] <= REGION_LEVEL)
            continue;
        if (image->voxels[i] > METAL_HU)
            return false;
        first = MIN(first, i);
        pixels++;
    }
    if ((double)pixels * PIXEL_MM * PIXEL_MM < LEAST_RIM_MM2 || first < BOX_COLUMNS ||
        isnan(image->voxels[first - BOX_COLUMNS]))
        return false;
    *rim = vec3_step(grid_point_at(&image->grid, first), image->grid.step[1], -0.5);
    return true;
}

bool protrusion_measure(const Scan *scan, const Pose *pose, const Outlines *globes,
                        GlobeFindings *findings, GError **error)
{
    if (scan->modality != MODALITY_CT) {
        findings->no_protrusion_reason =
            g_strdup("It is measured on CT only, since MRI does not show the bony rim sharply.");
        return true;
    }
    const Grid grids[SIDE_COUNT] = {box_grid(pose, SIDE_RIGHT), box_grid(pose, SIDE_LEFT)};
    Volume *images[SIDE_COUNT];
    if (!resample_scan(scan, grids, SIDE_COUNT, images, error))
        return false;
    Vec3 rims[SIDE_COUNT] = {0};
    bool found = true;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        found = found && find_rim(images[side], &rims[side]);
        volume_free(images[side]);
    }
    Vec3 line = vec3_sub(rims[SIDE_LEFT], rims[SIDE_RIGHT]);
    if (!found || fabs(vec3_dot(line, pose->back)) > MOST_SKEW_MM) {
        findings->no_protrusion_reason =
            g_strdup("The lateral rims of both orbits could not be found.");
        return true;
    }
    Vec3 forward = vec3_unit(vec3_cross(line, pose->up));
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (isnan(findings->side[side].volume_ml))
            continue;
        const Volume *globe = globes->side[side].region;
        Vec3 centre = region_centre(globe);
        double ahead =
            vec3_dot(vec3_sub(centre, rims[side]), forward) + region_reach(globe, centre, forward);
        findings->protrusion_mm[side] = findings_round(ahead, 1);
    }
    return true;
}

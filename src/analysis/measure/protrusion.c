#include "protrusion.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"

#define BONE_HU 250.0F
#define METAL_HU 2900.0F
#define PIXEL_MM 0.25
#define LEAST_WALL_MM2 20.0
#define LEAST_PIECE_MM2 4.0
#define FURTHEST_PIECE_MM 20.0

/* The rim is looked for in a box beside the eye, this far outwards and backwards at its middle. */
#define BOX_OUTWARD_MM 23.0
#define BOX_BACK_MM 10.0

/* The corner points this far forward of sideways. On the training CTs the rim lies before it. */
#define CORNER_ANGLE (G_PI / 6)
#define CORNER_MM 0.5
#define RIM_BEFORE_CORNER_MM 0.5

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

typedef struct {
    size_t first; /* its foremost pixel */
    double mm2;
    bool metal;
} Piece;

static Piece piece_of(const Volume *region, const Volume *image)
{
    Piece piece = {.first = grid_count(&image->grid)};
    for (size_t i = piece.first; i-- > 0;)
        if (region->voxels[i] > REGION_LEVEL) {
            piece.first = i;
            piece.mm2 += PIXEL_MM * PIXEL_MM;
            piece.metal |= image->voxels[i] > METAL_HU;
        }
    return piece;
}

/* The wall runs forwards and outwards, which tells its rim from an implant on the globe. */
static bool continues_wall(const Volume *region, size_t tip)
{
    const Grid *grid = &region->grid;
    Vec3 way = vec3_sub(region_centre(region), grid_point_at(grid, tip));
    return vec3_dot(way, grid->step[0]) > 0 && vec3_dot(way, grid->step[1]) < 0 &&
           vec3_length(way) < FURTHEST_PIECE_MM;
}

/* The foremost point of the largest piece of bone, or of one that a thin or broken wall parts from
 * it. A plate on the rim, or a scan that ends in front of it, leaves the true point unknown. */
static bool find_rim(const Volume *image, Vec3 *rim)
{
    g_autoptr(Volume) bone = volume_new(&image->grid);
    for (size_t i = 0, count = grid_count(&image->grid); i < count; i++)
        bone->voxels[i] = image->voxels[i] > BONE_HU ? 1 : 0;
    g_autoptr(Volume) largest = region_take_largest(bone);
    Piece front = piece_of(largest, image);
    if (front.mm2 < LEAST_WALL_MM2)
        return false;
    while (!front.metal) {
        g_autoptr(Volume) next = region_take_largest(bone);
        Piece piece = piece_of(next, image);
        if (piece.mm2 < LEAST_PIECE_MM2)
            break;
        if (continues_wall(next, front.first))
            front = piece;
    }
    if (front.metal || front.first < BOX_COLUMNS || isnan(image->voxels[front.first - BOX_COLUMNS]))
        return false;
    *rim = vec3_step(grid_point_at(&image->grid, front.first), image->grid.step[1], -0.5);
    return true;
}

static bool find_rims_on_ct(const Scan *scan, const Pose *pose, Vec3 rims[SIDE_COUNT], bool *found,
                            GError **error)
{
    const Grid grids[SIDE_COUNT] = {box_grid(pose, SIDE_RIGHT), box_grid(pose, SIDE_LEFT)};
    Volume *images[SIDE_COUNT];
    if (!resample_scan(scan, grids, SIDE_COUNT, images, error))
        return false;
    *found = find_rim(images[SIDE_RIGHT], &rims[SIDE_RIGHT]) &&
             find_rim(images[SIDE_LEFT], &rims[SIDE_LEFT]);
    for (Side side = 0; side < SIDE_COUNT; side++)
        volume_free(images[side]);
    return true;
}

static bool is_outlined(const Drawing *orbit)
{
    return orbit->volume_ml > catalog_subject(OF_ORBITS)->smallest_ml;
}

/* MRI does not show the rim sharply, so it is placed by the corner where the orbit's entrance meets
 * its lateral wall. The corner is round: points count by how near they come to its tip. */
static bool find_corner(const Drawing *orbit, const Pose *pose, Side side, Vec3 *rim)
{
    if (!is_outlined(orbit))
        return false;
    const Vec3 outward = vec3_scale(pose->left, side == SIDE_LEFT ? 1 : -1);
    const Vec3 tip =
        vec3_step(vec3_scale(outward, cos(CORNER_ANGLE)), pose->back, -sin(CORNER_ANGLE));
    Vec3 from = region_centre(orbit->region), sum = {0};
    from = vec3_step(from, pose->up, vec3_dot(vec3_sub(pose->eye[side], from), pose->up));
    double total = 0;
    for (int degrees = 0; degrees < 90; degrees++) {
        const double angle = degrees * G_PI / 180;
        const Vec3 way = vec3_step(vec3_scale(outward, cos(angle)), pose->back, -sin(angle));
        const Vec3 edge = vec3_scale(way, region_reach(orbit->region, from, way));
        const double weight = exp(vec3_dot(edge, tip) / CORNER_MM);
        sum = vec3_step(sum, edge, weight), total += weight;
    }
    const Vec3 corner = vec3_step(from, sum, 1 / total);
    *rim = vec3_step(corner, pose->back, -RIM_BEFORE_CORNER_MM);
    return region_contains(orbit->region, from) && !isnan(volume_at_point(orbit->image, *rim));
}

/* An eye that is pushed forward skews the line between the two, but not that between the orbits. */
static Pose levelled(Pose pose, const Drawing *orbits)
{
    if (orbits == NULL || !is_outlined(&orbits[SIDE_RIGHT]) || !is_outlined(&orbits[SIDE_LEFT]))
        return pose;
    const Vec3 across =
        vec3_sub(region_centre(orbits[SIDE_LEFT].region), region_centre(orbits[SIDE_RIGHT].region));
    pose.back = vec3_unit(vec3_cross(pose.up, across));
    pose.left = vec3_cross(pose.back, pose.up);
    return pose;
}

bool protrusion_measure(const Scan *scan, const Drawing *orbits, Findings *findings, GError **error)
{
    const Pose *pose = &findings->pose;
    const Structure *structure = catalog_subject(OF_GLOBES);
    Measurement *protrusion = findings_measurement(
        findings, findings_outline(findings, structure, SIDE_RIGHT), "protrusion");
    const Pose level = levelled(*pose, orbits);
    Vec3 rims[SIDE_COUNT] = {0};
    bool found = false;
    if (scan->modality == MODALITY_CT) {
        if (!find_rims_on_ct(scan, pose, rims, &found, error))
            return false;
    } else if (orbits != NULL) {
        found = find_corner(&orbits[SIDE_RIGHT], &level, SIDE_RIGHT, &rims[SIDE_RIGHT]) &&
                find_corner(&orbits[SIDE_LEFT], &level, SIDE_LEFT, &rims[SIDE_LEFT]);
    } else {
        protrusion->reason = g_strdup("On MRI it needs the analysis of the orbits.");
        return true;
    }
    Vec3 line = vec3_sub(rims[SIDE_LEFT], rims[SIDE_RIGHT]);
    if (!found ||
        fmin(fabs(vec3_dot(line, pose->back)), fabs(vec3_dot(line, level.back))) > MOST_SKEW_MM) {
        protrusion->reason = g_strdup("The lateral rims of both orbits could not be found.");
        return true;
    }
    Vec3 forward = vec3_unit(vec3_cross(line, pose->up));
    protrusion->baseline = (Line){rims[SIDE_RIGHT], rims[SIDE_LEFT]};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Volume *globe = findings_outline(findings, structure, side)->surface;
        if (globe == NULL)
            continue;
        Vec3 centre = region_centre(globe);
        const Vec3 front = vec3_step(centre, forward, region_reach(globe, centre, forward));
        const double ahead = vec3_dot(vec3_sub(front, rims[side]), forward);
        measurement_set(protrusion, side, ahead);
        protrusion->line[side] = (Line){vec3_step(front, forward, -ahead), front};
    }
    return true;
}

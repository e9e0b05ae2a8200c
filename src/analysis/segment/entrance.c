#include "entrance.h"

#include "orbitd/volume/region.h"

#include <float.h>

#define BONE_HU 180.0F
#define PLATE_HU 2600.0F
#define EDGE_SHARE 0.55F /* of the bone's own density, so that the kernel matters little */

/* The rim is where a line that comes from within the opening and from the front meets bone. */
#define APPROACH (55 * G_PI / 180)
#define STEP_MM 0.5

/* That line comes to rest before the lacrimal crest, on the nose, and behind the front of the
 * lateral rim. Thick slices smear the rim forward. Both were measured on the training heads. */
#define NASAL_SETBACK_MM 1.5
#define SMEAR_FROM_MM 2.5
#define SMEAR_PER_MM 0.15

/* A point that is further off, as at a notch or a fragment, pulls no harder. It still pulls, so the
 * fit has one solution, which moves little when a point comes or goes. */
#define OUTLIER_MM 1.0
#define FURTHEST_MM 8.0 /* that the network's entrance is carried forward */

enum {
    DIRECTIONS = 64,
    LEAST_POINTS = 36,
    LEAST_AGREEING = 18,
    STEPS_BEFORE = 12,  /* of that line's way, before the corner of the network's outline */
    STEPS_FURTHER = 20, /* where that outline reaches past the rim, so the line began in bone */
    STEPS = 36,
    HALF_LINE = 10,
    DEPTH_STEPS = 7, /* over which the bone's density is taken */
    TERMS = 5,
    ROUNDS = 60
};

/* The entrance is a tilted saddle, which is what a film on the rim would be. Its bend is held near
 * that of the training heads. All are in units of the rim's radius. */
static const double USUAL[TERMS] = {0, -0.32, -0.16, 0.2, 0.075}, HOLD[TERMS] = {0, 0, 0, 4, 4};

/* Lengths are in voxels, and x and z count from the orbit's axis. */
typedef struct {
    double x, z, mm;
    double reach[DIRECTIONS], depth[DIRECTIONS]; /* of the rim; the depth is NAN if unseen */
    double radius, terms[TERMS];
} Entrance;

static double angle_of(int direction)
{
    return 2 * G_PI * direction / DIRECTIONS;
}

/* In a half plane through the axis, whose points have an x outwards and a y backwards. */
static float value_at(const Volume *volume, const Entrance *entrance, Vec3 outward, Vec3 point,
                      float outside)
{
    return volume_at(volume, vec3_step((Vec3){entrance->x, point.y, entrance->z}, outward, point.x),
                     outside);
}

/* Where the network's entrance meets the wall. Points count by how near they come to the tip. */
static Vec3 corner_of(const Volume *orbit, const Entrance *entrance, Vec3 outward, double middle)
{
    Vec3 sum = {0};
    double total = DBL_MIN;
    for (int y = 0; y < middle; y++)
        for (int x = orbit->grid.size[0] / 2; x > 0; x--)
            if (value_at(orbit, entrance, outward, (Vec3){x, y, 0}, 0) > REGION_LEVEL) {
                const double weight = exp((x - y) * entrance->mm);
                sum = vec3_step(sum, (Vec3){x + 1 / entrance->mm, y, 0}, weight), total += weight;
                break;
            }
    return vec3_scale(sum, 1 / total);
}

static int first_above(const float *values, float level)
{
    int step = 0;
    while (step < STEPS && !(values[step] > level))
        step++;
    return step;
}

static bool find_rim(const Volume *image, const Entrance *entrance, Vec3 outward, int before,
                     Vec3 *rim)
{
    const double step = STEP_MM / entrance->mm;
    const Vec3 ahead = {step * sin(APPROACH), step * cos(APPROACH), 0},
               along = {ahead.y, -ahead.x, 0};
    const Vec3 start = vec3_step(*rim, ahead, -before);
    float hu[STEPS][2 * HALF_LINE + 1], most[STEPS], peak = 0;
    for (int s = 0; s < STEPS; s++) {
        most[s] = -INFINITY;
        for (int t = 0; t <= 2 * HALF_LINE; t++) {
            const Vec3 point = vec3_step(vec3_step(start, ahead, s), along, t - HALF_LINE);
            hu[s][t] = value_at(image, entrance, outward, point, -INFINITY);
            most[s] = fmaxf(most[s], hu[s][t]);
        }
    }
    const int first = first_above(most, BONE_HU);
    if (first == 0 || first > STEPS - DEPTH_STEPS)
        return false;
    for (int s = first; s < first + DEPTH_STEPS; s++)
        peak = fmaxf(peak, most[s]);
    if (peak > PLATE_HU)
        return false;
    const float level = fmaxf(BONE_HU, EDGE_SHARE * peak);
    const int edge = first_above(most, level);
    double sum = 0, total = 0;
    for (int t = 0; t <= 2 * HALF_LINE; t++) {
        if (abs(t - HALF_LINE) < HALF_LINE / 2 && isnan(hu[edge][t] + hu[edge - 1][t]))
            return false; /* the scan ends there */
        const double weight = fmax(hu[edge][t] - 0.8 * level, 0);
        sum += weight * (t - HALF_LINE), total += weight;
    }
    const double past = (most[edge] - level) / (most[edge] - most[edge - 1]);
    *rim = vec3_step(vec3_step(start, ahead, edge - past), along, sum / total);
    return true;
}

static void shapes_at(const Entrance *entrance, double x, double z, double shapes[TERMS])
{
    const double r = entrance->radius;
    memcpy(shapes, (double[]){r, x, z, (x * x - z * z) / r, 2 * x * z / r}, TERMS * sizeof *shapes);
}

static double depth_at(const Entrance *entrance, const double shapes[TERMS])
{
    double depth = 0;
    for (int term = 0; term < TERMS; term++)
        depth += entrance->terms[term] * shapes[term];
    return depth;
}

/* One term at a time, by weighted least squares. Gives how many points agree with the result. */
static double fit(Entrance *entrance)
{
    double shapes[DIRECTIONS][TERMS], agreeing = 0;
    for (int d = 0; d < DIRECTIONS; d++)
        shapes_at(entrance, entrance->reach[d] * cos(angle_of(d)),
                  entrance->reach[d] * sin(angle_of(d)), shapes[d]);
    memcpy(entrance->terms, USUAL, sizeof USUAL);
    for (int round = 0; round < ROUNDS; round++) {
        const int term = round % TERMS;
        double stiffness = HOLD[term] * entrance->radius * entrance->radius;
        double pull = stiffness * (USUAL[term] - entrance->terms[term]);
        agreeing = 0;
        for (int d = 0; d < DIRECTIONS; d++) {
            const double miss = entrance->depth[d] - depth_at(entrance, shapes[d]);
            if (isnan(miss))
                continue;
            const double off = round < TERMS ? 0 : miss * entrance->mm / OUTLIER_MM;
            const double weight = 1 / sqrt(1 + off * off), shape = shapes[d][term];
            pull += weight * shape * miss, stiffness += weight * shape * shape, agreeing += weight;
        }
        entrance->terms[term] += pull / stiffness;
    }
    return agreeing;
}

static bool find(const Volume *image, double slices_mm, const Volume *orbit, Entrance *entrance)
{
    const Vec3 centre = grid_index(&orbit->grid, region_centre(orbit));
    *entrance = (Entrance){.x = centre.x, .z = centre.z, .mm = vec3_length(orbit->grid.step[1])};
    const double smear = SMEAR_PER_MM * fmax(slices_mm - SMEAR_FROM_MM, 0);
    int points = 0;
    for (int d = 0; d < DIRECTIONS; d++) {
        const Vec3 outward = {cos(angle_of(d)), 0, sin(angle_of(d))};
        Vec3 rim = corner_of(orbit, entrance, outward, centre.y);
        const bool found = find_rim(image, entrance, outward, STEPS_BEFORE, &rim) ||
                           find_rim(image, entrance, outward, STEPS_FURTHER, &rim);
        const double setback = smear + NASAL_SETBACK_MM * outward.x;
        entrance->depth[d] = found ? rim.y + setback / entrance->mm : NAN;
        entrance->reach[d] = rim.x;
        entrance->radius += rim.x / DIRECTIONS;
        points += found;
    }
    return points >= LEAST_POINTS && fit(entrance) >= LEAST_AGREEING;
}

static bool is_in_opening(const Entrance *entrance, double x, double z)
{
    const long nearest = lround(atan2(z, x) / angle_of(1)) + DIRECTIONS;
    return hypot(x, z) < entrance->reach[nearest % DIRECTIONS];
}

/* One line of voxels from front to back is carried forward to the entrance, or cut off at it. */
static void close_line(const Volume *image, const Entrance *entrance, int i, int k, Volume *orbit)
{
    const int length = orbit->grid.size[1];
    const size_t stride = orbit->grid.size[0], offset = grid_offset(&orbit->grid, i, 0, k);
    const float *hu = image->voxels + offset;
    float *line = orbit->voxels + offset;
    double shapes[TERMS];
    shapes_at(entrance, i - entrance->x, k - entrance->z, shapes);
    const double depth = depth_at(entrance, shapes);
    int front = 0;
    while (front < length - 1 && line[front * stride] <= REGION_LEVEL)
        front++;
    if (front < length - 1 && (front - depth) * entrance->mm < FURTHEST_MM &&
        is_in_opening(entrance, i - entrance->x, k - entrance->z)) {
        const float value = MAX(line[front * stride], line[(front + 1) * stride]);
        for (int j = front; j >= 0 && j > depth - 1 && hu[j * stride] < BONE_HU; j--)
            line[j * stride] = value;
    }
    for (int j = 0; j < length && j < depth + 1; j++)
        line[j * stride] = MIN(line[j * stride], (float)MAX(REGION_LEVEL + (j - depth) / 2, 0));
}

bool entrance_close(const Volume *image, double slices_mm, Volume *orbit)
{
    Entrance entrance;
    if (!find(image, slices_mm, orbit, &entrance))
        return false;
    for (int k = 0; k < orbit->grid.size[2]; k++)
        for (int i = 0; i < orbit->grid.size[0]; i++)
            close_line(image, &entrance, i, k, orbit);
    return true;
}

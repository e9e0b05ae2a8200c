#include "locate.h"

/* Wide enough for an infant and for the largest adult. */
#define EYES_APART_LEAST_MM 35.0
#define EYES_APART_MOST_MM 90.0
#define DEPTH_LEAST_MM 13.0
#define DEPTH_MOST_MM 42.0

/* Heads reach about 0.9, and plastic with round inserts 0.5. One orbit alone is weaker evidence. */
#define LEAST_CONFIDENCE 0.55
#define LEAST_SINGLE_CONFIDENCE 0.7

/* The cosine of the furthest that the head may be turned from the patient's axes. */
#define LEAST_ALIGNMENT 0.2

typedef struct {
    const Peak *eye, *depth;
} Orbit;

static double distance(const Peak *a, const Peak *b)
{
    return vec3_length(vec3_sub(a->point, b->point));
}

static double confidence(Orbit orbit)
{
    return (orbit.eye->height + orbit.depth->height) / 2;
}

static Vec3 inward(Orbit orbit)
{
    return vec3_sub(orbit.depth->point, orbit.eye->point);
}

static GArray *find_orbits(const GArray *peaks)
{
    GArray *orbits = g_array_new(FALSE, FALSE, sizeof(Orbit));
    for (guint i = 0; i < peaks->len; i++)
        for (guint j = 0; j < peaks->len; j++) {
            Orbit orbit = {&g_array_index(peaks, Peak, i), &g_array_index(peaks, Peak, j)};
            double depth = distance(orbit.eye, orbit.depth);
            if (orbit.eye->landmark == LANDMARK_EYE && orbit.depth->landmark == LANDMARK_DEPTH &&
                depth >= DEPTH_LEAST_MM && depth <= DEPTH_MOST_MM)
                g_array_append_val(orbits, orbit);
        }
    return orbits;
}

/* Two orbits of one head lie side by side and converge towards the back. */
static bool belong_together(Orbit a, Orbit b)
{
    double apart = distance(a.eye, b.eye), behind = distance(a.depth, b.depth);
    return apart >= EYES_APART_LEAST_MM && apart <= EYES_APART_MOST_MM && behind < apart &&
           behind > 0.4 * apart && vec3_dot(vec3_unit(inward(a)), vec3_unit(inward(b))) > 0.3;
}

static bool pose_of(Orbit a, Orbit b, Pose *pose, GError **error)
{
    pose->confidence = (confidence(a) + confidence(b)) / 2;
    bool a_is_right = a.eye->point.x < b.eye->point.x;
    pose->eye[SIDE_RIGHT] = (a_is_right ? a : b).eye->point;
    pose->eye[SIDE_LEFT] = (a_is_right ? b : a).eye->point;
    pose->left = vec3_unit(vec3_sub(pose->eye[SIDE_LEFT], pose->eye[SIDE_RIGHT]));
    pose->up = vec3_unit(vec3_cross(pose->left, vec3_add(inward(a), inward(b))));
    pose->back = vec3_cross(pose->up, pose->left);
    if (pose->left.x > LEAST_ALIGNMENT && pose->up.z > LEAST_ALIGNMENT)
        return true;
    return error_set(error, ERROR_UNSUITABLE,
                     "The head does not lie as the recorded patient position says, so left cannot "
                     "be told from right. Check the position that was entered at the scanner.");
}

/* The mirror image of an orbit's depth, in the plane midway between its eye and another. */
static Peak mirrored_depth(Orbit orbit, const Peak *eye)
{
    const Vec3 across = vec3_unit(vec3_sub(eye->point, orbit.eye->point));
    const Vec3 way = vec3_mirrored(inward(orbit), (Vec3){0}, across);
    return (Peak){.landmark = LANDMARK_DEPTH, .point = vec3_add(eye->point, way)};
}

/* On thick MRI the back of an orbit is often faint. Beside two sure eyes, one such will do.
 * `depth` takes the point that stands in for the other. */
static void pair_by_eyes(const GArray *peaks, const GArray *orbits, Orbit best[2], Peak *depth)
{
    double highest = LEAST_CONFIDENCE;
    for (guint i = 0; i < orbits->len; i++)
        for (guint j = 0; j < peaks->len; j++) {
            const Orbit *orbit = &g_array_index(orbits, Orbit, i);
            const Peak *eye = &g_array_index(peaks, Peak, j);
            if (eye->landmark != LANDMARK_EYE || eye == orbit->eye ||
                fmin(eye->height, orbit->eye->height) < LEAST_SINGLE_CONFIDENCE)
                continue;
            const Peak mirrored = mirrored_depth(*orbit, eye);
            if (confidence(*orbit) > highest && belong_together(*orbit, (Orbit){eye, &mirrored})) {
                highest = confidence(*orbit);
                *depth = mirrored;
                best[0] = *orbit, best[1] = (Orbit){eye, depth};
            }
        }
}

bool locate_pose(const GArray *peaks, Pose *pose, GError **error)
{
    g_autoptr(GArray) orbits = find_orbits(peaks);
    Orbit best[2] = {0};
    double best_pair = LEAST_CONFIDENCE, best_single = 0;
    for (guint i = 0; i < orbits->len; i++) {
        Orbit a = g_array_index(orbits, Orbit, i);
        best_single = fmax(best_single, confidence(a));
        for (guint j = 0; j < i; j++) {
            Orbit b = g_array_index(orbits, Orbit, j);
            double pair = (confidence(a) + confidence(b)) / 2;
            if (pair > best_pair && belong_together(a, b))
                best_pair = pair, best[0] = a, best[1] = b;
        }
    }
    Peak depth;
    if (best[0].eye == NULL)
        pair_by_eyes(peaks, orbits, best, &depth);
    if (best[0].eye != NULL)
        return pose_of(best[0], best[1], pose, error);
    return error_set(error, ERROR_UNSUITABLE, "%s Send a series that holds both eyes whole.",
                     best_single > LEAST_SINGLE_CONFIDENCE
                         ? "Only one orbit was found in the series."
                         : "No orbits were found in the series.");
}

/* Filters on a region, and measures that hold for any shape, also a hollow or bent one. */
#include "orbitd/volume/region.h"

#define BALL_TOLERANCE_MM 0.1

static float lesser(float a, float b)
{
    return a < b ? a : b;
}

static float greater(float a, float b)
{
    return a > b ? a : b;
}

/* The middle two of four, given as two ordered pairs. */
static void middle_two(float low, float high, float other_low, float other_high, float middle[2])
{
    float first = greater(low, other_low), second = lesser(high, other_high);
    middle[0] = lesser(first, second), middle[1] = greater(first, second);
}

/* Without branches, so that a row is done several voxels at a time. The least and the greatest of
 * any five of seven are not the median, nor are those of four of the five that are left. */
static inline float median_of_seven(const float v[7])
{
    float middle[2];
    float low = lesser(v[0], v[1]), high = greater(v[0], v[1]);
    float other_low = lesser(v[2], v[3]), other_high = greater(v[2], v[3]);
    middle_two(low, high, other_low, other_high, middle);
    float third = greater(lesser(low, other_low), lesser(greater(high, other_high), v[4]));
    middle_two(middle[0], middle[1], lesser(third, v[5]), greater(third, v[5]), middle);
    return greater(middle[0], lesser(middle[1], v[6]));
}

static inline float least_of_seven(const float v[7])
{
    return lesser(lesser(lesser(v[0], v[1]), lesser(v[2], v[3])), lesser(lesser(v[4], v[5]), v[6]));
}

/* Of each voxel and those across its faces. The edge of the grid repeats outwards. */
static inline Volume *filter(const Volume *region, float (*choose)(const float[7]))
{
    const Grid *grid = &region->grid;
    const int *size = grid->size, width = size[0];
    Volume *result = volume_new(grid);
    g_autofree float *row = g_new0(float, width + 2);
    for (int k = 0; k < size[2]; k++)
        for (int j = 0; j < size[1]; j++) {
            const float *voxels = region->voxels;
            const float *before = voxels + grid_offset(grid, 0, MAX(j - 1, 0), k);
            const float *after = voxels + grid_offset(grid, 0, MIN(j + 1, size[1] - 1), k);
            const float *below = voxels + grid_offset(grid, 0, j, MAX(k - 1, 0));
            const float *above = voxels + grid_offset(grid, 0, j, MIN(k + 1, size[2] - 1));
            memcpy(row + 1, voxels + grid_offset(grid, 0, j, k), width * sizeof(float));
            row[0] = row[1], row[width + 1] = row[width];
            float *out = result->voxels + grid_offset(grid, 0, j, k);
            for (int i = 0; i < width; i++)
                out[i] = choose((const float[]){row[i], row[i + 1], row[i + 2], before[i], after[i],
                                                below[i], above[i]});
        }
    return result;
}

Volume *region_median(const Volume *region)
{
    return filter(region, median_of_seven);
}

Volume *region_eroded(const Volume *region)
{
    return filter(region, least_of_seven);
}

Vec3 region_inner_centre(const Volume *region)
{
    Vec3 centre = region_centre(region), best = centre;
    double least = INFINITY;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++) {
        if (region->voxels[i] <= REGION_LEVEL)
            continue;
        Vec3 point = grid_point_at(&region->grid, i);
        if (vec3_length(vec3_sub(point, centre)) < least)
            best = point, least = vec3_length(vec3_sub(point, centre));
    }
    return best;
}

GArray *region_surface_points(const Volume *region)
{
    const Grid *grid = &region->grid;
    GArray *points = g_array_new(FALSE, FALSE, sizeof(Vec3));
    size_t count = grid_count(grid), stride = 1;
    for (int axis = 0; axis < 3; stride *= grid->size[axis++])
        for (size_t i = 0; i + stride < count; i++) {
            double here = region->voxels[i], next = region->voxels[i + stride];
            if ((here > REGION_LEVEL) == (next > REGION_LEVEL))
                continue;
            Vec3 point = vec3_step(grid_point_at(grid, i), grid->step[axis],
                                   (REGION_LEVEL - here) / (next - here));
            g_array_append_val(points, point);
        }
    return points;
}

static double distance_to_nearest(const GArray *points, Vec3 from)
{
    double squared = INFINITY;
    for (guint i = 0; i < points->len; i++) {
        const Vec3 way = vec3_sub(g_array_index(points, Vec3, i), from);
        squared = MIN(squared, vec3_dot(way, way));
    }
    return sqrt(squared);
}

/* Raises `radius` to that of the largest ball whose centre lies in the box that reaches `half`
 * steps each way. No point of a box is further from the surface than its middle is by more than its
 * reach, so most boxes need no closer look. */
// NOLINTNEXTLINE(misc-no-recursion)
static void search_box(const GArray *surface, const Grid *grid, Vec3 middle, double half,
                       double *radius)
{
    const Vec3 *step = grid->step;
    const double reach = half * vec3_length(vec3_add(vec3_add(step[0], step[1]), step[2]));
    const double own = distance_to_nearest(surface, middle);
    *radius = MAX(*radius, own);
    if (own + reach < *radius + BALL_TOLERANCE_MM)
        return;
    g_autoptr(GArray) near = g_array_new(FALSE, FALSE, sizeof(Vec3));
    for (guint i = 0; i < surface->len; i++) {
        const Vec3 way = vec3_sub(g_array_index(surface, Vec3, i), middle);
        if (vec3_dot(way, way) < (own + 2 * reach) * (own + 2 * reach))
            g_array_append_val(near, g_array_index(surface, Vec3, i));
    }
    for (int corner = 0; corner < 8; corner++) {
        Vec3 inner = middle;
        for (int axis = 0; axis < 3; axis++)
            inner = vec3_step(inner, step[axis], (corner >> axis & 1) != 0 ? half / 2 : -half / 2);
        search_box(near, grid, inner, half / 2, radius);
    }
}

double region_thickest(const Volume *region)
{
    const Grid *grid = &region->grid;
    g_autoptr(GArray) surface = region_surface_points(region);
    g_autoptr(Volume) core = region_eroded(region);
    const Volume *centres = region_counted_ml(core) > 0 ? core : region;
    double radius = 0;
    /* The first pass takes only the voxels' centres, which spares the second most of its boxes. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0, count = grid_count(grid); i < count; i++)
            if (centres->voxels[i] > REGION_LEVEL)
                search_box(surface, grid, grid_point_at(grid, i), pass * 0.5, &radius);
    return 2 * radius;
}

static int by_falling_length(const void *a, const void *b)
{
    const Vec3 *first = a, *second = b;
    double difference = vec3_dot(*second, *second) - vec3_dot(*first, *first);
    return (difference > 0) - (difference < 0);
}

/* Two points are no further apart than their distances from the centre add up to, so most pairs of
 * a long shape need no look. */
double region_longest(const Volume *region)
{
    g_autoptr(GArray) found = region_surface_points(region);
    Vec3 *points = &g_array_index(found, Vec3, 0), centre = region_centre(region);
    for (guint i = 0; i < found->len; i++)
        points[i] = vec3_sub(points[i], centre);
    g_array_sort(found, by_falling_length);
    double squared = 0;
    for (guint i = 1; i < found->len; i++) {
        double missing = MAX(sqrt(squared) - vec3_length(points[i]), 0);
        for (guint j = 0; j < i && vec3_dot(points[j], points[j]) >= missing * missing; j++) {
            Vec3 span = vec3_sub(points[j], points[i]);
            squared = MAX(squared, vec3_dot(span, span));
        }
    }
    return sqrt(squared);
}

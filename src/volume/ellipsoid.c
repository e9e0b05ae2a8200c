#include "orbitd/volume/ellipsoid.h"

#include "orbitd/volume/region.h"

enum {
    DIRECTIONS = 600
};

/* A symmetric matrix. */
typedef struct {
    Vec3 row[3];
} Moments;

static Moments second_moments(const Volume *region, Vec3 centre)
{
    Moments sum = {0};
    double inside = 0;
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++) {
        if (region->voxels[i] <= REGION_LEVEL)
            continue;
        Vec3 p = vec3_sub(grid_point_at(&region->grid, i), centre);
        sum.row[0] = vec3_step(sum.row[0], p, p.x);
        sum.row[1] = vec3_step(sum.row[1], p, p.y);
        sum.row[2] = vec3_step(sum.row[2], p, p.z);
        inside++;
    }
    /* A solid ellipsoid's variance along an axis is a fifth of that radius squared. */
    for (int axis = 0; axis < 3; axis++)
        sum.row[axis] = vec3_scale(sum.row[axis], 5 / inside);
    return sum;
}

static double determinant(const Moments *m)
{
    return vec3_dot(m->row[0], vec3_cross(m->row[1], m->row[2]));
}

/* The square roots of the eigenvalues, by the trigonometric solution of their cubic. */
static void find_radii(Moments m, double radii[3])
{
    double mean = (m.row[0].x + m.row[1].y + m.row[2].z) / 3, squares = 0;
    m.row[0].x -= mean, m.row[1].y -= mean, m.row[2].z -= mean;
    for (int axis = 0; axis < 3; axis++)
        squares += vec3_dot(m.row[axis], m.row[axis]);
    double spread = sqrt(squares / 6) + 1e-12;
    double cosine = determinant(&m) / pow(spread, 3) / 2;
    double angle = acos(CLAMP(cosine, -1, 1)) / 3;
    for (int i = 0; i < 3; i++)
        radii[i] = sqrt(fmax(mean + 2 * spread * cos(angle + 2 * G_PI / 3 * (i + 1)), 0));
}

/* Less that radius squared, the matrix has its rows at right angles to the axis. */
static Vec3 axis_of(Moments m, double radius)
{
    m.row[0].x -= radius * radius, m.row[1].y -= radius * radius, m.row[2].z -= radius * radius;
    Vec3 axis = {0};
    for (int i = 0; i < 3; i++) {
        const Vec3 across = vec3_cross(m.row[i], m.row[(i + 1) % 3]);
        axis = vec3_length(across) > vec3_length(axis) ? across : axis;
    }
    return vec3_length(axis) > 0 ? vec3_unit(axis) : axis;
}

static double radius_towards(const Moments *m, Vec3 u)
{
    Vec3 solved = {vec3_dot(u, vec3_cross(m->row[1], m->row[2])),
                   vec3_dot(u, vec3_cross(m->row[2], m->row[0])),
                   vec3_dot(u, vec3_cross(m->row[0], m->row[1]))};
    return sqrt(determinant(m) / vec3_dot(u, solved));
}

/* Evenly spread, on a spiral that turns by the golden angle. */
static Vec3 direction(int index)
{
    double z = 1 - (2 * index + 1.0) / DIRECTIONS, angle = index * G_PI * (3 - sqrt(5));
    return (Vec3){sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
}

EllipsoidFit ellipsoid_fit(const Volume *region)
{
    Vec3 centre = region_centre(region);
    Moments moments = second_moments(region, centre);
    EllipsoidFit fit = {0};
    find_radii(moments, fit.radii);
    fit.shortest = axis_of(moments, fit.radii[0]);
    for (int i = 0; i < DIRECTIONS; i++) {
        Vec3 u = direction(i);
        double stray = fabs(region_reach(region, centre, u) - radius_towards(&moments, u));
        fit.deviation_mm = fmax(fit.deviation_mm, stray);
    }
    return fit;
}

double ellipsoid_ball_radius(double ml)
{
    return cbrt(ml * 750 / G_PI);
}

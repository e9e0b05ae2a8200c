/* Points and directions in DICOM patient space, in mm: x to the left, y to the back, z up. */
#pragma once

#include <math.h>

typedef struct {
    double x, y, z;
} Vec3;

static inline Vec3 vec3_add(Vec3 a, Vec3 b)
{
    return (Vec3){a.x + b.x, a.y + b.y, a.z + b.z};
}

static inline Vec3 vec3_sub(Vec3 a, Vec3 b)
{
    return (Vec3){a.x - b.x, a.y - b.y, a.z - b.z};
}

static inline Vec3 vec3_scale(Vec3 a, double factor)
{
    return (Vec3){a.x * factor, a.y * factor, a.z * factor};
}

/* from + distance * direction */
static inline Vec3 vec3_step(Vec3 from, Vec3 direction, double distance)
{
    return vec3_add(from, vec3_scale(direction, distance));
}

static inline double vec3_dot(Vec3 a, Vec3 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec3 vec3_cross(Vec3 a, Vec3 b)
{
    return (Vec3){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

static inline double vec3_length(Vec3 a)
{
    return sqrt(vec3_dot(a, a));
}

static inline Vec3 vec3_unit(Vec3 a)
{
    return vec3_scale(a, 1.0 / vec3_length(a));
}

/* In the plane through `within`, whose normal is a unit vector. */
static inline Vec3 vec3_mirrored(Vec3 point, Vec3 within, Vec3 normal)
{
    return vec3_step(point, normal, -2 * vec3_dot(vec3_sub(point, within), normal));
}

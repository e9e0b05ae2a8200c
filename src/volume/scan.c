#include "orbitd/volume/scan.h"

bool scan_read(const Scan *scan, int slice, float *pixels, GError **error)
{
    return scan->read(scan->source, slice, (Rows){0, scan->rows}, pixels, error);
}

double scan_height(const Scan *scan, int slice)
{
    return vec3_dot(scan->slices[slice].position, scan->normal);
}

/* The step from the previous slice, or 0 where there is none to go by. */
static double step_before(const Scan *scan, int slice)
{
    if (slice <= 0 || slice >= scan->count || scan->slices[slice].gap_before)
        return 0;
    return scan_height(scan, slice) - scan_height(scan, slice - 1);
}

void scan_slab(const Scan *scan, int slice, double *low, double *high)
{
    double below = step_before(scan, slice), above = step_before(scan, slice + 1);
    double fallback = below + above > 0 ? below + above : scan->slices[slice].thickness;
    *low = scan_height(scan, slice) - (below > 0 ? below : fallback) / 2;
    *high = scan_height(scan, slice) + (above > 0 ? above : fallback) / 2;
}

int scan_slice_below(const Scan *scan, double height)
{
    int low = 0, high = scan->count - 1;
    while (low < high) {
        int middle = (low + high + 1) / 2;
        if (scan_height(scan, middle) <= height)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

Vec3 scan_point(const Scan *scan, double column, double row, int slice)
{
    Vec3 along_row = vec3_step(scan->slices[slice].position, scan->column_step, column);
    return vec3_step(along_row, scan->row_step, row);
}

Vec3 scan_project(const Scan *scan, int slice, Vec3 point)
{
    Vec3 offset = vec3_sub(point, scan->slices[slice].position);
    Vec3 across = scan->column_step, down = scan->row_step;
    return (Vec3){vec3_dot(offset, across) / vec3_dot(across, across),
                  vec3_dot(offset, down) / vec3_dot(down, down), 0};
}

double scan_coarseness(const Scan *scan, Vec3 point, double reach)
{
    double height = vec3_dot(point, scan->normal), largest = 0;
    int first = scan_slice_below(scan, height - reach);
    int last = scan_slice_below(scan, height + reach);
    for (int slice = first; slice <= last; slice++) {
        double step = step_before(scan, slice + 1);
        largest = fmax(largest, fmax(scan->slices[slice].thickness, step));
    }
    return largest;
}

bool scan_has_gap(const Scan *scan, double low, double high)
{
    for (int slice = 1; slice < scan->count; slice++) {
        if (!scan->slices[slice].gap_before)
            continue;
        double from = 0, to = 0, unused = 0;
        scan_slab(scan, slice - 1, &unused, &from);
        scan_slab(scan, slice, &to, &unused);
        if (from < high && to > low)
            return true;
    }
    return false;
}

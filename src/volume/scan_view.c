#include "orbitd/volume/scan_view.h"

static bool read_lowered(void *source, int slice, Rows rows, float *pixels, GError **error)
{
    const ScanView *view = source;
    const Scan *original = view->original;
    if (!original->read(original->source, slice, rows, pixels, error))
        return false;
    const float offset = view->offset;
    for (size_t i = 0, count = (size_t)rows.count * original->columns; i < count; i++)
        pixels[i] -= offset;
    return true;
}

ScanView *scan_view_lowered(const Scan *scan, double offset)
{
    ScanView *view = g_new(ScanView, 1);
    *view = (ScanView){.scan = *scan, .original = scan, .offset = (float)offset};
    view->scan.read = read_lowered;
    view->scan.source = view;
    return view;
}

static Vec3 turned(Vec3 vector)
{
    return (Vec3){-vector.x, vector.y, -vector.z};
}

ScanView *scan_view_turned(const Scan *scan)
{
    ScanView *view = g_new(ScanView, 1);
    *view = (ScanView){.scan = *scan, .original = scan};
    view->scan.slices = view->slices = g_memdup2(scan->slices, sizeof(ScanSlice) * scan->count);
    for (int slice = 0; slice < scan->count; slice++)
        view->slices[slice].position = turned(scan->slices[slice].position);
    view->scan.column_step = turned(scan->column_step);
    view->scan.row_step = turned(scan->row_step);
    view->scan.normal = turned(scan->normal);
    return view;
}

static bool read_kept(void *source, int slice, Rows rows, float *pixels, GError **error)
{
    const ScanView *view = source;
    return view->original->read(view->original->source, view->kept[slice], rows, pixels, error);
}

ScanView *scan_view_thinned(const Scan *scan, double step_mm)
{
    ScanView *view = g_new(ScanView, 1);
    *view = (ScanView){*scan, scan, .slices = g_new(ScanSlice, scan->count),
                       .kept = g_new(int, scan->count)};
    int count = 0;
    for (int slice = 0; slice < scan->count; slice++) {
        const ScanSlice *own = &scan->slices[slice];
        if (count > 0 && slice + 1 < scan->count && !own[0].gap_before && !own[1].gap_before &&
            scan_height(scan, slice + 1) - scan_height(scan, view->kept[count - 1]) <= step_mm)
            continue;
        view->slices[count] = *own;
        view->kept[count++] = slice;
    }
    view->scan.count = count;
    view->scan.slices = view->slices;
    view->scan.read = read_kept;
    view->scan.source = view;
    return view;
}

void scan_view_free(ScanView *view)
{
    if (view == NULL)
        return;
    g_free(view->slices);
    g_free(view->kept);
    g_free(view);
}

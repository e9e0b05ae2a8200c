/* A scan as it would be without a mistake at the scanner, or with fewer slices. No pixel is copied.
 */
#pragma once

#include "orbitd/volume/scan.h"

typedef struct {
    Scan scan;
    const Scan *original; /* must outlive the view */
    float offset;
    ScanSlice *slices;
    int *kept; /* the original's number for each slice, or NULL if that is the same */
} ScanView;

/* With `offset` taken from every value. */
ScanView *scan_view_lowered(const Scan *scan, double offset);

/* Turned by 180 degrees about the front-to-back axis, which swaps head and feet, left and right. */
ScanView *scan_view_turned(const Scan *scan);

/* With as few slices as leave no step over `step_mm` that the scan did not have. */
ScanView *scan_view_thinned(const Scan *scan, double step_mm);

void scan_view_free(ScanView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ScanView, scan_view_free)

/* A stack of parallel slices in patient space, whose pixels are read on demand. */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/volume/vec3.h"

/* Air, which also stands for padding and for whatever lies outside a CT. */
#define SCAN_AIR_HU (-1000.0F)

/* Room for thicknesses and positions that were rounded. */
#define SCAN_ROUNDING_MM 0.11

/* MR slices of 3 mm usually have a gap between them. Thicker ones give approximate results. */
#define SCAN_THIN_MR_MM 3.65

typedef enum {
    MODALITY_CT,
    MODALITY_MR
} Modality;

typedef struct {
    Vec3 position;    /* centre of the first pixel; tilt shows as a drift from slice to slice */
    double thickness; /* as stated, in mm, or 0; it is not the distance to the next slice */
    bool gap_before;  /* one or more slices are missing between the previous slice and this one */
} ScanSlice;

typedef struct {
    int first, count;
} Rows;

/* Fills `pixels` with some whole rows of a slice: HU for CT. Pixels that the source marks as
 * padding are NAN. It is called from several threads at once, for different slices. */
typedef bool (*ScanReader)(void *source, int slice, Rows rows, float *pixels, GError **error);

typedef struct {
    Modality modality;
    int columns, rows;
    Vec3 column_step;        /* from one pixel to the next in its row */
    Vec3 row_step;           /* from one row to the next; at right angles to column_step */
    Vec3 normal;             /* the unit vector along column_step x row_step */
    int count;               /* at least 2 */
    const ScanSlice *slices; /* in strictly rising order along the normal */
    ScanReader read;
    void *source;
} Scan;

/* All rows of it. */
bool scan_read(const Scan *scan, int slice, float *pixels, GError **error);

/* How far along the normal a slice lies. */
double scan_height(const Scan *scan, int slice);

/* The heights between which a slice stands for the patient: half way to each neighbour. At an end
 * of the scan or at a gap, it reaches as far as on its other side. */
void scan_slab(const Scan *scan, int slice, double *low, double *high);

/* The last slice at or below a height, or the first slice if there is none. */
int scan_slice_below(const Scan *scan, double height);

Vec3 scan_point(const Scan *scan, double column, double row, int slice);

/* The column (x) and row (y) over which a point lies, seen along the normal. */
Vec3 scan_project(const Scan *scan, int slice, Vec3 point);

/* The largest thickness or step among the slices within `reach` mm of a point's height. */
double scan_coarseness(const Scan *scan, Vec3 point, double reach);

/* Whether slices are missing anywhere between two heights. */
bool scan_has_gap(const Scan *scan, double low, double high);

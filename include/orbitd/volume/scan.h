/* A stack of parallel slices in patient space, whose pixels are read on demand. */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/volume/vec3.h"

/* Air, which also stands for padding and for whatever lies outside a CT. */
#define SCAN_AIR_HU (-1000.0F)

typedef enum {
    MODALITY_CT,
    MODALITY_MR
} Modality;

typedef struct {
    Vec3 position;    /* centre of the first pixel; tilt shows as a drift from slice to slice */
    double thickness; /* as stated, in mm, or 0; it is not the distance to the next slice */
    bool gap_before;  /* one or more slices are missing between the previous slice and this one */
} ScanSlice;

/* Fills rows * columns values, row by row: HU for CT. Pixels that the source marks as padding are
 * NAN. It is called from several threads at once, for different slices. */
typedef bool (*ScanReader)(void *source, int slice, float *pixels, GError **error);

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

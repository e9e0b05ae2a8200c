/* What stands out from the vitreous as a lens does: the lens, wherever it lies, and on CT blood or
 * a tumour. It goes by the image, since a model draws a lens where it expects one. */
#pragma once

#include "segment/segmenter.h"

/* By which a lens exceeds the vitreous on CT. MRI is scaled to match. */
#define OPACITIES_LENS_HU 65.0

typedef struct {
    Vec3 centre;
    double ml, peak_hu; /* over the vitreous */
    double width_mm;    /* along its longest axis */
    double tilt_deg;    /* of its shortest axis, from the line to the globe's centre; 0 if round */
    double depth;       /* of its centre below the wall, as a share of the globe's radius */
    double aside_deg;   /* from straight ahead */
} Opacity;

enum {
    MOST_OPACITIES = 3
};

typedef struct {
    bool clear; /* noise would not hide a lens */
    int count;
    Opacity found[MOST_OPACITIES]; /* from the largest down */
} Opacities;

/* The globe is not empty, and its outline may be `unsure_mm` further off than usual. `gain` turns
 * the image's values into HU; it is negative where a lens is dark. */
Opacities opacities_find(const Scan *scan, const Pose *pose, const Drawing *globe, double gain,
                         double unsure_mm);

/* One structure on both sides of the head, as a model draws it. */
#pragma once

#include "orbitd/analysis/findings.h"
#include "orbitd/model/model.h"

typedef struct {
    Volume *image;    /* what the model was shown */
    Volume *region;   /* the largest part that it drew, on the same grid; it may be empty */
    bool smooth;      /* false if it was drawn slice by slice, with steps between them */
    double volume_ml; /* with partial voxels, if it is smooth */
} Outline;

typedef struct {
    Outline side[SIDE_COUNT];
} Outlines;

/* The model gives a region, and may give a boundary map after it.
 * Fills zeroed outlines, which must be cleared whether or not that succeeds. */
bool outlines_draw(const Model *model, const Scan *scan, const Pose *pose, Outlines *outlines,
                   GError **error);
void outlines_clear(Outlines *outlines);

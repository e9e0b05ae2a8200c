/* Asks the models for labels. A network that gives several runs only once. */
#pragma once

#include "orbitd/catalog/findings.h"
#include "orbitd/model/models.h"

/* A label on one side of the head, as a model draws it. */
typedef struct {
    const Volume *image; /* what the model was shown */
    Volume *region;      /* on the same grid; it may be empty */
    bool smooth;         /* false if it was drawn slice by slice, with steps between them */
    double volume_ml;    /* with partial voxels, if it is smooth */
} Drawing;

typedef struct Segmenter Segmenter;

/* The arguments must outlive it. `slices_mm` is the scan's coarseness at the eyes. */
Segmenter *segmenter_new(const Models *models, const Scan *scan, const Pose *pose,
                         double slices_mm);
void segmenter_free(Segmenter *segmenter);

/* A paired structure is cut down to its largest part unless it is scattered; any other has no
 * volume. All but globes and orbits are cut down to a box around them. Some model must give it. */
bool segmenter_draw(Segmenter *segmenter, const Structure *structure, GError **error);

/* Its right and left drawing, which belong to the segmenter, or NULL if it has not been drawn. */
const Drawing *segmenter_drawn(const Segmenter *segmenter, const Structure *structure);

/* Finds, measures, describes and scores the masses in both orbits. */
#pragma once

#include "segment/segmenter.h"

/* Why masses cannot be looked for in such a scan, or NULL if they can. */
const char *masses_why_not(const Models *models, Modality modality, bool approximate);

/* The model that scores masses in such a scan, or NULL. */
const Model *masses_classifier(const Models *models, Modality modality);

typedef struct {
    bool moved;             /* masses are then outlined, and neither measured nor described */
    bool whole[SIDE_COUNT]; /* the scan shows all of that orbit, at rest */
} MassConditions;

/* The segmenter has drawn the globes, the orbits and the masses. */
bool masses_find(const Models *models, const Scan *scan, const Segmenter *segmenter,
                 MassConditions conditions, Findings *findings, GError **error);

/* What the CT itself shows along a chart's rays. */
#pragma once

#include "chart.h"

/* A network leaves out fat that has sunk into a sinus, and takes in some of a sinus's air. This
 * moves each radius on through such fat, or back out of such air. */
void tissue_follow(Chart *chart, const Volume *image);

typedef enum {
    TISSUE_FAT,
    TISSUE_BONE
} Tissue;

/* Whether a ray meets it between two radii, the lesser first. */
bool tissue_lies_between(const Chart *chart, const Volume *image, int cell, double from, double to,
                         Tissue tissue);

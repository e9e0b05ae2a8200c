/* What the CT itself shows along a chart's rays. */
#pragma once

#include "chart.h"

/* A network leaves out fat that has sunk into a sinus, and takes in some of a sinus's air. This
 * moves each radius on through such fat, or back out of such air. */
void tissue_follow(Chart *chart, const Volume *image);

/* Whether a ray has only air from a radius to well beyond it, as in a sinus and in no pocket of gas
 * within the orbit. */
bool tissue_is_sinus(const Chart *chart, const Volume *image, int cell, double radius);

typedef enum {
    TISSUE_FAT,
    TISSUE_BONE
} Tissue;

/* Whether a ray meets it between two radii, the lesser first. */
bool tissue_lies_between(const Chart *chart, const Volume *image, int cell, double from, double to,
                         Tissue tissue);

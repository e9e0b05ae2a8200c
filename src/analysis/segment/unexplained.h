/* A mass is what a model is sure of within the orbit, and does not also take for one of its parts.
 */
#pragma once

#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

/* All on one grid. */
typedef struct {
    const Volume *image;
    Modality modality;
    const Volume *orbit, *globe;
    double slices_mm;
} Surroundings;

/* Lowers the map of masses where a part accounts for the tissue. */
void unexplained_discount(Volume *map, const Volume *part);

/* Leaves only the masses that have a sure core in the orbit or the globe. From that, each reaches
 * as far as the map and the likeness of the image to the core together carry it. */
void unexplained_outline(Volume *map, const Surroundings *surroundings);

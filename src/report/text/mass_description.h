/* The words for a mass's description. Each is NULL for what was not judged. */
#pragma once

#include "orbitd/catalog/description.h"

const char *description_compartment(const Description *description);
const char *description_quadrant(const Description *description);
const char *description_shape(const Description *description);
const char *description_margin(const Description *description);
const char *description_bone(const Description *description);
const char *description_pattern(const Description *description);

/* As in result.json: the structure's name, or "wall". */
const char *description_neighbour(const Neighbour *neighbour);

/* Sentences on its place, form and neighbours, and then on its pattern. The caller frees them. */
char *description_sentences(const Description *description);

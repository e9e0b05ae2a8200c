/* Eroded or thickened bone beside a mass on CT, by comparison with the other orbit. */
#pragma once

#include "body.h"

/* How far around the mass the images must reach. */
#define BONE_REACH_MM 12.0

/* Both orbits are seen whole. `mirrored` is the other side's image, on the indices of `image`. */
void bone_describe(const Setting *setting, const Body *body, const Volume *image,
                   const Volume *mirrored, Description *description);

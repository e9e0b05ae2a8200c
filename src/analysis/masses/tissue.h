/* What the scan's values say of a mass: its margin, and on CT its fat and calcium. */
#pragma once

#include "body.h"

/* `image` holds the mass, and `mirrored` is the other side on the same indices, or NULL. */
void tissue_describe(const Setting *setting, const Body *body, const Volume *image,
                     const Volume *mirrored, Description *description);

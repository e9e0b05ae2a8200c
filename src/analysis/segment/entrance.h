/* Closes an orbit on CT by its bony rim. A network's own entrance follows the globe and the lids,
 * so swelling and proptosis would read as a larger orbit. */
#pragma once

#include "orbitd/volume/volume.h"

/* Both are on one grid of cubic voxels, with x towards the nose, y back and z up, and the orbit is
 * not empty. `slices_mm` is the scan's coarseness. Gives false, and leaves the orbit as it is, if
 * too little of the rim is seen. */
bool entrance_close(const Volume *image, double slices_mm, Volume *orbit);

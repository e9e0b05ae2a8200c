/* Gas and foreign bodies in an orbit on CT, outside the globe. */
#pragma once

#include "contents.h"
#include "segment/segmenter.h"

/* The orbit is not empty. `globe` is NULL where there is none. Both outlines may be `unsure_mm`
 * further off than usual. `tumours` are the regions of masses, which may hold calcium. Of each kind
 * it gives the most striking place, which may be none. */
Contents intrusions_find(const Scan *scan, const Pose *pose, Side side, const Drawing *orbit,
                         const Volume *globe, const GPtrArray *tumours, double unsure_mm);

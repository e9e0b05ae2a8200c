/* The measures that are followed from one study to the next, and how far each moves when the
 * patient has not changed. */
#pragma once

#include "orbitd/catalog/catalog.h"
#include "orbitd/volume/scan.h"

/* Raise it with a change of code that moves one of them by a good part of its repeatability. Then
 * no earlier result is compared, as after a change of models. */
enum {
    MEASURING_EDITION = 1
};

/* How far from `before` another scan of an unchanged patient may read, rounded as
 * the unit says. NAN for a measure that is not followed on such slices. */
double repeatability_of(const Measure *measure, Modality modality, double slices_mm, double before);

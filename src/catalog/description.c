#include "orbitd/catalog/description.h"

#include <math.h>

const char *const FEATURE_NAMES[FEATURE_COUNT] = {
#define X(id, name) name,
    MASS_FEATURES(X)
#undef X
};

Description description_blank(void)
{
    Description blank = {
        .across_mm = NAN, .front_to_back_mm = NAN, .height_mm = NAN, .apex_mm = NAN};
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        blank.features[feature] = NAN;
    return blank;
}

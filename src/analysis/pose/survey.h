/* Searches a scan of any extent for the two orbits. */
#pragma once

#include "locate.h"

typedef struct {
    bool found;
    double glimpse; /* the height of the surest landmark, or 0 */
    Pose pose;
    Volume *overview; /* the scan as coarse as the locator sees it; whole only if none is found */
    GError *refusal;  /* why it is not found */
} Survey;

/* `survey` must be zeroed. Finding nothing is no error. */
bool survey_run(const Model *locator, const Scan *scan, Survey *survey, GError **error);

void survey_clear(Survey *survey);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Survey, survey_clear)

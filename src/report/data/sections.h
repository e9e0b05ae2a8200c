/* The section of result.json for each analysis. */
#pragma once

#include "values.h"

/* Fills in those of result_new(). Each tells of the subject of its analysis. */
void sections_fill(json_t *result, const Findings *findings);

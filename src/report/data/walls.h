/* The `walls` of result.json. */
#pragma once

#include "sections.h"

json_t *walls_json(const Findings *findings);

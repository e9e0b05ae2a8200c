/* The members of a mass in result.json that describe it. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/catalog/description.h"

/* With no description, they are all there and say nothing. */
json_t *mass_members(const Description *description);

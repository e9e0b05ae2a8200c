/* The compartment and the quadrant in which a mass lies. */
#pragma once

#include "body.h"

void place_describe(const Setting *setting, const Body *body, Description *description);

/* What a mass touches and displaces, and whether it has left its orbit. */
#pragma once

#include "body.h"

/* For a mass outside the globe. */
void neighbours_describe(const Setting *setting, const Body *body, Description *description);

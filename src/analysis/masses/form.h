/* The diameters and the shape of a mass that is seen whole, and how near it comes to the apex. */
#pragma once

#include "body.h"

/* It reads what the mass lies against from the description. */
void form_describe(const Setting *setting, const Body *body, Description *description);

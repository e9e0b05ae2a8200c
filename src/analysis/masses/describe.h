/* Describes one mass from its outline, those around it, and the scan. */
#pragma once

#include "setting.h"

/* Of a mass with a reason in place of its size, it says only where the part that is seen lies. */
bool describe_mass(const Setting *setting, Outline *mass, GError **error);

/* What a mass does to the numbers of the parts around it. */
#pragma once

#include "orbitd/catalog/findings.h"

/* A part that lies in a mass loses its outline and its numbers. One that a mass has pressed small
 * keeps its outline, which shows where it went. Each gets a reason. Describe the masses first. */
void crowding_withhold(Findings *findings);

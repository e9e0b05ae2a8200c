/* From a result's outlines and its prior's to what has changed. */
#pragma once

#include "orbitd/report/follow_up.h"

/* Fills `changes`, and gives each outline that the prior has too that one's tracking UID. */
void changes_find(FollowUp *follow_up, Modality modality);

/* The member `follow_up` of result.json. */
#pragma once

#include "orbitd/report/report.h"

/* Null if `follow_up` is NULL. */
json_t *changes_json(const FollowUp *follow_up);

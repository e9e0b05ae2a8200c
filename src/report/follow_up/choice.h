/* Which earlier result is the prior. */
#pragma once

#include "orbitd/base/json.h"

/* The latest of `baselines` that is of the same patient, earlier, and comparable with `own`.
 * Without one it is NULL, and if the patient has an earlier study, `reason` gets a static sentence
 * on why that is not comparable. */
const json_t *choice_of_prior(const json_t *own, const json_t *baselines, const char **reason);

/* The fixed members of result.json. It is here so that a parent, which links no analysis, can
 * answer for a worker that died. docs/results.md describes them. */
#pragma once

#include "orbitd/base/json.h"

/* A result in which nothing is measured. `outcome` is "analysed", "skipped" or "failed"; any other
 * argument may be NULL. */
json_t *result_new(const char *series_uid, const char *modality, const char *outcome,
                   const char *reason);

/* Writes result.json into `folder`, durably. */
bool result_write(const json_t *result, const char *folder, GError **error);

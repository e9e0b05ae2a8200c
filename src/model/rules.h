/* The rules by which a manifest's records count. docs/site.md states them. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/model/records.h"

/* `sha256` is that of the loaded weights, and `segmenter_sha256` that of the mass model whose
 * outlines a classifier is given, or NULL. Returns what results are to say that the model was
 * evaluated on, with the reason for each record that does not count. The caller frees it. */
char *records_read(const json_t *manifest, const char *sha256, const char *segmenter_sha256,
                   Records *records);

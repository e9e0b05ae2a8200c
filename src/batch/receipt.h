/* A shard leaves a receipt beside each result, which says what it was made from. Receipts let a
 * shard resume, and let any shard list the results of all. */
#pragma once

#include "choices.h"
#include "found.h"

#include "orbitd/proc/worker_options.h"

/* Gives each of `found` its `inputs`, and its `result` if the one under `out` came from the same
 * files, models, flags and programs, has the label maps and meshes that are wanted, and did not
 * fail. Its receipt then gets the series' identifiers, or loses them. Any other earlier result
 * leaves the table. The caller has claimed the series. */
bool receipts_resume(GPtrArray *found, const WorkerOptions *options, const Choices *choices,
                     const char *out, GError **error);

/* Call it once the result in `folder` is durable. */
bool receipt_write(const FoundSeries *series, const char *folder, GError **error);

/* Writes results.csv from every receipt under `out`, in turn with the other shards. */
bool receipts_write_table(const char *out, bool identifiers, GError **error);

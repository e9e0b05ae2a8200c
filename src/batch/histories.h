/* The series of each patient in a run, so that a study is analysed after the earlier ones and
 * compared with them. None of this is written to disk. */
#pragma once

#include "found.h"

typedef GHashTable Histories;

/* Moves the series that have an earlier study to the end of `queue`, oldest first. The result
 * borrows from the series, and is freed with g_hash_table_unref(). */
Histories *histories_arrange(GPtrArray *queue);

/* The `priors` of its job, the latest first, or NULL while a series that may be its prior has no
 * result. `dated`: result.json may give the prior's date. */
json_t *histories_offer(Histories *histories, const FoundSeries *series, bool dated);

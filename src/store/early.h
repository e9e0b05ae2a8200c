/* Analyses that start before their series is quiet.
 *
 * One is no job. It is a worker's answer to the order that a job is expected to give, and it serves
 * as that job's attempt only if the order turns out the same. Its rows are in memory, so a restart
 * forgets it, and sweeps its folder. */
#pragma once

#include "db.h"

void early_create_tables(Store *store);

/* Holds for a queued job j that store_review_early() has yet to compare with an early analysis. */
#define EARLY_AWAITS_REVIEW                                                                        \
    " EXISTS (SELECT 1 FROM early e"                                                               \
    "  WHERE e.series_id = j.series_id AND e.case_id = j.case_id AND NOT e.dropped)"

/* → {early: true, attempt, order}, or NULL if there is nothing to analyse early. */
json_t *early_claim(Store *store);

/* Keeps a worker's result. False if the attempt is a job's. */
bool early_finish(Store *store, int64_t attempt, const json_t *result);

/* The baselines that results leave for the patient's later studies, and the results that cite one.
 * A worker chooses among them, since only it reads the birth date. */
#pragma once

#include "db.h"

/* Reads the key of the patients' digests from the data folder, where the first start makes it. */
bool priors_open_key(Store *store, GError **error);

/* The `priors` of an order for this whole case. */
json_t *priors_offer(Store *store, int64_t whole);

/* From a worker's "result" message. Returns the whole case of the prior that it cites, or 0. */
int64_t priors_keep(Store *store, int64_t job, const json_t *result);

/* Marks the jobs that cite a study of this whole case which no longer stands with that patient,
 * date, series and values, and unmarks them if it does again. → [{case_id}] of those that changed
 */
json_t *priors_review(Store *store, int64_t whole);

/* Whether the job is marked, and the images to make it again are there. */
bool priors_call_for_new_job(Store *store, int64_t job);

/* What the commands and the status page show. Each is a StoreOperation that changes nothing.
 * docs/operation.md lists the members of the answers. */
#pragma once

#include "orbitd/store/store.h"

/* {destinations: [name], incidents: how many} → counts of jobs and flags, the state of each outbox,
 * and the latest incidents. Holds no patient's data. */
json_t *store_query_status(Store *store, const json_t *request);

/* {limit, and any of: state, accession, since, until (days in UTC), fetched}
 * → those jobs, newest first. */
json_t *store_query_jobs(Store *store, const json_t *request);

/* {limit, search: null, a study's or series' UID, or part of a patient ID or accession number,
 *  flagged: whether only those with a flag}
 * → those cases, newest first, each with the `job` that says most about it, and its `outboxes`. */
json_t *store_query_studies(Store *store, const json_t *request);

/* {job} → the path of its current result's picture, or NULL. */
json_t *store_query_picture(Store *store, const json_t *request);

/* {job} → that job with its attempts, its case's series, and every result of the case or of the
 * series under another identity, with the deliveries. An error if there is no such job. */
json_t *store_query_job(Store *store, const json_t *request);

/* The output of store_rerun() → NULL while the study has work in hand, and then
 * {job: the new job that says most, unchanged: it found what the earlier result says} */
json_t *store_query_rerun(Store *store, const json_t *before);

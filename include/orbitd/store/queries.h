/* What the commands and the status page show. Each is a StoreOperation that changes nothing.
 * docs/operation.md lists the members of the answers. */
#pragma once

#include "orbitd/store/store.h"

/* {destinations: [name]} → counts, and the state of each outbox. Holds no patient's data. */
json_t *store_query_status(Store *store, const json_t *request);

/* {limit} → the newest jobs, newest first. */
json_t *store_query_jobs(Store *store, const json_t *request);

/* {job} → that job with its attempts, its case's series, and every result of the case or of the
 * series under another identity, with the deliveries. An error if there is no such job. */
json_t *store_query_job(Store *store, const json_t *request);

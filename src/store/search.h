/* Which studies `orbitd why` and the status page list. */
#pragma once

#include "db.h"

/* For the request of store_query_studies() → [{id}] of the cases, newest first. */
json_t *search_cases(Store *store, const json_t *request);

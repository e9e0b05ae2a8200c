/* From a case's series to its one result. */
#pragma once

#include "db.h"

/* Takes the case's next step, if it has one: queues a job, publishes or withdraws. It is called
 * after every change that could give it one, and changes nothing when called again. */
void case_advance(Store *store, int64_t case_id);

/* From a case's series to its one result. */
#pragma once

#include "db.h"

/* Takes the next step of this case, and of each other case of its patient, study and modality:
 * queues a job, publishes or withdraws. It is called after every change that could give them one,
 * and changes nothing when called again. */
void case_advance(Store *store, int64_t case_id);

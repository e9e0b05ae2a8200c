/* Publishing, replacing and withdrawing a case's result, with its outbox rows. */
#pragma once

#include "db.h"

/* The result whose SR a new one should name, or 0: the latest that a destination may have or is
 * still due to get. */
int64_t result_predecessor(Store *store, int64_t case_id);

/* Makes this analysed job the case's answer, and queues it for each destination that lacks it.
 * False, with nothing changed, if its SR names another predecessor than it now should. */
bool result_publish(Store *store, int64_t case_id, int64_t job);

/* Withdraws the current result, if there is one. */
void result_withdraw(Store *store, int64_t case_id);

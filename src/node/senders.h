/* Empties the outbox, with one process for each destination. */
#pragma once

#include "daemon.h"

typedef struct Senders Senders;

Senders *senders_start(Daemon *daemon);

/* Also cuts short the wait after a failure, so that a new result is always tried at once. */
void senders_wake(Senders *senders);

bool senders_are_idle(const Senders *senders);
void senders_close(Senders *senders);

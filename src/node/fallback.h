/* Whether the workers use the configured device, or the CPU because that device has failed.
 * It holds for all of them, so that a job's next attempt is sure to be on the CPU. */
#pragma once

#include "daemon.h"

typedef struct Fallback Fallback;

/* daemon_look_for_work() is called whenever it is time to try the device again. */
Fallback *fallback_start(Daemon *daemon);

bool fallback_is_on(const Fallback *fallback);

/* A worker on `device` crashed, hung or reported a fault during a job. */
void fallback_note_fault(Fallback *fallback, const char *device, const char *cause);

/* A worker did not start on the configured device. True if the CPU is to be tried. */
bool fallback_note_failed_start(Fallback *fallback, const char *cause);

/* A worker is ready on `device`; `fell_back` if it was started while the fallback was on. */
void fallback_note_ready(Fallback *fallback, const char *device, bool fell_back);

void fallback_close(Fallback *fallback);

/* Decides when a series has gone quiet: nothing has arrived for the quiet period, and no
 * association that brought a part of it is in the middle of a transfer. */
#pragma once

#include "daemon.h"

typedef struct Silence Silence;

/* The series that were arriving before a restart get a whole new quiet period. */
Silence *silence_start(Daemon *daemon);

/* Starts the period of each series in the store's `receiving` list again. An association is any
 * number but 0 that is not used twice. */
void silence_break(Silence *silence, const json_t *receiving, unsigned association);

void silence_transfer_began(Silence *silence, unsigned association);

/* Harmless if none was under way. */
void silence_transfer_ended(Silence *silence, unsigned association);

void silence_close(Silence *silence);

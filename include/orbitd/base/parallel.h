/* A loop whose turns run on the threads of one pool, which the whole process shares. */
#pragma once

#include "orbitd/base/error.h"

typedef bool (*ParallelTurn)(void *context, int index, GError **error);

/* How many threads take turns, the caller included; 0, the default, is one for each core. It holds
 * if it is called before the first loop. */
void parallel_configure(int threads);

/* Calls `turn` for each index below `count`, in no fixed order, and returns when all have ended.
 * A turn may run a loop of its own, but must not hold a lock meanwhile. After a failure no further
 * turn starts, and the error is that of the lowest index that failed. */
bool parallel_for(int count, ParallelTurn turn, void *context, GError **error);

/* A loop whose turns run on all cores. */
#pragma once

#include "orbitd/base/error.h"

typedef bool (*ParallelTurn)(void *context, int index, GError **error);

/* Calls `turn` for each index below `count`, in no fixed order, and returns when all have ended.
 * After a failure no further turn starts, and the error is that of the lowest index that failed. */
bool parallel_for(int count, ParallelTurn turn, void *context, GError **error);

/* Gives series to workers, and answers for those that a worker does not survive. */
#pragma once

#include "run_search.h"

#include "orbitd/config/config.h"

/* Runs the loop until each of `all` has its result, in its folder under the absolute path `out`,
 * and prints a line for each new one. It stops early, and fails, if a worker cannot start or a
 * folder cannot be written. */
bool batch_analyse(uv_loop_t *loop, const ConfigAnalysis *analysis, GPtrArray *all, const char *out,
                   GError **error);

/* A comparison with a limit that was set from the spread of healthy heads. */
#pragma once

#include "orbitd/base/log.h"

#include <stdbool.h>

/* With G_MESSAGES_DEBUG=limits each one is logged, from which `python -m training evaluate` tables
 * that spread. NAN reaches no limit. */
static inline bool limit_reached(const char *name, double value, double limit)
{
    if (!g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, "limits"))
        log_info("limit|%s|%g|%g", name, value, limit);
    return value >= limit - 1e-9;
}

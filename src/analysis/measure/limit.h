/* A comparison with a limit that was set from the spread of healthy heads. */
#pragma once

#include "orbitd/base/log.h"

#include <stdbool.h>

/* With G_MESSAGES_DEBUG=limits each one is logged, from which `python -m training evaluate` tables
 * that spread. */
static inline bool limits_are_logged(void)
{
    return !g_log_writer_default_would_drop(G_LOG_LEVEL_DEBUG, "limits");
}

/* NAN reaches no limit. */
static inline bool limit_reached(const char *name, double value, double limit)
{
    if (limits_are_logged())
        log_info("limit|%s|%g|%g", name, value, limit);
    return value >= limit - 1e-9;
}

/* One line for each event, on standard error. Safe from any thread. A line for the journal has a
 * priority in place of its time, and ORBITD_LOG=json makes each line a JSON object.
 * A message never holds a patient's name, ID, birth date or accession number. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

typedef enum {
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARNING,
    LOG_LEVEL_ERROR,
} LogLevel;

/* Control characters in the message are replaced, so a peer's text cannot forge a line. */
void log_write(LogLevel level, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Now, in UTC and to the millisecond, as the log gives it. The caller frees it. */
char *log_time(void);

#define log_info(...) log_write(LOG_LEVEL_INFO, __VA_ARGS__)
#define log_warning(...) log_write(LOG_LEVEL_WARNING, __VA_ARGS__)
#define log_error(...) log_write(LOG_LEVEL_ERROR, __VA_ARGS__)

G_END_DECLS

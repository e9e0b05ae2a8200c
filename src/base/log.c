#include "orbitd/base/log.h"

#include "orbitd/base/text.h"

#include <stdio.h>

char *log_time(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%f");
    return g_strdup_printf("%.23sZ", time);
}

void log_write(LogLevel level, const char *format, ...)
{
    static const char *const names[] = {"info", "warning", "error"};
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = text_printable(raw);
    g_autofree char *time = log_time();
    /* A single write, so that the lines of several processes do not mingle. */
    g_autofree char *line = g_strdup_printf("%s %s: %s\n", time, names[level], message);
    (void)fputs(line, stderr);
}

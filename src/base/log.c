#include "orbitd/base/log.h"

#include "orbitd/base/json.h"
#include "orbitd/base/text.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <syslog.h>
#include <unistd.h>

char *log_time(void)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%f");
    return g_strdup_printf("%.23sZ", time);
}

/* systemd names the stream that it gave us, which a shell may since have redirected. */
static bool goes_to_journal(void)
{
    const char *named = g_getenv("JOURNAL_STREAM");
    struct stat status;
    if (!named || fstat(STDERR_FILENO, &status) != 0)
        return false;
    g_autofree char *ours = g_strdup_printf("%llu:%llu", (unsigned long long)status.st_dev,
                                            (unsigned long long)status.st_ino);
    return g_str_equal(named, ours);
}

static char *format_line(LogLevel level, const char *message)
{
    static const char *const names[] = {"info", "warning", "error"};
    static const int priorities[] = {LOG_INFO, LOG_WARNING, LOG_ERR};
    g_autofree char *time = log_time();
    const bool journal = goes_to_journal();
    g_autofree char *priority = journal ? g_strdup_printf("<%d>", priorities[level]) : g_strdup("");
    if (g_strcmp0(g_getenv("ORBITD_LOG"), "json") == 0) {
        g_autoptr(json_t) record =
            json_pack("{ss ss ss ss}", "time", time, "level", names[level], "program",
                      program_invocation_short_name, "message", message);
        g_autofree char *text = json_dumps(record, 0);
        return g_strconcat(priority, text, "\n", NULL);
    }
    return journal ? g_strconcat(priority, message, "\n", NULL)
                   : g_strdup_printf("%s %s: %s\n", time, names[level], message);
}

void log_write(LogLevel level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    g_autofree char *message = text_printable(raw);
    /* A single write, so that the lines of several processes do not mingle. */
    g_autofree char *line = format_line(level, message);
    (void)fputs(line, stderr);
}

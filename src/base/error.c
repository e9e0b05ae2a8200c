#include "orbitd/base/error.h"

#include <errno.h>

GQuark error_quark(void)
{
    return g_quark_from_static_string("orbitd");
}

bool error_set(GError **error, ErrorCode code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_propagate_error(error, g_error_new_valist(ORBITD_ERROR, (int)code, format, arguments));
    va_end(arguments);
    return false;
}

bool error_set_errno(GError **error, const char *format, ...)
{
    const char *cause = g_strerror(errno);
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return error_set(error, ERROR_IO, "%s: %s", message, cause);
}

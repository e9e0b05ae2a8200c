#include "orbitd/proc/path.h"

char *path_to_message(const char *path)
{
    return g_utf8_validate(path, -1, NULL) ? g_strdup(path) : g_filename_to_uri(path, NULL, NULL);
}

char *path_from_message(const char *text)
{
    if (text != NULL && g_str_has_prefix(text, "file://"))
        return g_filename_from_uri(text, NULL, NULL);
    return g_strdup(text);
}

#include "orbitd/base/paths.h"

static char *under_prefix(const char *folder, const char *name)
{
    g_autofree char *self = g_file_read_link("/proc/self/exe", NULL);
    g_assert(self != NULL);
    g_autofree char *path = g_build_filename(self, "..", "..", folder, name, NULL);
    return g_canonicalize_filename(path, NULL);
}

char *paths_program(const char *name)
{
    return under_prefix("bin", name);
}

char *paths_data(const char *name)
{
    return under_prefix("share/orbitd", name);
}

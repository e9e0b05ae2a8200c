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

void paths_export_dcmtk_data(void)
{
    g_autofree char *folder = paths_data("dcmtk");
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return;
    g_autofree char *dictionaries =
        g_strconcat(folder, "/dicom.dic:", folder, "/private.dic", NULL);
    g_setenv("DCMDICTPATH", dictionaries, FALSE);
    g_setenv("DCMICONVPATH", folder, FALSE);
}

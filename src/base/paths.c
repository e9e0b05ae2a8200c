#include "orbitd/base/paths.h"

#include <fcntl.h>
#include <glib/gstdio.h>

enum {
    FIRST_SPARE_FD = 10 /* above those that a child is given */
};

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

/* DCMTK cuts these paths at a space or a colon, so they lead through a descriptor, which children
 * inherit. */
void paths_export_dcmtk_data(void)
{
    g_autofree char *path = paths_data("dcmtk");
    g_autofd int opened = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (opened < 0)
        return;
    g_autofree char *folder =
        g_strdup_printf("/proc/self/fd/%d", fcntl(opened, F_DUPFD, FIRST_SPARE_FD));
    g_autofree char *dictionaries = g_strdup_printf("%s/dicom.dic:%s/private.dic", folder, folder);
    g_setenv("DCMDICTPATH", dictionaries, FALSE);
    g_setenv("DCMICONVPATH", folder, FALSE);
}

/* Files that ship with the programs, found relative to the running one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* PREFIX/bin/NAME. The caller frees it. */
char *paths_program(const char *name);

/* PREFIX/share/orbitd/NAME, such as "models". The caller frees it. */
char *paths_data(const char *name);

/* In an installed tree, points DCMTK to the dictionaries and character sets there, in this process
 * and its children, unless the user has named others. Call it before any thread starts. */
void paths_export_dcmtk_data(void);

G_END_DECLS

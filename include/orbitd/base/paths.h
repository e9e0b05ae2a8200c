/* Files that ship with the programs, found relative to the running one. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* PREFIX/bin/NAME. The caller frees it. */
char *paths_program(const char *name);

/* PREFIX/share/orbitd/NAME, such as "models". The caller frees it. */
char *paths_data(const char *name);

G_END_DECLS

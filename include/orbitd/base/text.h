/* Text that came from a peer or a file. */
#pragma once

#include <glib.h>

G_BEGIN_DECLS

/* A copy that is valid UTF-8 on one line, and that a terminal shows without obeying it.
 * The caller frees it. */
char *text_printable(const char *text);

G_END_DECLS

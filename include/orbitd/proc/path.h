/* Paths in messages. JSON holds only UTF-8, so a path with other bytes travels as a file URI. */
#pragma once

#include <glib.h>

/* `path` is absolute. The caller frees the text. */
char *path_to_message(const char *path);

/* NULL if `text` is NULL or a malformed URI. The caller frees the path. */
char *path_from_message(const char *text);

/* Files and folders that survive a power cut once the call has returned true.
 * Every failure is ERROR_IO. Permissions follow the umask. */
#pragma once

#include "orbitd/base/error.h"

G_BEGIN_DECLS

/* Creates the folder and any missing parents. A folder that exists is left as it is. */
bool durable_make_folder(const char *path, GError **error);

/* Syncs the folder that holds `path`. */
bool durable_sync_name(const char *path, GError **error);

/* The name under which the file `path` is written until it is complete. The caller frees it. */
char *durable_temporary_name(const char *path);

/* Syncs the complete file `temporary`, renames it to `path` in the same folder and syncs the
 * folder. On failure `temporary` is removed, and `path` is whole if it exists. */
bool durable_commit(const char *temporary, const char *path, GError **error);

/* Creates or replaces `path`, through the two calls above. */
bool durable_write(const char *path, const void *data, size_t size, GError **error);

/* Removes a file, or a folder with all that it holds, without following links. A path that does
 * not exist is no error. The removal is not synced: a power cut may undo it. */
bool durable_remove(const char *path, GError **error);

G_END_DECLS

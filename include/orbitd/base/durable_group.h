/* Files of one folder that are made durable together: the disk works on each while the next is
 * being made, and the folder is synced once. Every failure is ERROR_IO. */
#pragma once

#include "orbitd/base/error.h"

typedef struct DurableGroup DurableGroup;

/* The folder exists. */
DurableGroup *durable_group_new(const char *folder);

/* Removes the files that are still under their temporary names. */
void durable_group_free(DurableGroup *group);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DurableGroup, durable_group_free)

/* Writes a file under a temporary name. Several threads may add at once. */
bool durable_group_add(DurableGroup *group, const char *name, GBytes *bytes, GError **error);

/* Once all are added. On failure some of the files may be there, each of them whole. */
bool durable_group_commit(DurableGroup *group, GError **error);

/* A series that a run has found. */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/base/json.h"

typedef struct {
    char *uid;              /* NULL for a NIfTI file */
    char *modality;         /* or NULL */
    char *location;         /* the folder of its first file, or the NIfTI file */
    json_t *files;          /* as path_to_message() gives them */
    char *damage;           /* why it must not be given to a worker, or NULL */
    char *inputs;           /* in a shard, a digest of all that its result depends on */
    json_t *identifiers;    /* by column, if they are asked for; null where its files disagree */
    char *patient, *taken;  /* of its first slice, as series/visit.h gives them; or both NULL */
    json_t *baseline;       /* that its result leaves, or NULL */
    json_t *result;         /* the content of result.json, once there is one */
                            /* During the search, for uids.c: */
    GHashTable *positions;  /* by SOP Instance UID */
    char *stack, *position; /* of its first slice, or NULL: equal text means the same */
    bool shares_uid;
} FoundSeries;

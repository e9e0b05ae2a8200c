/* From the files of a series to a folder of results: the worker's only entry. */
#pragma once

#include "orbitd/report/report.h"

typedef struct {
    const char *const *files;
    int file_count;
    const char *folder;          /* created if need be; it holds no earlier result */
    const Predecessor *replaces; /* or NULL */
} Job;

/* Call once. Fails if a file that results depend on is missing from the installation. */
bool pipeline_start(GError **error);

/* Returns the worker's "result" message, whatever happens. The folder then durably holds
 * result.json and the objects that the message lists, unless it could not be written: then the
 * outcome is "failed", and "retry" is true. */
json_t *pipeline_run(const Models *models, const Job *job);

/* From the files of a series to a folder of results: the worker's only entry. */
#pragma once

#include "orbitd/report/follow_up.h"

typedef struct {
    const char *const *files;
    int file_count;
    const char *nifti_modality; /* if set, the one file is NIfTI, and shows "CT" or "MR" */
    bool label_maps, meshes;
    const char *folder;          /* created if need be; it holds no earlier result */
    const Predecessor *replaces; /* or NULL */
    const Priors *priors;        /* or NULL, and nothing is compared */
    bool orbits, masses;         /* the analyses besides the globes */
    const json_t *flags_off;     /* an array of names from the catalogue, or NULL */
    /* Only a head earns a notice: an analysis that fails says whether this is one, and no notice
     * is written for a series that is labelled as something else. */
    bool heads_only;
    /* If set, no pixel is read and nothing is analysed: the objects say that this is why. */
    const GError *notice;
    json_t *earlier; /* results of this series from schema 6, by their fingerprints; or NULL */
} Job;

/* Call once. Fails if a file that results depend on is missing from the installation. */
bool pipeline_start(GError **error);

/* Returns the worker's "result" message, whatever happens. The folder then durably holds
 * result.json and the objects that the message lists, unless it could not be written: then the
 * outcome is "failed", and "retry" is true. */
json_t *pipeline_run(const Models *models, const Job *job);

/* The body of orbitd-worker: loads the models once, then runs each job that its parent sends. */
bool pipeline_serve(GError **error);

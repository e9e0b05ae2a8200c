/* How the workers run: the config's `analysis` section. */
#pragma once

#include "orbitd/base/json.h"

typedef struct {
    char *device;            /* "auto", "cpu", "cuda" or "cuda:N" */
    int workers;             /* how many share the machine */
    int threads;             /* of each; 0 for its share of the cores */
    json_t *models;          /* key → absolute folder, for the site's own models */
    json_t *flags_off;       /* an array of their names, in the order of the catalogue */
    double job_seconds;      /* the deadline of each job */
    double fallback_seconds; /* on the CPU, before a device that failed is tried again */
} WorkerOptions;

/* An orbitd-worker process, seen from the daemon or from `orbitd run`.
 * docs/architecture.md lists the members of its messages. */
#pragma once

#include "orbitd/config/config.h"
#include "orbitd/proc/child.h"

typedef struct Worker Worker;

typedef struct {
    const char *device;   /* "auto", "cpu", "cuda" or "cuda:N" */
    int threads;          /* 0 for its share of the cores */
    const json_t *models; /* role → folder, in place of the shipped model; or NULL */
    double job_seconds;   /* the deadline of each job */
    int workers;          /* how many share the machine */
    int number;           /* its place among them, from 0, which chooses its card */
} WorkerOptions;

/* Borrows from `analysis`. */
static inline WorkerOptions worker_options(const ConfigAnalysis *analysis, int number)
{
    return (WorkerOptions){.device = analysis->device,
                           .threads = analysis->threads,
                           .models = analysis->models,
                           .job_seconds = analysis->job_seconds,
                           .workers = analysis->workers,
                           .number = number};
}

/* Events come from the loop, never from inside a call below. Their arguments are borrowed. */
typedef struct {
    /* The models are loaded: {"device", "models": [{"name", "version"}]} */
    void (*ready)(void *user, const json_t *ready);
    /* The "result" message of the job, checked for its form. The worker is free again. */
    void (*result)(void *user, const json_t *result);
    /* The last event: the Worker is freed on return. `cause` is ERROR_MODEL with the worker's own
     * message if it refused to start, else ERROR_PROCESS, such as "the worker crashed (...)". */
    void (*ended)(void *user, const GError *cause);
} WorkerEvents;

/* On failure no event comes. `options` is not kept; `events` must outlive the worker. */
Worker *worker_start(uv_loop_t *loop, const WorkerOptions *options, const WorkerEvents *events,
                     void *user, GError **error);

/* Gives a job to a worker that is ready and free; `result` or `ended` follows. Takes the
 * reference to `order`, which has the members of a "job" message. */
void worker_submit(Worker *worker, json_t *order);

/* Kills and frees the worker, also from inside `ready` or `result`: no event comes.
 * The loop must run on to reap it. */
void worker_close(Worker *worker);

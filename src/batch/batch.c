#include "batch.h"

#include "histories.h"
#include "output.h"
#include "progress.h"
#include "receipt.h"

#include "orbitd/base/durable.h"
#include "orbitd/base/text.h"
#include "orbitd/catalog/result.h"
#include "orbitd/proc/fallback.h"

#include <stdio.h>

/* A place for one worker at a time. */
typedef struct {
    Batch *batch;
    Worker *worker;      /* or NULL */
    char *device;        /* NULL until the worker is ready */
    bool fell_back;      /* it was told to use the CPU in place of the configured device */
    FoundSeries *series; /* in hand, or kept for a worker on the CPU after a GPU failed on it */
    json_t *priors;      /* of that series; NULL in a shard */
    bool ahead;          /* its worker was started before the series were known, and has had none */
    bool waiting;        /* its worker is ready, but the next series is not */
} Lane;

struct Batch {
    uv_loop_t *loop;
    const WorkerOptions *options;
    const Choices *choices;
    Progress progress;
    Fallback *fallback;
    Lane *lanes;
    GPtrArray *found; /* the series to be done; NULL until they are known */
    Histories *histories;
    const char *out;
    guint started, finished; /* of the series */
    GError *error;           /* once it is set, no further series starts */
};

static void start_worker(Lane *lane);
static void submit_next(Lane *lane);

static bool has_work(const Batch *batch)
{
    return batch->error == NULL && batch->found != NULL && batch->started < batch->found->len;
}

/* Keeps the first error only. */
static GError **first_error(Batch *batch)
{
    return batch->error == NULL ? &batch->error : NULL;
}

static void print_result(const FoundSeries *series)
{
    g_autofree char *location = text_printable(series->location);
    g_autofree char *folder = output_folder_name(series);
    const char *summary = json_member_text(series->result, "summary");
    (void)printf("%s -> %s\n  %s: %s\n", location, folder,
                 json_member_text(series->result, "outcome"),
                 summary != NULL ? summary : json_member_text(series->result, "reason"));
    const char *no_meshes = json_member_text(json_object_get(series->result, "meshes"), "reason");
    if (no_meshes != NULL)
        (void)printf("  %s\n", no_meshes);
    (void)fflush(stdout);
}

static void wake_lanes(Batch *batch)
{
    for (int i = 0; i < batch->options->workers && batch->found != NULL; i++)
        if (batch->lanes[i].waiting)
            submit_next(&batch->lanes[i]);
}

/* Takes the reference to `result`. */
static void finish_series(Lane *lane, json_t *result)
{
    Batch *batch = lane->batch;
    FoundSeries *series = g_steal_pointer(&lane->series);
    series->result = result;
    if (series->inputs != NULL && batch->error == NULL) {
        g_autofree char *folder = output_folder(batch->out, series);
        receipt_write(series, folder, &batch->error);
    }
    progress_clear(&batch->progress);
    print_result(series);
    progress_show(&batch->progress, ++batch->finished);
    wake_lanes(batch);
}

/* The same for a job that was cut short, and may have left a part of its objects. */
static void abandon_series(Lane *lane, json_t *result)
{
    g_autofree char *folder = output_folder(lane->batch->out, lane->series);
    GError **error = first_error(lane->batch);
    if (durable_make_folder(folder, error) && output_clear(folder, error))
        result_write(result, folder, error);
    finish_series(lane, result);
}

static void fail_series(Lane *lane, const char *reason)
{
    abandon_series(lane, result_new(lane->series->uid, lane->series->modality, "failed", reason));
}

static bool submit(Lane *lane)
{
    g_autofree char *folder = output_folder(lane->batch->out, lane->series);
    g_autofree char *text = path_to_message(folder);
    if (!output_clear(folder, &lane->batch->error))
        return false;
    const FoundSeries *series = lane->series;
    worker_submit(lane->worker,
                  MESSAGE(job, .files = series->files, .out = text, .orbits = true, .masses = true,
                          .nifti_modality = series->uid == NULL ? series->modality : NULL,
                          .label_maps = lane->batch->choices->label_maps,
                          .meshes = lane->batch->choices->meshes, .priors = lane->priors));
    return true;
}

static void replace_worker(Lane *lane)
{
    g_clear_pointer(&lane->worker, worker_close);
    start_worker(lane);
}

/* False while the next one waits for its priors. A shard has none, since its results must not
 * depend on which other series it was dealt. */
static bool take_series(Lane *lane)
{
    Batch *batch = lane->batch;
    FoundSeries *next = batch->found->pdata[batch->started];
    if (next->inputs == NULL) {
        json_decref(lane->priors);
        lane->priors = histories_offer(batch->histories, next, batch->choices->identifiers);
        if (lane->priors == NULL)
            return false;
    }
    lane->series = next;
    batch->started++;
    return true;
}

static void submit_next(Lane *lane)
{
    Batch *batch = lane->batch;
    lane->ahead = lane->waiting = false;
    if (lane->series != NULL && submit(lane))
        return;
    if (lane->fell_back && !fallback_is_on(batch->fallback)) {
        replace_worker(lane);
        return;
    }
    while (has_work(batch)) {
        lane->waiting = !take_series(lane);
        if (lane->waiting)
            return;
        if (lane->series->damage != NULL)
            fail_series(lane, lane->series->damage);
        else if (submit(lane))
            return;
    }
    g_clear_pointer(&lane->worker, worker_close);
    wake_lanes(batch);
}

static void on_ready(void *user, const Message *message)
{
    Lane *lane = user;
    g_set_str(&lane->device, message->ready.device);
    fallback_note_ready(lane->batch->fallback, lane->device, lane->fell_back);
    if (lane->batch->found != NULL)
        submit_next(lane);
    else
        lane->waiting = true;
}

static void on_result(void *user, const Message *message)
{
    Lane *lane = user;
    json_t *result = (json_t *)message->result.result;
    if (!message->result.retry) {
        lane->series->baseline = json_incref((json_t *)message->result.baseline);
        finish_series(lane, json_incref(result));
        submit_next(lane);
        return;
    }
    if (!fallback_note_fault(lane->batch->fallback, lane->device, message->result.reason))
        abandon_series(lane, json_incref(result));
    /* After a CUDA error, only a new process can use the device again. */
    replace_worker(lane);
}

static void on_ended(void *user, const GError *cause)
{
    Lane *lane = user;
    lane->worker = NULL;
    lane->waiting = false;
    /* A long search may have cost it its deadline. If the fault is real, the next one tells. */
    if (lane->ahead) {
        lane->ahead = false;
        start_worker(lane);
        return;
    }
    Batch *batch = lane->batch;
    const bool started = lane->device != NULL;
    const bool tries_cpu =
        started ? fallback_note_fault(batch->fallback, lane->device, cause->message)
                : !lane->fell_back && fallback_note_failed_start(batch->fallback, cause->message);
    if (!tries_cpu && lane->series != NULL) {
        g_autofree char *reason =
            g_strdup_printf("The analysis stopped because %s. A file of the series may be damaged.",
                            cause->message);
        fail_series(lane, reason);
    }
    if (!tries_cpu && !started)
        g_propagate_error(first_error(batch), g_error_copy(cause));
    start_worker(lane);
}

static const WorkerEvents EVENTS = {on_ready, on_result, on_ended};

static void start_worker(Lane *lane)
{
    Batch *batch = lane->batch;
    g_clear_pointer(&lane->device, g_free);
    lane->fell_back = fallback_is_on(batch->fallback);
    if (has_work(batch) || (batch->error == NULL && lane->series != NULL))
        lane->worker = worker_start(batch->loop, batch->options, (int)(lane - batch->lanes),
                                    lane->fell_back, &EVENTS, lane, &batch->error);
    if (batch->error != NULL)
        wake_lanes(batch);
}

Batch *batch_new(uv_loop_t *loop, const WorkerOptions *options, const Choices *choices)
{
    Batch *batch = g_new(Batch, 1);
    *batch = (Batch){
        .loop = loop,
        .options = options,
        .choices = choices,
        .fallback = fallback_new(loop, options, NULL, NULL),
        .lanes = g_new0(Lane, options->workers),
    };
    for (int i = 0; i < batch->options->workers; i++)
        batch->lanes[i].batch = batch;
    Lane *first = &batch->lanes[0];
    first->worker = worker_start(loop, options, 0, false, &EVENTS, first, NULL);
    first->ahead = first->worker != NULL;
    return batch;
}

void batch_free(Batch *batch)
{
    g_clear_pointer(&batch->lanes[0].worker, worker_close);
    fallback_close(batch->fallback);
    uv_run(batch->loop, UV_RUN_DEFAULT);
    g_clear_pointer(&batch->found, g_ptr_array_unref);
    g_clear_pointer(&batch->histories, g_hash_table_unref);
    for (int i = 0; i < batch->options->workers; i++) {
        g_free(batch->lanes[i].device);
        json_decref(batch->lanes[i].priors);
    }
    g_free(batch->lanes);
    g_free(batch);
}

bool batch_analyse(Batch *batch, GPtrArray *all, const char *out, GError **error)
{
    GPtrArray *found = g_ptr_array_new();
    EACH (FoundSeries, series, all)
        if (series->result == NULL)
            g_ptr_array_add(found, series);
    if (found->len < all->len)
        (void)printf("Series that are done already: %u\n", all->len - found->len);
    batch->histories = histories_arrange(found);
    batch->found = found;
    batch->out = out;
    batch->progress = progress_start("Analysing", found->len);
    for (guint i = 0; i < MIN((guint)batch->options->workers, found->len); i++)
        if (batch->lanes[i].worker == NULL)
            start_worker(&batch->lanes[i]);
    if (batch->lanes[0].waiting)
        submit_next(&batch->lanes[0]);
    else if (found->len == 0)
        g_clear_pointer(&batch->lanes[0].worker, worker_close);
    uv_run(batch->loop, UV_RUN_DEFAULT);
    progress_clear(&batch->progress);
    if (batch->error == NULL)
        return true;
    g_propagate_error(error, batch->error);
    return false;
}

#include "orbitd/proc/worker.h"

/* Long enough to read libtorch's CUDA libraries from a cold network disk. */
static const double START_SECONDS = 300;

typedef enum {
    STARTING,
    FREE,
    BUSY,
} Phase;

struct Worker {
    Child *child;
    const WorkerEvents *events;
    void *user;
    double job_seconds;
    Phase phase;
    char *refusal;
};

static void worker_free(Worker *worker)
{
    g_free(worker->refusal);
    g_free(worker);
}

static bool result_is_sound(const Message_result *result)
{
    EACH_JSON (part, result->objects) {
        g_autoptr(Message) object = message_decode(part, MESSAGE_object, NULL);
        if (!object)
            return false;
    }
    const bool analysed = g_str_equal(result->outcome, "analysed");
    if ((analysed || json_array_size(result->objects) > 0) && !result->fingerprint)
        return false;
    return analysed || (result->reason && (g_str_equal(result->outcome, "skipped") ||
                                           g_str_equal(result->outcome, "failed")));
}

static bool on_message(void *user, const Message *message)
{
    Worker *worker = user;
    if (worker->phase == STARTING && message->type == MESSAGE_error) {
        worker->refusal = g_strdup(message->error.message);
        child_kill(worker->child, "refused to start");
        return true;
    }
    const bool ready = worker->phase == STARTING && message->type == MESSAGE_ready;
    if (!ready && !(worker->phase == BUSY && message->type == MESSAGE_result &&
                    result_is_sound(&message->result)))
        return false;
    worker->phase = FREE;
    child_set_deadline(worker->child, 0);
    (ready ? worker->events->ready : worker->events->result)(worker->user, message);
    return true;
}

static void on_ended(void *user, const GError *cause)
{
    Worker *worker = user;
    g_autoptr(GError) error = NULL;
    if (worker->refusal)
        error_set(&error, ERROR_MODEL, "%s", worker->refusal);
    else
        error_set(&error, ERROR_PROCESS, "the worker %s", cause->message);
    worker->events->ended(worker->user, error);
    worker_free(worker);
}

/* Workers that each took every core would only slow one another. */
static int threads_for(const WorkerOptions *options)
{
    const bool sharing = options->threads == 0 && options->workers > 1;
    return sharing ? MAX(1, (int)uv_available_parallelism() / options->workers) : options->threads;
}

Worker *worker_start(uv_loop_t *loop, const WorkerOptions *options, int number, bool on_cpu,
                     const WorkerEvents *events, void *user, GError **error)
{
    static const ChildEvents child_events = {on_message, on_ended};
    g_autofree Worker *worker = g_new(Worker, 1);
    *worker = (Worker){.events = events, .user = user, .job_seconds = options->job_seconds};
    worker->child =
        child_spawn(loop, (const char *[]){"orbitd-worker", NULL}, &child_events, worker, error);
    if (!worker->child)
        return NULL;

    child_send(worker->child, MESSAGE(start, .device = on_cpu ? "cpu" : options->device,
                                      .threads = threads_for(options), .worker = number,
                                      .models = options->models, .flags_off = options->flags_off));
    child_set_deadline(worker->child, START_SECONDS);
    return g_steal_pointer(&worker);
}

void worker_submit(Worker *worker, json_t *job)
{
    g_assert(worker->phase == FREE);
    worker->phase = BUSY;
    child_send(worker->child, job);
    child_set_deadline(worker->child, worker->job_seconds);
}

void worker_close(Worker *worker)
{
    child_close(worker->child);
    worker_free(worker);
}

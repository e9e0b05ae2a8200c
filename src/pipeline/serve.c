/* The worker's side of its messages. */
#include "orbitd/base/parallel.h"
#include "orbitd/base/sandbox.h"
#include "orbitd/pipeline/pipeline.h"
#include "orbitd/proc/channel.h"

enum {
    JOB_MEGABYTES = 4096 /* beyond what the loaded models take */
};

/* What holds for every job. */
typedef struct {
    const Models *models;
    const json_t *flags_off;
} Settings;

static GError *notice_from(const Message_notice *notice)
{
    ErrorCode code = ERROR_PROCESS;
    if (g_str_equal(notice->cause, "unsuitable"))
        code = ERROR_UNSUITABLE;
    else if (g_str_equal(notice->cause, "damaged"))
        code = ERROR_MALFORMED;
    return g_error_new_literal(ORBITD_ERROR, (int)code, notice->reason);
}

static json_t *run_job(void *context, const Message *message, GError **error)
{
    const Settings *settings = context;
    const Message_job *order = &message->job;
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func(g_free);
    EACH_JSON (file, order->files)
        g_ptr_array_add(files, path_from_message(json_string_value(file)));
    g_autofree char *folder = path_from_message(order->out);
    g_autoptr(Message) sr = message_decode(order->replaces, MESSAGE_replaces, NULL);
    g_autoptr(Message) why = message_decode(order->notice, MESSAGE_notice, NULL);
    g_autoptr(Message) priors = message_decode(order->priors, MESSAGE_priors, NULL);
    if (!folder || g_ptr_array_find(files, NULL, NULL) || (order->replaces && !sr) ||
        (order->notice && !why) || (order->priors && !priors) ||
        (order->nifti_modality && files->len != 1)) {
        error_set(error, ERROR_PROCESS, "a job has a malformed path or part");
        return NULL;
    }
    g_autoptr(GError) notice = why ? notice_from(&why->notice) : NULL;
    const Job job = {
        .files = (const char *const *)files->pdata,
        .file_count = (int)files->len,
        .nifti_modality = order->nifti_modality,
        .label_maps = order->label_maps,
        .meshes = order->meshes,
        .folder = folder,
        .replaces = sr ? &sr->replaces : NULL,
        .priors = priors ? &priors->priors : NULL,
        .orbits = order->orbits,
        .masses = order->masses,
        .flags_off = settings->flags_off,
        .heads_only = order->heads_only,
        .notice = notice,
        .earlier = (json_t *)order->earlier,
    };
    return pipeline_run(settings->models, &job);
}

static Models *load(const Message_start *start, GError **error)
{
    parallel_configure((int)start->threads);
    /* The card comes first: its driver may need a setuid program to make the device files, and the
     * sandbox forbids those. No file has been read yet. */
    int number = 0;
    if (!models_open_device(start->device, (int)start->worker, &number, error) ||
        !sandbox_ban_network(error) || !pipeline_start(error))
        return NULL;
    return models_load(start->models, number, error);
}

static json_t *ready_message(const Models *models)
{
    g_autoptr(json_t) list = json_array();
    EACH (const Model, model, models->all)
        json_array_append_new(list, MESSAGE(model, .name = model->info.name,
                                            .version = model->info.version,
                                            .refusals = model->records.refusals));
    return MESSAGE(ready, .device = models->device_name, .models = list);
}

bool pipeline_serve(GError **error)
{
    g_autoptr(Message) start = channel_receive(MESSAGE_start, error);
    if (start == NULL)
        return *error == NULL;
    g_autoptr(GError) refusal = NULL;
    g_autoptr(Models) models = load(&start->start, &refusal);
    if (models == NULL) {
        channel_send(MESSAGE(error, refusal->message), error);
        return false;
    }
    return sandbox_cap_memory(JOB_MEGABYTES, error) && channel_send(ready_message(models), error) &&
           channel_serve(MESSAGE_job, run_job, &(Settings){models, start->start.flags_off}, error);
}

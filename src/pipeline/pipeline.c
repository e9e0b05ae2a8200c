#include "orbitd/pipeline/pipeline.h"

#include "orbitd/analysis/analysis.h"
#include "orbitd/base/durable.h"
#include "orbitd/base/result.h"

typedef struct {
    gint64 start, last_lap;
    json_t *seconds; /* by stage */
} Stopwatch;

/* One job on its way through the stages. */
typedef struct {
    const Job *job;
    const Models *models;
    Series *series;
    Findings *findings;
    json_t *objects;
    Stopwatch stopwatch;
} Run;

static void record_since(Stopwatch *stopwatch, const char *name, gint64 since)
{
    stopwatch->last_lap = g_get_monotonic_time();
    const double milliseconds = round((double)(stopwatch->last_lap - since) / 1000);
    json_object_set_new(stopwatch->seconds, name, json_real(milliseconds / 1000));
}

static void lap(Stopwatch *stopwatch, const char *stage)
{
    record_since(stopwatch, stage, stopwatch->last_lap);
}

static bool read_stack(Run *run, GError **error)
{
    const bool done = series_read(run->series, run->job->files, run->job->file_count, error);
    lap(&run->stopwatch, "headers");
    return done;
}

static bool analyse(Run *run, GError **error)
{
    const Request request = {.orbits = true, .masses = true, .age_years = run->series->age_years};
    run->findings = analysis_run(run->models, &run->series->scan, request, error);
    lap(&run->stopwatch, "analysis");
    return run->findings != NULL;
}

static bool write_objects(Run *run, Report report, GError **error)
{
    report.findings = run->findings;
    run->objects = report_write_objects(&report, run->job->folder, error);
    lap(&run->stopwatch, "objects");
    return run->objects != NULL;
}

static bool is_fault_of_machine(const GError *error)
{
    return error != NULL && error->code != ERROR_UNSUITABLE && error->code != ERROR_MALFORMED;
}

static json_t *result_message(const Report *report, Run *run)
{
    json_t *result = report_json(report);
    record_since(&run->stopwatch, "total", run->stopwatch.start);
    json_object_set(result, "seconds", run->stopwatch.seconds);

    const Findings *findings = report->findings;
    int measured = 0;
    for (Side side = 0; findings != NULL && side < SIDE_COUNT; side++)
        measured += isnan(findings->globes.side[side].volume_ml) ? 0 : 1;
    g_autofree char *fingerprint = report_fingerprint(report);
    return json_pack(
        "{ss sO sO sb si sb ss so so}", "type", "result", "outcome",
        json_object_get(result, "outcome"), "reason", json_object_get(result, "reason"), "retry",
        is_fault_of_machine(report->error), "globes_measured", measured, "flagged",
        findings != NULL && findings->globes.flags->len > 0, "fingerprint", fingerprint, "objects",
        findings != NULL ? json_incref(run->objects) : json_array(), "result", result);
}

/* Writes result.json for the findings, or for `failure` if that is set. */
static json_t *conclude(Run *run, Report report, const GError *failure)
{
    report.findings = failure == NULL ? run->findings : NULL;
    report.error = failure;
    g_autoptr(json_t) message = result_message(&report, run);
    g_autoptr(GError) unwritten = NULL;
    if (durable_make_folder(run->job->folder, &unwritten) &&
        result_write(json_object_get(message, "result"), run->job->folder, &unwritten))
        return g_steal_pointer(&message);
    report.findings = NULL;
    report.error = unwritten;
    return result_message(&report, run);
}

static ModelInfo *list_models(const Models *models)
{
    ModelInfo *infos = g_new(ModelInfo, models_count(models));
    for (int i = 0; i < models_count(models); i++)
        infos[i] = *models_info(models, i);
    return infos;
}

bool pipeline_start(GError **error)
{
    return dicom_start(error) && report_check(error);
}

json_t *pipeline_run(const Models *models, const Job *job)
{
    g_autoptr(Series) series = series_new();
    g_autoptr(json_t) seconds = json_object();
    g_autofree ModelInfo *infos = list_models(models);
    const gint64 now = g_get_monotonic_time();
    Run run = {.job = job, .models = models, .series = series, .stopwatch = {now, now, seconds}};
    const Report report = {
        .series = series,
        .models = infos,
        .model_count = models_count(models),
        .device = models_device(models),
        .replaces = job->replaces,
    };

    g_autoptr(GError) failure = NULL;
    if (read_stack(&run, &failure) && analyse(&run, &failure) &&
        durable_make_folder(job->folder, &failure))
        write_objects(&run, report, &failure);
    json_t *message = conclude(&run, report, failure);

    findings_free(run.findings);
    json_decref(run.objects);
    return message;
}

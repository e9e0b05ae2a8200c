#include "orbitd/pipeline/pipeline.h"

#include "orbitd/analysis/analysis.h"
#include "orbitd/base/durable.h"
#include "orbitd/catalog/result.h"

/* One job on its way through the stages. */
typedef struct {
    const Job *job;
    const Models *models;
    Series *series;
    Findings *findings;
    FollowUp *follow_up;
    json_t *objects;
    gint64 start;
    Stopwatch stopwatch;
    Report report; /* less its findings, follow-up and error, which each writer gives */
} Run;

static bool read_stack(Run *run, GError **error)
{
    const Job *job = run->job;
    const bool done =
        job->nifti_modality != NULL
            ? series_read_nifti(run->series, job->files[0], job->nifti_modality, error)
            : series_read(run->series, job->files, job->file_count, error);
    stopwatch_lap(&run->stopwatch, "headers");
    return done;
}

static bool analyse(Run *run, GError **error)
{
    const Scan *scan = &run->series->scan;
    Request request = {{true, run->job->orbits, run->job->masses}, run->series->age_years};
    /* To show a mass at all is to flag it. */
    EACH_JSON (name, run->job->flags_off) {
        const Structure *structure =
            catalog_structure(catalog_flag(json_string_value(name))->structure);
        request.wanted[structure->analysis] &= structure->paired;
    }
    g_ptr_array_extend_and_steal(run->report.models,
                                 analysis_models(run->models, scan->modality, request));
    Stopwatch stages = run->stopwatch;
    run->findings = analysis_run(run->models, scan, request, &run->report.checks, &stages, error);
    stopwatch_lap(&run->stopwatch, "analysis");
    if (run->findings == NULL)
        return false;
    EACH_JSON (name, run->job->flags_off)
        findings_switch_off(run->findings, catalog_flag(json_string_value(name)));
    return true;
}

static bool write_objects(Run *run, GError **error)
{
    if (!durable_make_folder(run->job->folder, error))
        return false;
    Report report = run->report;
    report.findings = run->findings;
    report.error = run->job->notice;
    if (report.findings != NULL)
        report.follow_up = run->follow_up = follow_up_new(&report, run->job->priors);
    run->objects = report_write_objects(&report, run->job->folder, error);
    stopwatch_lap(&run->stopwatch, "objects");
    return run->objects != NULL;
}

static bool is_fault_of_machine(const GError *error)
{
    return error != NULL && error->code != ERROR_UNSUITABLE && error->code != ERROR_MALFORMED;
}

/* Silence must not hide an injury, so a label of "head" is believed whatever the pixels show, and
 * so is a skull on CT whatever the label says. */
static bool is_head(const Run *run, const GError *failure)
{
    const Series *series = run->series;
    const bool has_stack = series->scan.count > 0;
    const bool mixes_patients = series->header == NULL;
    /* A lone image is more likely the first of a series than all of it. */
    if (!has_stack && !mixes_patients && failure->code == ERROR_UNSUITABLE)
        return series->body_part == BODY_HEAD && run->job->file_count > 1;
    const CheckOutcome *checks = run->report.checks.outcome;
    if (series->body_part == BODY_HEAD || checks[CHECK_ORBITS_FOUND] == CHECK_PASSED)
        return true;
    const bool labelled = series->body_part == BODY_OTHER;
    bool found = false;
    const bool legible = has_stack && checks[CHECK_HOUNSFIELD_UNITS] != CHECK_FAILED;
    if (legible && (!labelled || series->scan.modality == MODALITY_CT) &&
        head_detect(&series->scan, &found, NULL))
        return found;
    return !labelled;
}

static json_t *fingerprint_of(const Report *report, const json_t *result, const Job *job)
{
    const bool compared = report->follow_up != NULL && report->follow_up->prior != NULL;
    EACH_MEMBER (fingerprint, earlier, compared ? NULL : job->earlier)
        if (report_repeats(report, result, earlier, fingerprint))
            return json_string(fingerprint);
    g_autofree char *digest = report_fingerprint(report);
    return json_string(digest);
}

static json_t *result_message(const Report *report, Run *run)
{
    g_autoptr(json_t) result = report_json(report);
    stopwatch_lap(&(Stopwatch){run->start, run->stopwatch.seconds}, "total");
    json_object_set(result, "seconds", run->stopwatch.seconds);

    const Findings *findings = report->findings;
    int measured = 0;
    for (Side side = 0; findings != NULL && side < SIDE_COUNT; side++)
        measured += findings_outline(findings, catalog_subject(OF_GLOBES), side)->mask != NULL;
    const bool flagged = findings != NULL && findings->flags->len > 0;
    const bool as_ordered = report->error == run->job->notice;
    g_autoptr(json_t) fingerprint = fingerprint_of(report, result, run->job);
    g_autoptr(json_t) none = json_array();
    const FollowUp *follow_up = report->follow_up ?: &(FollowUp){0};
    return MESSAGE(result, .outcome = json_member_text(result, "outcome"),
                   .reason = json_member_text(result, "reason"),
                   .retry = !as_ordered && is_fault_of_machine(report->error),
                   .globes_measured = measured, .flagged = flagged,
                   .fingerprint = json_string_value(fingerprint),
                   .objects = as_ordered && run->objects != NULL ? run->objects : none,
                   .result = result, .baseline = follow_up->baseline, .prior = follow_up->prior);
}

/* Writes result.json for the findings, or for `failure` if that is set. */
static json_t *conclude(Run *run, const GError *failure)
{
    Report report = run->report;
    report.findings = failure == NULL ? run->findings : NULL;
    report.follow_up = failure == NULL ? run->follow_up : NULL;
    report.error = failure;
    if (run->objects == NULL)
        report.replaces = NULL;
    g_autoptr(json_t) message = result_message(&report, run);
    g_autoptr(GError) unwritten = NULL;
    if (durable_make_folder(run->job->folder, &unwritten) &&
        result_write(json_object_get(message, "result"), run->job->folder, &unwritten))
        return g_steal_pointer(&message);
    report.findings = NULL;
    report.follow_up = NULL;
    report.error = unwritten;
    return result_message(&report, run);
}

static json_t *measure(Run *run)
{
    g_autoptr(GError) failure = NULL;
    if (read_stack(run, &failure) && analyse(run, &failure))
        write_objects(run, &failure);
    json_t *message = conclude(run, failure);
    if (failure != NULL && run->job->heads_only && !is_fault_of_machine(failure))
        json_object_set_new(message, "head", json_boolean(is_head(run, failure)));
    return message;
}

static json_t *write_notice(Run *run)
{
    const Job *job = run->job;
    g_autoptr(GError) failure = NULL;
    read_stack(run, NULL);
    /* The files are of one patient ID and study. If their names differ, the last is the newest. */
    g_autoptr(Series) last = series_new();
    if (run->series->header == NULL && job->file_count > 1) {
        series_read(last, &job->files[job->file_count - 1], 1, NULL);
        run->report.series = last;
    }
    if (!job->heads_only || run->report.series->body_part != BODY_OTHER)
        write_objects(run, &failure);
    return conclude(run, failure != NULL ? failure : job->notice);
}

bool pipeline_start(GError **error)
{
    return dicom_start(error) && report_check(error);
}

json_t *pipeline_run(const Models *models, const Job *job)
{
    g_autoptr(Series) series = series_new();
    g_autoptr(json_t) seconds = json_object();
    const gint64 now = g_get_monotonic_time();
    Run run = {
        .job = job, .models = models, .series = series, .start = now, .stopwatch = {now, seconds}};
    run.report = report_new(series, models->device_name);
    run.report.replaces = job->replaces;
    run.report.label_maps = job->label_maps ? json_array() : NULL;
    run.report.meshes = job->meshes ? json_object() : NULL;

    json_t *message = job->notice != NULL ? write_notice(&run) : measure(&run);
    report_clear(&run.report);
    g_clear_pointer(&run.follow_up, follow_up_free);
    findings_free(run.findings);
    json_decref(run.objects);
    return message;
}

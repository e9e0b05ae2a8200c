#include "orbitd/store/queries.h"

#include "folder.h"
#include "orbitd/catalog/catalog.h"
#include "orbitd/config/config.h"
#include "search.h"

#include <inttypes.h>

#define REPLACED_BY "(SELECT job_id FROM replacements WHERE result_id = r.id)"
#define RESULT_STATE "iif(" REPLACED_BY " NOT NULL, 'replaced', r.state)"

#define JOB_SUMMARY                                                                                \
    "SELECT j.id, j.state, j.reason, j.created_at, c.modality, c.patient_id, j.accession,"         \
    " c.study_uid, s.series_uid, s.description, j.images, j.flagged, j.findings,"                  \
    " iif(c.only_series_uid = '', 'auto', 'manual') AS mode, j.analyses, j.result_id,"             \
    " (SELECT prior_withdrawn FROM baselines WHERE job_id = j.id) AS prior_withdrawn,"             \
    " nullif(r.job_id, j.id) AS same_as, " REPLACED_BY " AS replaced_by, CASE"                     \
    "  WHEN r.id IS NULL THEN iif(j.state = 'analysed', 'unpublished', NULL)"                      \
    "  WHEN " RESULT_STATE " != 'current' THEN " RESULT_STATE                                      \
    "  ELSE (SELECT CASE WHEN count(*) = 0 THEN 'no_destination'"                                  \
    "   WHEN max(state = 'held') THEN 'held'"                                                      \
    "   WHEN min(state IN ('delivered', 'cancelled')) THEN 'delivered'"                            \
    "   ELSE 'pending' END FROM deliveries WHERE result_id = r.id) END AS delivery"                \
    " FROM jobs j JOIN cases c ON c.id = j.case_id JOIN series s ON s.id = j.series_id"            \
    " LEFT JOIN results r ON r.id = j.result_id"

/* The newest result with objects that are held for a destination, among those of `result` unless
 * that is 0. → {job, kinds, cause} or NULL */
static json_t *find_hold(Store *store, const char *destination, int64_t result)
{
    return db_row(store,
                  "SELECT (SELECT max(id) FROM jobs WHERE result_id = d.result_id) AS job,"
                  " group_concat(DISTINCT kind) AS kinds, max(detail) AS cause"
                  " FROM deliveries d JOIN objects o ON o.id = d.object_id"
                  " WHERE state = 'held' AND destination = ? AND ? IN (0, result_id)"
                  " GROUP BY result_id ORDER BY result_id DESC LIMIT 1",
                  DB_TEXT(destination), DB_INT(result));
}

static json_t *count_jobs(Store *store)
{
    g_autoptr(json_t) rows = db_rows(store, "SELECT state, count FROM job_counts ORDER BY rowid");
    json_t *counts = json_object();
    EACH_JSON (row, rows)
        json_object_set(counts, json_member_text(row, "state"), json_object_get(row, "count"));
    return counts;
}

/* Zeros if no result has told of it. */
static json_t *count_flag(Store *store, const char *code)
{
    return db_row(store,
                  "SELECT ?1 AS code, ifnull(sum(raised), 0) AS raised,"
                  " ifnull(sum(looked_for), 0) AS looked_for FROM flag_counts WHERE code = ?1",
                  DB_TEXT(code));
}

static json_t *count_results(Store *store)
{
    g_autoptr(json_t) all = count_flag(store, "");
    json_t *flags = json_array();
    EACH_ROW (flag, FLAGS)
        json_array_append_new(flags, count_flag(store, flag->name));
    return json_pack("{sO? sO? so}", "analysed", json_object_get(all, "looked_for"), "flagged",
                     json_object_get(all, "raised"), "flags", flags);
}

json_t *store_query_status(Store *store, const json_t *request)
{
    int64_t receiving = db_int(store, "SELECT count(*) FROM series WHERE state = 'receiving'");
    json_t *destinations = db_rows(
        store,
        "WITH open AS (SELECT destination, state FROM deliveries"
        "  WHERE state IN ('pending', 'sending', 'held')),"
        " configured AS (SELECT value AS name FROM json_each(?))"
        " SELECT name,"
        " (SELECT count(*) FROM open WHERE destination = name AND state != 'held') AS pending,"
        " (SELECT count(*) FROM open WHERE destination = name AND state = 'held') AS held,"
        " iif(name IN configured, problem, 'it is no longer in the config') AS problem,"
        " since AS problem_since"
        " FROM (SELECT name FROM configured UNION SELECT destination FROM open)"
        " LEFT JOIN destination_problems ON destination = name ORDER BY name",
        DB_MEMBER(request, "destinations"));
    EACH_JSON (row, destinations)
        json_object_set_new(row, "hold",
                            find_hold(store, json_member_text(row, "name"), 0) ?: json_null());
    json_t *incidents = db_rows(store,
                                "SELECT last_at, address, calling, times, reason FROM incidents"
                                " WHERE last_at > date('now', '-7 days')"
                                " ORDER BY id DESC LIMIT ?",
                                DB_MEMBER(request, "incidents"));
    return json_pack("{sI so so so so so?}", "series_receiving", (json_int_t)receiving, "jobs",
                     count_jobs(store), "results", count_results(store), "destinations",
                     destinations, "incidents", incidents, "cpu_fallback",
                     db_row(store, "SELECT cause, since FROM fallback"));
}

/* Gives back their JSON types to the columns that SQLite holds as a number and as text. */
static void restore_types(json_t *job)
{
    json_object_set_new(job, "analyses",
                        config_name_analyses((unsigned)json_member_int(job, "analyses")));
    if (json_is_integer(json_object_get(job, "flagged")))
        json_object_set_new(job, "flagged", json_boolean(json_member_int(job, "flagged")));
    json_object_set_new(job, "prior_withdrawn",
                        json_boolean(json_member_int(job, "prior_withdrawn")));
    const char *findings = json_member_text(job, "findings");
    if (findings)
        json_object_set_new(job, "findings", json_loads(findings, 0, NULL));
}

#define JOB_FILTERS                                                                                \
    " AND (:since IS NULL OR date(j.created_at) >= :since)"                                        \
    " AND (:fetched IS NOT true OR c.study_uid IN (SELECT study_uid FROM fetches))"                \
    " AND (:until IS NULL OR date(j.created_at) <= :until)"                                        \
    " AND j.id BETWEEN ? AND ? ORDER BY j.id DESC LIMIT :limit"

/* SQLite uses no index for a filter that may be absent, so each index has a statement. */
static const char *choose_listing(const json_t *request)
{
    if (json_member_text(request, "accession"))
        return JOB_SUMMARY " WHERE j.accession = :accession COLLATE NOCASE"
                           " AND (:state IS NULL OR j.state = :state)" JOB_FILTERS;
    if (json_member_text(request, "state"))
        return JOB_SUMMARY " WHERE j.state = :state" JOB_FILTERS;
    return JOB_SUMMARY " WHERE true" JOB_FILTERS;
}

json_t *store_query_jobs(Store *store, const json_t *request)
{
    g_autoptr(json_t) ids =
        db_row(store,
               "SELECT min(first_id) AS first, max(last_id) AS last FROM job_days"
               " WHERE day BETWEEN ifnull(:since, '0') AND ifnull(:until, '9999-12-31')",
               DB_MEMBERS(request));
    json_t *jobs = db_rows(store, choose_listing(request), DB_MEMBER(ids, "first"),
                           DB_MEMBER(ids, "last"), DB_MEMBERS(request));
    EACH_JSON (job, jobs)
        restore_types(job);
    return jobs;
}

/* The job that says most about a case: the open one, that of its result, or the last real try. */
static json_t *find_main_job(Store *store, const json_t *study)
{
    json_t *job =
        db_row(store,
               JOB_SUMMARY " WHERE j.case_id = ? ORDER BY"
                           " j.state IN ('queued', 'running') DESC, r.state IS 'current' DESC,"
                           " j.analyses != 0 DESC, j.id DESC LIMIT 1",
               DB_MEMBER(study, "id"));
    if (job)
        restore_types(job);
    return job;
}

static json_t *list_outboxes(Store *store, const json_t *job)
{
    json_t *outboxes = db_rows(
        store,
        "SELECT destination, max(state = 'held') AS held,"
        " max(state IN ('pending', 'sending')) AS pending, max(delivered_at) AS delivered_at,"
        " coalesce(max(iif(state = 'held', detail, NULL)), problem,"
        "  max(iif(state = 'pending', detail, NULL))) AS cause"
        " FROM deliveries LEFT JOIN destination_problems USING (destination)"
        " WHERE result_id = ? AND (state != 'cancelled' OR delivered_at NOT NULL)"
        " GROUP BY destination",
        DB_MEMBER(job, "result_id"));
    EACH_JSON (row, outboxes)
        if (json_member_int(row, "held"))
            json_object_set_new(row, "hold",
                                find_hold(store, json_member_text(row, "destination"),
                                          json_member_int(job, "result_id")));
    return outboxes;
}

/* Beside the summary object of the job's current result, or NULL. */
static char *find_picture(Store *store, int64_t job)
{
    const int64_t attempt =
        db_int(store,
               "SELECT o.attempt_id FROM jobs j JOIN results r ON r.id = j.result_id"
               " JOIN objects o ON o.job_id = r.job_id"
               " WHERE j.id = ? AND " RESULT_STATE " = 'current' AND o.kind = 'summary'",
               DB_INT(job));
    return attempt ? folder_attempt_path(store, attempt, "summary.png") : NULL;
}

json_t *store_query_picture(Store *store, const json_t *request)
{
    g_autofree char *path = find_picture(store, json_member_int(request, "job"));
    return json_string(path);
}

static json_t *describe_case(Store *store, const json_t *study)
{
    return db_row(
        store,
        "SELECT c.patient_id, c.study_uid, c.study_date, c.modality, c.fetched,"
        " iif(c.only_series_uid = '', 'auto', 'manual') AS mode, max(s.accession) AS accession,"
        " count(*) AS series, sum(s.state = 'receiving') AS arriving,"
        " (SELECT received_at FROM instances WHERE series_id ="
        "  (SELECT max(series_id) FROM candidates WHERE case_id = c.id) ORDER BY id DESC LIMIT 1)"
        "  AS received_at"
        " FROM cases c JOIN candidates a ON a.case_id = c.id JOIN series s ON s.id = a.series_id"
        " WHERE c.id = :id",
        DB_MEMBERS(study));
}

json_t *store_query_studies(Store *store, const json_t *request)
{
    json_t *studies = search_cases(store, request);
    EACH_JSON (study, studies) {
        json_object_update_new(study, describe_case(store, study));
        json_t *job = find_main_job(store, study);
        g_autofree char *picture = find_picture(store, json_member_int(job, "id"));
        json_object_update_new(study,
                               json_pack("{so? so sb sb}", "job", job, "outboxes",
                                         list_outboxes(store, job), "has_picture", picture != NULL,
                                         "fetched", json_member_int(study, "fetched") != 0));
        json_object_del(study, "id");
    }
    return studies;
}

static json_t *list_attempts(Store *store, int64_t job)
{
    json_t *attempts = db_rows(store,
                               "SELECT id, started_at, ended_at, outcome, reason, has_folder"
                               " FROM attempts WHERE job_id = ? ORDER BY id",
                               DB_INT(job));
    EACH_JSON (attempt, attempts) {
        g_autofree char *folder = folder_attempt_path(store, json_member_int(attempt, "id"), NULL);
        bool kept = json_member_int(attempt, "has_folder") != 0;
        json_object_set_new(attempt, "folder", kept ? json_string(folder) : json_null());
        json_object_del(attempt, "has_folder");
    }
    return attempts;
}

static json_t *list_series(Store *store, int64_t job)
{
    return db_rows(store,
                   "SELECT s.series_uid, s.description, (SELECT count(*) FROM instances"
                   "  WHERE series_id = s.id AND removed_in IS NULL) AS images, c.job_id AS job,"
                   " CASE WHEN s.state = 'receiving' THEN s.state WHEN j.id THEN j.state"
                   "  WHEN c.passed_over IS NULL THEN 'waiting' ELSE 'passed_over' END AS state,"
                   " coalesce(j.reason, c.passed_over) AS reason"
                   " FROM candidates c JOIN series s ON s.id = c.series_id"
                   " LEFT JOIN jobs j ON j.id = c.job_id"
                   " WHERE c.case_id = (SELECT case_id FROM jobs WHERE id = ?) AND EXISTS ("
                   "  SELECT 1 FROM instances WHERE series_id = s.id AND removed_in IS NULL)"
                   " ORDER BY s.id",
                   DB_INT(job));
}

static json_t *list_deliveries(Store *store, const json_t *result)
{
    return db_rows(store,
                   "SELECT d.destination, o.kind, o.sop_uid AS sop_instance_uid,"
                   " iif(d.state = 'cancelled' AND d.delivered_at NOT NULL, 'delivered', d.state)"
                   "  AS state, d.tries,"
                   " d.delivered_at, iif(d.state = 'pending', coalesce(p.problem, d.detail),"
                   "  d.detail) AS detail"
                   " FROM deliveries d JOIN objects o ON o.id = d.object_id"
                   " LEFT JOIN destination_problems p USING (destination)"
                   " WHERE d.result_id = ? ORDER BY d.destination, d.id",
                   DB_MEMBER(result, "id"));
}

static json_t *list_results(Store *store, int64_t job)
{
    json_t *results =
        db_rows(store,
                "SELECT r.id, r.job_id AS job, " RESULT_STATE " AS state, " REPLACED_BY
                " AS replaced_by, r.published_at, c.patient_id,"
                " j.accession, c.study_uid, j.replaces_id AS replaces,"
                " iif(j.state = 'analysed', 'findings', 'notice') AS kind"
                " FROM results r JOIN cases c ON c.id = r.case_id"
                " JOIN jobs j ON j.id = r.job_id"
                " WHERE r.case_id = (SELECT case_id FROM jobs WHERE id = ?1)"
                " OR r.series_id = (SELECT series_id FROM jobs WHERE id = ?1)"
                " ORDER BY r.id",
                DB_INT(job));
    EACH_JSON (result, results)
        json_object_set_new(result, "deliveries", list_deliveries(store, result));
    return results;
}

json_t *store_query_job(Store *store, const json_t *request)
{
    int64_t id = json_member_int(request, "job");
    json_t *job = db_row(store, JOB_SUMMARY " WHERE j.id = ?", DB_INT(id));
    if (!job)
        return db_fail(store, "there is no job %" PRId64, id);
    restore_types(job);
    json_object_set_new(job, "attempts", list_attempts(store, id));
    json_object_set_new(job, "series", list_series(store, id));
    json_object_set_new(job, "results", list_results(store, id));
    return job;
}

json_t *store_query_rerun(Store *store, const json_t *before)
{
    g_autoptr(json_t) study =
        db_row(store,
               "SELECT c.id, EXISTS (SELECT 1 FROM series WHERE case_id = c.whole_id"
               "  AND +state = 'receiving') OR EXISTS (SELECT 1 FROM cases a CROSS JOIN jobs"
               "  ON case_id = a.id WHERE a.whole_id = c.whole_id"
               "  AND +state IN ('queued', 'running')) AS busy"
               " FROM jobs j JOIN cases c ON c.id = j.case_id WHERE j.id = :job",
               DB_MEMBERS(before));
    if (json_member_int(study, "busy"))
        return NULL;
    json_t *job = db_row(store,
                         JOB_SUMMARY " WHERE j.case_id = ? AND j.id > :last_job"
                                     " ORDER BY r.state IS 'current' DESC, j.id DESC LIMIT 1",
                         DB_MEMBER(study, "id"), DB_MEMBERS(before));
    if (!job)
        return db_fail(store, "no analysis followed; 'orbitd why' tells what became of the study");
    restore_types(job);
    const int64_t result = json_member_int(job, "result_id");
    return json_pack("{so sb}", "job", job, "unchanged",
                     result && result == json_member_int(before, "result"));
}

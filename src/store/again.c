/* What a person asks to have done again: `orbitd retry`, `resend` and `rerun`. */
#include "cases.h"
#include "folder.h"
#include "orbitd/store/operations.h"
#include "results.h"

#include <inttypes.h>

static json_t *read_job(Store *store, const json_t *request)
{
    json_t *job = db_row(
        store,
        "SELECT j.id, j.state, j.case_id, j.series_id, j.result_id, c.whole_id, c.study_uid,"
        " r.state AS result_state, (SELECT job_id FROM replacements WHERE result_id = r.id)"
        "  AS replaced_by, EXISTS (SELECT 1 FROM standing_results WHERE id = r.id) AS standing"
        " FROM jobs j JOIN cases c ON c.id = j.case_id LEFT JOIN results r ON r.id = j.result_id"
        " WHERE j.id = :job",
        DB_MEMBERS(request));
    const int64_t id = json_member_int(request, "job");
    if (job)
        return job;
    if (id > db_int(store, "SELECT seq FROM main.sqlite_sequence WHERE name = 'jobs'"))
        return db_fail(store, "there is no job %" PRId64, id);
    return db_fail(store,
                   "there is no job %" PRId64 " any more: its records and objects were deleted "
                   "after their time. Send the study again, or use 'orbitd fetch --reply-to'",
                   id);
}

static int64_t current_result(Store *store, const json_t *job)
{
    return db_int(store, "SELECT id FROM results WHERE case_id = :case_id AND state = 'current'",
                  DB_MEMBERS(job));
}

#define VOID_COMPARISON                                                                            \
    "has a result whose prior was corrected or withdrawn; 'orbitd why %s' tells how it is made "   \
    "again"

static bool has_void_comparison(Store *store, int64_t result)
{
    return db_int(store, "SELECT 1 FROM void_comparisons WHERE result_id = ?", DB_INT(result));
}

static int64_t count_waiting(Store *store, int64_t result)
{
    return db_int(store,
                  "SELECT count(*) FROM deliveries"
                  " WHERE result_id = ? AND state IN ('pending', 'sending')",
                  DB_INT(result));
}

/* False if the series has not failed, if a better one has answered the case meanwhile, or if no
 * worker would get it. */
static bool try_series_again(Store *store, const json_t *job)
{
    if (!db_run(store,
                "UPDATE candidates SET job_id = NULL"
                " WHERE series_id = :series_id AND case_id = :case_id"
                " AND (SELECT state FROM jobs WHERE id = job_id) IN ('failed', 'skipped')",
                DB_MEMBERS(job)))
        return false;
    case_advance(store, json_member_int(job, "case_id"));
    return db_int(store,
                  "SELECT passed_over IS NULL AND j.state IS NOT 'skipped' AND notice_for IS NULL"
                  " FROM candidates c LEFT JOIN jobs j ON j.id = c.job_id"
                  " WHERE c.series_id = :series_id AND c.case_id = :case_id",
                  DB_MEMBERS(job)) != 0;
}

json_t *store_retry(Store *store, const json_t *request)
{
    g_autoptr(json_t) job = read_job(store, request);
    if (!job)
        return NULL;
    const bool again = try_series_again(store, job);
    if (again)
        case_unmute(store, json_member_int(job, "case_id"));
    const int64_t result = current_result(store, job);
    int64_t waiting = 0;
    if (!has_void_comparison(store, result)) {
        db_run(store,
               "UPDATE deliveries SET state = 'pending' WHERE result_id = ? AND state = 'held'",
               DB_INT(result));
        waiting = count_waiting(store, result);
    } else if (!again) {
        return db_fail(store, "job %" PRId64 " " VOID_COMPARISON, json_member_int(job, "id"),
                       json_member_text(job, "study_uid"));
    }
    if (!again && !waiting)
        return db_fail(store,
                       "job %" PRId64 " has nothing to retry: its study needs no other analysis or "
                       "must be sent again, and no object waits to be sent. See 'orbitd resend' "
                       "and 'orbitd rerun'",
                       json_member_int(job, "id"));
    return json_pack("{sb sI}", "analysis", again, "deliveries", (json_int_t)waiting);
}

static bool lacks_objects(Store *store, int64_t result)
{
    g_autoptr(json_t) objects = db_rows(
        store, "SELECT attempt_id, file FROM results r JOIN objects USING (job_id) WHERE r.id = ?",
        DB_INT(result));
    EACH_JSON (object, objects) {
        g_autofree char *path = folder_attempt_path(store, json_member_int(object, "attempt_id"),
                                                    json_member_text(object, "file"));
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return true;
    }
    return false;
}

/* What follows "job N", or NULL if its result may be sent. The caller frees it. */
static char *why_not_resent(Store *store, const json_t *job)
{
    const int64_t id = json_member_int(job, "id"), later = json_member_int(job, "replaced_by");
    const char *study = json_member_text(job, "study_uid");
    if (!json_member_int(job, "result_id"))
        return g_strdup_printf("has no result to send (it is %s); 'orbitd why %s' names the job "
                               "that answers its study",
                               json_member_text(job, "state"), study);
    if (later)
        return g_strdup_printf("has a result that was replaced, and is not sent again; "
                               "'orbitd resend %" PRId64 "' sends the later one",
                               later);
    if (json_member_is(job, "result_state", "withdrawn"))
        return g_strdup_printf("has a result that was withdrawn, since its images or their patient "
                               "changed; 'orbitd show %" PRId64 "' lists any later one. If there "
                               "is none, send the study again",
                               id);
    if (!json_member_int(job, "standing"))
        return g_strdup_printf("has a result that is in doubt, since its series has changed; wait "
                               "for the new analysis, which 'orbitd why %s' shows",
                               study);
    if (has_void_comparison(store, json_member_int(job, "result_id")))
        return g_strdup_printf(VOID_COMPARISON, study);
    if (lacks_objects(store, json_member_int(job, "result_id")))
        return g_strdup_printf("has lost objects from the data folder; 'orbitd rerun %" PRId64
                               "' makes and sends new ones",
                               id);
    return NULL;
}

json_t *store_resend(Store *store, const json_t *request)
{
    g_autoptr(json_t) job = read_job(store, request);
    if (!job)
        return NULL;
    const int64_t id = json_member_int(job, "id"), result = json_member_int(job, "result_id");
    g_autofree char *refusal = why_not_resent(store, job);
    if (refusal)
        return db_fail(store, "job %" PRId64 " %s", id, refusal);

    case_unmute(store, json_member_int(job, "case_id"));
    result_fill_outbox(store, result);
    const char *const due = "SELECT d.id, destination, state FROM deliveries d"
                            " JOIN objects o ON o.id = d.object_id WHERE result_id = ?"
                            " AND destination IN (SELECT value FROM json_each(:destinations))"
                            " AND (destination, kind) NOT IN declined";
    g_autoptr(json_t) deliveries = db_rows(store, due, DB_INT(result), DB_MEMBERS(request));
    if (json_array_size(deliveries) == 0)
        return db_fail(store,
                       "job %" PRId64 " has no destination in the config that takes its objects; "
                       "'orbitd fetch %s --reply-to NAME' gives it one",
                       id, json_member_text(job, "study_uid"));
    json_t *counts = json_object();
    EACH_JSON (delivery, deliveries) {
        const char *name = json_member_text(delivery, "destination");
        json_object_set_new(counts, name, json_integer(json_member_int(counts, name) + 1));
        db_run(store,
               "UPDATE deliveries SET state = 'pending', detail = NULL,"
               " tries = iif(state = 'delivered', 0, tries),"
               " unconfirmed = iif(state = 'delivered', 0, unconfirmed)"
               " WHERE id = :id AND state NOT IN ('pending', 'sending')",
               DB_MEMBERS(delivery));
    }
    return json_pack("{so}", "objects", counts);
}

#define LACKS_IMAGES "EXISTS (SELECT 1 FROM deleted_images WHERE series_id = a.series_id)"

static bool may_rerun(Store *store, const json_t *job)
{
    g_autoptr(json_t) series =
        db_row(store,
               "SELECT max(series_id = :series_id) AS its_own, max(" LACKS_IMAGES ") AS gone"
               " FROM candidates a WHERE case_id = :case_id AND (series_id = :series_id"
               "  OR series_id IN (SELECT series_id FROM results"
               "   WHERE case_id = :case_id AND state = 'current'))"
               " AND NOT (SELECT reassigned FROM cases WHERE id = :whole_id)",
               DB_MEMBERS(job));
    const int64_t id = json_member_int(job, "id");
    if (!json_member_int(series, "its_own"))
        db_fail(store,
                "the images of job %" PRId64 " came again under another patient ID or study; "
                "rerun the job that has them now, which 'orbitd jobs' lists",
                id);
    else if (json_member_int(series, "gone"))
        db_fail(store,
                "the images of job %" PRId64 " were deleted after their time; get them back with "
                "'orbitd fetch %s', and then rerun it",
                id, json_member_text(job, "study_uid"));
    return !store->failure;
}

/* A series is analysed again in each of its cases, or one could take over the other's old result.
 */
json_t *store_rerun(Store *store, const json_t *request)
{
    g_autoptr(json_t) job = read_job(store, request);
    if (!job || !may_rerun(store, job))
        return NULL;
    const int64_t result = current_result(store, job);
    /* Then even the same findings need new objects. */
    if (lacks_objects(store, result))
        db_run(store,
               "UPDATE jobs SET fingerprint = NULL WHERE result_id IN (SELECT id FROM results"
               " WHERE job_id = (SELECT job_id FROM results WHERE id = ?))",
               DB_INT(result));
    json_t *before = db_row(store,
                            "SELECT ? AS result, max(id) AS last_job, ? AS job FROM jobs"
                            " WHERE case_id = :case_id AND +state NOT IN ('queued', 'running')",
                            DB_INT(result), DB_MEMBER(job, "id"), DB_MEMBERS(job));
    g_autoptr(json_t) reopened =
        db_rows(store,
                "UPDATE candidates AS a SET job_id = NULL, passed_over = NULL"
                " WHERE series_id IN (SELECT series_id FROM candidates WHERE case_id = :case_id)"
                " AND NOT " LACKS_IMAGES " AND NOT EXISTS (SELECT 1 FROM jobs"
                "  WHERE id = a.job_id AND state IN ('queued', 'running')) RETURNING case_id",
                DB_MEMBERS(job));
    EACH_JSON (candidate, reopened)
        case_unmute(store, json_member_int(candidate, "case_id"));
    case_advance(store, json_member_int(job, "case_id"));
    return before;
}

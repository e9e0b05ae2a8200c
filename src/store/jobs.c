#include "jobs.h"

#include "cases.h"
#include "copies.h"
#include "orbitd/store/operations.h"
#include "priors.h"
#include "results.h"

#include <inttypes.h>

int64_t job_start(Store *store, int64_t job, int64_t attempt)
{
    int64_t case_id = db_int(store, "SELECT case_id FROM jobs WHERE id = ?", DB_INT(job));
    db_run(store,
           "UPDATE jobs SET state = 'running', notice_tries = notice_tries + (notice_for NOT NULL),"
           " replaces_id = nullif(?, 0) WHERE id = ?",
           DB_INT(result_predecessor(store, case_id, job)), DB_INT(job));
    return db_int(store, "INSERT INTO attempts (id, job_id) VALUES (nullif(?, 0), ?) RETURNING id",
                  DB_INT(attempt), DB_INT(job));
}

static void keep_objects(Store *store, int64_t job, int64_t attempt, const json_t *result)
{
    db_run(store, "UPDATE jobs SET fingerprint = ? WHERE id = ?", DB_MEMBER(result, "fingerprint"),
           DB_INT(job));
    db_run(store, "UPDATE attempts SET has_folder = 1 WHERE id = ?", DB_INT(attempt));
    EACH_JSON (object, json_object_get(result, "objects"))
        db_run(store,
               "INSERT INTO objects (job_id, attempt_id, kind, file, sop_class_uid, sop_uid,"
               " series_uid) VALUES (?, ?, :kind, :file, :sop_class_uid, :sop_instance_uid,"
               " :series_uid)",
               DB_INT(job), DB_INT(attempt), DB_MEMBERS(object));
}

static void keep_outcome(Store *store, int64_t job, int64_t attempt, const json_t *result)
{
    db_run(store,
           "UPDATE jobs SET state = :outcome, reason = :reason, globes_measured = :globes_measured,"
           " flagged = :flagged, head = :head, findings = :result WHERE id = ?",
           DB_INT(job), DB_MEMBERS(result));
    keep_objects(store, job, attempt, result);
    copies_note_refusal(store, job);
    /* Its prior may have been withdrawn while it ran. */
    case_review_citations(store, priors_keep(store, job, result));
}

/* The job keeps its outcome and reason. Without objects, only a fault is worth another try. */
static void keep_notice(Store *store, int64_t job, int64_t attempt, const json_t *result)
{
    bool fault = json_member_flag(result, "retry");
    db_run(store,
           "UPDATE jobs SET state = notice_for, notice_for = NULL,"
           " notice_tries = max(notice_tries, ?) WHERE id = ?",
           DB_INT(fault ? 0 : STORE_ATTEMPT_LIMIT), DB_INT(job));
    bool written = !fault && json_array_size(json_object_get(result, "objects")) > 0;
    db_run(store, "UPDATE attempts SET outcome = ? WHERE id = ?",
           DB_TEXT(written ? "notice" : "no_notice"), DB_INT(attempt));
    if (!fault)
        keep_objects(store, job, attempt, result);
}

static void move_job(Store *store, int64_t job, const char *state, const char *reason)
{
    db_run(store, "UPDATE jobs SET state = ?, reason = ? WHERE id = ?", DB_TEXT(state),
           DB_TEXT(reason), DB_INT(job));
}

static void try_again_or_fail(Store *store, int64_t job, const char *reason)
{
    int64_t attempts =
        db_int(store, "SELECT count(*) FROM attempts WHERE job_id = ? AND outcome != 'postponed'",
               DB_INT(job));
    g_autofree char *final = g_strdup_printf("%s (%" PRId64 " attempts)", reason, attempts);
    if (attempts < STORE_ATTEMPT_LIMIT)
        move_job(store, job, "queued", reason);
    else
        move_job(store, job, "failed", final);
}

json_t *job_finish(Store *store, int64_t attempt, const json_t *result)
{
    int64_t job = db_int(
        store,
        "UPDATE attempts SET outcome = :outcome, reason = :reason, ended_at = strftime('%FT%TZ')"
        " WHERE id = ? AND outcome IS NULL RETURNING job_id",
        DB_INT(attempt), DB_MEMBERS(result));
    if (!job)
        return NULL;

    g_autoptr(json_t) row =
        db_row(store,
               "SELECT case_id, notice_for, c.job_id = j.id AS still_counts FROM jobs j"
               " LEFT JOIN candidates c USING (series_id, case_id) WHERE j.id = ?",
               DB_INT(job));
    if (!json_member_int(row, "still_counts"))
        move_job(store, job, "superseded", "the series changed");
    else if (json_member_is(result, "outcome", "postponed"))
        db_run(
            store,
            "UPDATE jobs SET state = 'queued', notice_tries = notice_tries - (notice_for NOT NULL)"
            " WHERE id = ?",
            DB_INT(job));
    else if (json_member_text(row, "notice_for"))
        keep_notice(store, job, attempt, result);
    else if (json_member_is(result, "outcome", "failed") && json_member_flag(result, "retry"))
        try_again_or_fail(store, job, json_member_text(result, "reason"));
    else
        keep_outcome(store, job, attempt, result);
    case_advance(store, json_member_int(row, "case_id"));
    return db_row(store, "SELECT id AS job, state FROM jobs WHERE id = ?", DB_INT(job));
}

json_t *store_note_fallback(Store *store, const json_t *report)
{
    if (json_member_text(report, "cause"))
        db_run(store,
               "INSERT INTO fallback (id, cause) VALUES (1, :cause)"
               " ON CONFLICT DO UPDATE SET cause = :cause",
               DB_MEMBERS(report));
    else
        db_run(store, "DELETE FROM fallback");
    return NULL;
}

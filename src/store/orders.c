#include "orders.h"

#include "folder.h"
#include "orbitd/config/config.h"
#include "orbitd/proc/message.h"
#include "priors.h"
#include "results.h"

/* A notice names one patient, so it gets only that patient's files. If its first try has failed,
 * the files themselves may be what stops the worker, and each further try gets just one. */
static json_t *list_files(Store *store, const json_t *job)
{
    const int64_t tries = json_member_int(job, "notice_tries");
    return folder_paths(
        store,
        db_rows(store,
                "SELECT file FROM instances WHERE series_id = :series_id AND case_id = :whole_id"
                " AND added_in <= :revision AND (removed_in IS NULL OR removed_in > :revision)"
                " AND file IS NOT NULL ORDER BY id LIMIT ? OFFSET ?",
                DB_INT(tries > 0 ? 1 : -1), DB_INT(MAX(tries - 1, 0)), DB_MEMBERS(job)));
}

static int64_t count_updates(Store *store, int64_t result)
{
    const char *const step =
        "SELECT j.replaces_id FROM results r JOIN jobs j ON j.id = r.job_id WHERE r.id = ?";
    int64_t updates = 0;
    while ((result = db_int(store, step, DB_INT(result))) != 0)
        updates++;
    return updates;
}

static json_t *find_report(Store *store, int64_t result)
{
    return db_row(store,
                  "SELECT c.study_uid, o.series_uid, o.sop_class_uid, o.sop_uid AS "
                  "sop_instance_uid, ? AS updates"
                  " FROM results r JOIN cases c ON c.id = r.case_id"
                  " JOIN objects o ON o.job_id = r.job_id WHERE r.id = ? AND o.kind = 'sr'",
                  DB_INT(count_updates(store, result)), DB_INT(result));
}

/* A failed job has findings only if the worker lived to blame the files. */
static json_t *describe_notice(const json_t *job)
{
    const char *reason = json_member_text(job, "reason");
    if (!json_member_text(job, "notice_for"))
        return NULL;
    if (json_member_is(job, "notice_for", "skipped"))
        return MESSAGE(notice, "unsuitable", reason);
    if (json_member_int(job, "has_findings"))
        return MESSAGE(notice, "damaged", reason);
    g_autofree char *fault = g_strdup_printf("The analysis could not be completed: %s.", reason);
    return MESSAGE(notice, "machine", fault);
}

/* A person always gets a notice. So does a known head, or a series with a result to take back. */
static bool is_for_heads_only(Store *store, const json_t *job)
{
    const bool earned =
        json_member_text(job, "notice_for") &&
        (json_member_int(job, "head_known") ||
         db_int(store,
                "SELECT 1 FROM results WHERE case_id = :case_id AND series_id = :series_id"
                " AND state = 'current'",
                DB_MEMBERS(job)));
    return !json_member_int(job, "manual") && !earned;
}

/* Only a worker can tell whether findings repeat those whose fingerprint covered their wording. It
 * takes the first that fits, so the case's own come first. */
static json_t *list_earlier(Store *store, const json_t *job)
{
    g_autoptr(json_t) rows = db_rows(
        store,
        "SELECT fingerprint, findings FROM jobs WHERE series_id = ? AND result_id IS NOT NULL"
        " AND fingerprint IS NOT NULL AND findings IS NOT NULL AND findings -> '$.flags' IS NULL"
        " ORDER BY case_id = ? DESC, id DESC",
        DB_MEMBER(job, "series_id"), DB_MEMBER(job, "case_id"));
    json_t *earlier = json_array_size(rows) > 0 ? json_object() : NULL;
    EACH_JSON (row, rows)
        json_object_set_new(earlier, json_member_text(row, "fingerprint"),
                            json_loads(json_member_text(row, "findings"), 0, NULL));
    return earlier;
}

json_t *order_for_job(Store *store, int64_t job)
{
    g_autoptr(json_t) row =
        db_row(store,
               "SELECT case_id, whole_id, series_id, revision, analyses, notice_tries,"
               " notice_for, reason, findings NOT NULL AS has_findings,"
               " head NOT NULL AS head_known, only_series_uid != '' AS manual"
               " FROM jobs j JOIN cases c ON c.id = j.case_id WHERE j.id = ?",
               DB_INT(job));
    int64_t predecessor = result_predecessor(store, json_member_int(row, "case_id"), job);
    int64_t analyses = json_member_int(row, "analyses");
    g_autoptr(json_t) files = list_files(store, row);
    g_autoptr(json_t) replaces = find_report(store, predecessor);
    g_autoptr(json_t) notice = describe_notice(row);
    g_autoptr(json_t) earlier = list_earlier(store, row);
    g_autoptr(json_t) priors =
        notice ? NULL : priors_offer(store, json_member_int(row, "whole_id"));
    return MESSAGE(job, .files = files, .replaces = replaces ?: json_null(),
                   .orbits = analyses & ANALYSIS_ORBITS, .masses = analyses & ANALYSIS_MASSES,
                   .heads_only = is_for_heads_only(store, row), .notice = notice,
                   .earlier = earlier, .priors = priors);
}

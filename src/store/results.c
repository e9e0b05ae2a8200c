#include "results.h"

int64_t result_predecessor(Store *store, int64_t case_id)
{
    return db_int(store,
                  "SELECT max(r.id) FROM results r WHERE r.case_id = ? AND ("
                  " EXISTS (SELECT 1 FROM standing_results WHERE id = r.id) OR"
                  " EXISTS (SELECT 1 FROM deliveries d JOIN objects o ON o.id = d.object_id"
                  "  WHERE d.result_id = r.id AND o.kind = 'sr'"
                  "  AND (d.state IN ('sending', 'delivered') OR d.unconfirmed > 0)))",
                  DB_INT(case_id));
}

static void retire_current(Store *store, int64_t case_id, const char *state)
{
    int64_t result = db_int(
        store, "UPDATE results SET state = ? WHERE case_id = ? AND state = 'current' RETURNING id",
        DB_TEXT(state), DB_INT(case_id));
    db_run(store,
           "UPDATE deliveries SET state = 'cancelled'"
           " WHERE result_id = ? AND state IN ('pending', 'held')",
           DB_INT(result));
}

void result_withdraw(Store *store, int64_t case_id)
{
    retire_current(store, case_id, "withdrawn");
}

/* The case's latest result, if the job found just what it says. */
static int64_t find_unchanged(Store *store, int64_t case_id, int64_t job)
{
    return db_int(store,
                  "SELECT r.id FROM results r JOIN jobs j ON j.id = r.job_id"
                  " WHERE r.id = (SELECT max(id) FROM results WHERE case_id = ?)"
                  " AND j.fingerprint = (SELECT fingerprint FROM jobs WHERE id = ?)",
                  DB_INT(case_id), DB_INT(job));
}

static void confirm(Store *store, int64_t result, int64_t job)
{
    db_run(store,
           "UPDATE results SET state = 'current',"
           " (series_id, revision) = (SELECT series_id, revision FROM jobs WHERE id = ?)"
           " WHERE id = ?",
           DB_INT(job), DB_INT(result));
    db_run(store,
           "UPDATE deliveries SET state = 'pending' WHERE result_id = ? AND state = 'cancelled'",
           DB_INT(result));
}

static int64_t replace_current(Store *store, int64_t case_id, int64_t job)
{
    retire_current(store, case_id, "replaced");
    return db_int(store,
                  "INSERT INTO results (case_id, job_id, series_id, revision)"
                  " SELECT case_id, id, series_id, revision FROM jobs WHERE id = ? RETURNING id",
                  DB_INT(job));
}

static void fill_outbox(Store *store, int64_t result)
{
    db_run(store,
           "INSERT INTO deliveries (result_id, object_id, destination)"
           " SELECT r.id, o.id, p.destination FROM results r"
           " JOIN objects o ON o.job_id = r.job_id JOIN replies p ON p.case_id = r.case_id"
           " WHERE r.id = ? ORDER BY o.id ON CONFLICT DO NOTHING",
           DB_INT(result));
}

bool result_publish(Store *store, int64_t case_id, int64_t job)
{
    int64_t result = find_unchanged(store, case_id, job);
    if (result)
        confirm(store, result, job);
    else if (db_int(store, "SELECT replaces_id FROM jobs WHERE id = ?", DB_INT(job)) ==
             result_predecessor(store, case_id))
        result = replace_current(store, case_id, job);
    else
        return false;
    db_run(store, "UPDATE jobs SET result_id = ? WHERE id = ?", DB_INT(result), DB_INT(job));
    fill_outbox(store, result);
    return true;
}

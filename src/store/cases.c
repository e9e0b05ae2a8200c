#include "cases.h"

#include "orbitd/select/select.h"
#include "results.h"

static CandidateState read_state(const json_t *row)
{
    if (json_member_is(row, "series_state", "receiving"))
        return CANDIDATE_RECEIVING;
    if (!json_member_text(row, "job_state"))
        return CANDIDATE_UNTRIED;
    return json_member_is(row, "job_state", "analysed") ? CANDIDATE_ANALYSED : CANDIDATE_FRUITLESS;
}

/* A series is judged by its slices, so that a scout filed among them does not demote it. */
static GArray *read_candidates(Store *store, int64_t case_id)
{
    g_autoptr(json_t) rows =
        db_rows(store,
                "SELECT s.id, s.state AS series_state, j.state AS job_state, j.globes_measured,"
                " min(i.localizer) AS localizer, min(i.derived OR i.localizer) AS derived,"
                " max(i.thickness_mm) FILTER (WHERE NOT i.localizer) AS thickness_mm,"
                " EXISTS (SELECT 1 FROM results WHERE case_id = ?1 AND state = 'current'"
                "  AND series_id = s.id) AS incumbent"
                " FROM candidates c JOIN series s ON s.id = c.series_id"
                " JOIN instances i ON i.series_id = s.id AND i.removed_in IS NULL"
                " LEFT JOIN jobs j ON j.id = c.job_id WHERE c.case_id = ?1 GROUP BY c.series_id",
                DB_INT(case_id));
    GArray *candidates = g_array_new(false, false, sizeof(Candidate));
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        Candidate candidate = {
            .series = json_member_int(row, "id"),
            .state = read_state(row),
            .globes_measured = (int)json_member_int(row, "globes_measured"),
            .localizer = json_member_int(row, "localizer") != 0,
            .derived = json_member_int(row, "derived") != 0,
            .thickness_mm = json_number_value(json_object_get(row, "thickness_mm")),
            .incumbent = json_member_int(row, "incumbent") != 0,
        };
        g_array_append_val(candidates, candidate);
    }
    return candidates;
}

static bool is_mixed(Store *store, int64_t series)
{
    return db_int(store,
                  "SELECT count(DISTINCT case_id) FROM instances"
                  " WHERE series_id = ? AND removed_in IS NULL",
                  DB_INT(series)) > 1;
}

static void queue_job(Store *store, int64_t case_id, int64_t series)
{
    int64_t job =
        db_int(store,
               "INSERT INTO jobs (case_id, series_id, revision, accession, priority, images)"
               " SELECT c.id, s.id, s.revision, s.accession, c.priority, (SELECT count(*)"
               "  FROM instances WHERE series_id = s.id AND removed_in IS NULL)"
               " FROM cases c, series s WHERE c.id = ? AND s.id = ? RETURNING id",
               DB_INT(case_id), DB_INT(series));
    db_run(store,
           "UPDATE candidates SET job_id = ?, passed_over = NULL"
           " WHERE case_id = ? AND series_id = ?",
           DB_INT(job), DB_INT(case_id), DB_INT(series));
    if (!is_mixed(store, series))
        return;
    db_run(store, "UPDATE jobs SET state = 'skipped', reason = ? WHERE id = ?",
           DB_TEXT("the images of this series belong to more than one patient, study or modality"),
           DB_INT(job));
    case_advance(store, case_id);
}

static void note_passed_over(Store *store, int64_t case_id, const GArray *candidates,
                             const Candidate *chosen)
{
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *other = &g_array_index(candidates, Candidate, i);
        if (other->state == CANDIDATE_UNTRIED)
            db_run(
                store, "UPDATE candidates SET passed_over = ? WHERE case_id = ? AND series_id = ?",
                DB_TEXT(select_why_lower(other, chosen)), DB_INT(case_id), DB_INT(other->series));
    }
}

static void answer(Store *store, int64_t case_id, const GArray *candidates, const Candidate *chosen)
{
    int64_t job = db_int(store, "SELECT job_id FROM candidates WHERE case_id = ? AND series_id = ?",
                         DB_INT(case_id), DB_INT(chosen->series));
    if (result_publish(store, case_id, job))
        note_passed_over(store, case_id, candidates, chosen);
    else
        queue_job(store, case_id, chosen->series);
}

static bool has_open_job(Store *store, int64_t case_id)
{
    return db_int(store, "SELECT id FROM jobs WHERE case_id = ? AND state IN ('queued', 'running')",
                  DB_INT(case_id)) != 0;
}

/* While one series is arriving under another study's UID, the rest are likely to follow, and must
 * not be answered under the old one meanwhile. */
static bool is_being_left(Store *store, int64_t case_id)
{
    return db_int(store,
                  "SELECT id FROM series s WHERE state = 'receiving' AND case_id != ?1"
                  " AND EXISTS (SELECT 1 FROM instances WHERE series_id = s.id AND case_id = ?1)",
                  DB_INT(case_id)) != 0;
}

static void abandon(Store *store, int64_t case_id)
{
    result_withdraw(store, case_id);
    db_run(store, "UPDATE candidates SET passed_over = ? WHERE case_id = ? AND job_id IS NULL",
           DB_TEXT("its study was sent again under another patient ID"), DB_INT(case_id));
}

void case_advance(Store *store, int64_t case_id)
{
    if (db_int(store, "SELECT reassigned FROM cases WHERE id = ?", DB_INT(case_id))) {
        abandon(store, case_id);
        return;
    }
    if (has_open_job(store, case_id) || is_being_left(store, case_id))
        return;
    g_autoptr(GArray) candidates = read_candidates(store, case_id);
    Choice choice = select_next((Candidate *)candidates->data, candidates->len);
    switch (choice.kind) {
    case CHOICE_WAIT:
        break;
    case CHOICE_ANALYSE:
        queue_job(store, case_id, choice.candidate->series);
        break;
    case CHOICE_ANSWER:
        answer(store, case_id, candidates, choice.candidate);
        break;
    case CHOICE_NONE:
        result_withdraw(store, case_id);
        break;
    }
}

#include "cases.h"

#include "candidates.h"
#include "precheck.h"
#include "priors.h"
#include "results.h"

/* That of the jobs of case c. A study's own is its date in seconds, and lies between the others. */
#define PRIORITY "iif(c.fetched, -(1 << 40), iif(c.only_series_uid = '', c.priority, 1 << 40))"

static int64_t queue_job(Store *store, int64_t case_id, int64_t series)
{
    int64_t job = db_int(
        store,
        "INSERT INTO jobs (case_id, series_id, revision, accession, analyses, priority, images)"
        " SELECT c.id, s.id, s.revision, s.accession, a.analyses, " PRIORITY ","
        "  (SELECT count(*) FROM instances WHERE series_id = s.id AND removed_in IS NULL)"
        " FROM candidates a JOIN cases c ON c.id = a.case_id JOIN series s ON s.id = a.series_id"
        " WHERE a.case_id = ? AND a.series_id = ? RETURNING id",
        DB_INT(case_id), DB_INT(series));
    db_run(store,
           "UPDATE candidates SET job_id = ?, passed_over = NULL"
           " WHERE case_id = ? AND series_id = ?",
           DB_INT(job), DB_INT(case_id), DB_INT(series));
    return job;
}

static void note_passed_over(Store *store, int64_t case_id, const GArray *candidates,
                             const Candidate *chosen)
{
    for (guint i = 0; i < candidates->len; i++) {
        const Candidate *other = &g_array_index(candidates, Candidate, i);
        bool lower = other != chosen && other->state != CANDIDATE_UNSUCCESSFUL &&
                     other->state != CANDIDATE_RECEIVING;
        db_run(store,
               "UPDATE candidates SET passed_over = iif(analyses = 0, exclusion, ?)"
               " WHERE case_id = ? AND series_id = ?",
               DB_TEXT(lower ? select_why_lower(other, chosen) : NULL), DB_INT(case_id),
               DB_INT(other->series));
    }
}

/* False if the series needs a new job first. */
static bool answer(Store *store, int64_t case_id, Candidate *chosen)
{
    const CandidateJob job = candidate_read_job(store, case_id, chosen);
    if (priors_call_for_new_job(store, job.id)) {
        /* Whoever got the wrong comparison gets the correction, even after a fetch. */
        if (db_int(store, "SELECT result_id FROM jobs WHERE id = ?", DB_INT(job.id)))
            case_unmute(store, case_id);
        return false;
    }
    if (job.keeps_result)
        result_keep(store, case_id);
    else if (chosen->state == CANDIDATE_UNSUCCESSFUL && !job.has_objects)
        db_run(store, "UPDATE jobs SET notice_for = state, state = 'queued' WHERE id = ?",
               DB_INT(job.id));
    else
        return result_publish(store, case_id, job.id);
    return true;
}

bool case_has_open_job(Store *store, int64_t case_id)
{
    return db_int(store, "SELECT 1 FROM open_jobs WHERE case_id = ?1 OR whole_id = ?1",
                  DB_INT(case_id));
}

bool case_is_arriving(Store *store, int64_t whole)
{
    return db_int(store, "SELECT 1 FROM series WHERE case_id = ? AND +state = 'receiving' LIMIT 1",
                  DB_INT(whole));
}

void case_add_replies(Store *store, int64_t case_id, const json_t *destinations)
{
    db_run(store,
           "INSERT INTO replies (case_id, destination) SELECT ?, value FROM json_each(?)"
           " WHERE true ON CONFLICT DO UPDATE SET muted = 0 WHERE muted",
           DB_INT(case_id), DB_JSON(destinations));
}

void case_unmute(Store *store, int64_t case_id)
{
    db_run(store, "UPDATE replies SET muted = 0 WHERE case_id = ?", DB_INT(case_id));
}

/* A held object waits for an admin, perhaps for ever, and so is no work in hand. */
static bool has_work(Store *store, int64_t whole)
{
    return case_is_arriving(store, whole) || case_has_open_job(store, whole) ||
           db_int(store, "SELECT 1 FROM unsent_deliveries WHERE whole_id = ? AND state != 'held'",
                  DB_INT(whole));
}

void case_note_fetched(Store *store, int64_t whole)
{
    if (has_work(store, whole))
        return;
    db_run(store, "UPDATE cases SET fetched = 1 WHERE whole_id = ?", DB_INT(whole));
    db_run(
        store,
        "UPDATE replies SET muted = 1 WHERE case_id IN (SELECT id FROM cases WHERE whole_id = ?)",
        DB_INT(whole));
}

void case_note_live(Store *store, int64_t whole)
{
    g_autoptr(json_t) cases =
        db_rows(store, "UPDATE cases SET fetched = 0 WHERE whole_id = ? AND fetched RETURNING id",
                DB_INT(whole));
    EACH_JSON (row, cases) {
        const int64_t id = json_member_int(row, "id");
        const int64_t priority =
            db_int(store, "SELECT " PRIORITY " FROM cases c WHERE id = ?", DB_INT(id));
        case_unmute(store, id);
        db_run(store, "UPDATE jobs SET priority = ? WHERE case_id = ?", DB_INT(priority),
               DB_INT(id));
        db_run(store,
               "UPDATE deliveries SET priority = ?"
               " WHERE result_id IN (SELECT id FROM results WHERE case_id = ?)",
               DB_INT(priority), DB_INT(id));
    }
}

void case_inherit_replies(Store *store, int64_t whole, int64_t left)
{
    const bool owed = has_work(store, left);
    if (owed && !db_int(store, "SELECT fetched FROM cases WHERE id = ?", DB_INT(left)))
        db_run(store, "UPDATE cases SET fetched = 0 WHERE id = ?", DB_INT(whole));
    db_run(store,
           "INSERT INTO replies (case_id, destination, muted)"
           " SELECT ?, destination, min(muted) OR NOT ? FROM cases JOIN replies ON case_id = id"
           " WHERE whole_id = ? GROUP BY destination"
           " ON CONFLICT DO UPDATE SET muted = muted AND excluded.muted",
           DB_INT(whole), DB_INT(owed), DB_INT(left));
}

/* True if it made a job that was skipped at once. */
static bool take_step(Store *store, int64_t case_id, GArray *candidates)
{
    Candidate *all = (Candidate *)candidates->data;
    Choice choice = select_next(all, candidates->len);
    if (choice.kind == CHOICE_NONE)
        result_withdraw(store, case_id);
    if (choice.kind == CHOICE_NONE || choice.kind == CHOICE_WAIT)
        return false;
    Candidate *chosen = &all[choice.candidate - all];
    if (choice.kind == CHOICE_ANSWER && answer(store, case_id, chosen)) {
        note_passed_over(store, case_id, candidates, chosen);
        return false;
    }
    const bool skipped = precheck_skip(store, queue_job(store, case_id, chosen->series));
    candidate_read_job(store, case_id, chosen);
    return skipped;
}

/* A whole study also waits for the series that a person sent, whose result it may take over. */
static void take_steps(Store *store, int64_t case_id)
{
    if (case_has_open_job(store, case_id))
        return;
    g_autoptr(GArray) candidates = candidates_read(store, case_id);
    while (take_step(store, case_id, candidates) && !store->failure)
        ;
}

/* While one series is arriving under another study's UID, the rest are likely to follow, and must
 * not be answered under the old one meanwhile. */
static bool is_being_left(Store *store, int64_t whole)
{
    return db_int(
        store,
        "SELECT 1 FROM arriving_series WHERE whole_id = ?1 AND present_whole_id != ?1 LIMIT 1",
        DB_INT(whole));
}

/* Reasons are found through jobs, so a case that has had none gets one, which binds no series. */
static void abandon(Store *store, int64_t case_id)
{
    const char *reason = "its study was sent again under another patient ID";
    result_withdraw(store, case_id);
    db_run(store, "UPDATE candidates SET passed_over = ? WHERE case_id = ? AND job_id IS NULL",
           DB_TEXT(reason), DB_INT(case_id));
    db_run(store,
           "INSERT INTO jobs (case_id, series_id, revision, accession, analyses, priority, state,"
           " reason, images) SELECT ?1, s.id, s.revision, s.accession, 0, 0, 'skipped', ?2,"
           "  (SELECT count(*) FROM instances WHERE series_id = s.id AND removed_in IS NULL)"
           " FROM candidates c JOIN series s ON s.id = c.series_id WHERE c.case_id = ?1"
           " AND s.state = 'quiet' AND NOT EXISTS (SELECT 1 FROM jobs WHERE case_id = ?1) LIMIT 1",
           DB_INT(case_id), DB_TEXT(reason));
}

/* The same for a case that all its images have left. They may have been another patient's. */
static void note_emptied_case(Store *store, int64_t whole)
{
    db_run(store,
           "INSERT INTO jobs (case_id, series_id, revision, accession, analyses, priority, state,"
           " reason, images) SELECT (SELECT max(id) FROM cases WHERE whole_id = ?1), series_id,"
           "  added_in, '', 0, 0, 'skipped',"
           "  'its images were sent again under another patient ID or study', 0"
           " FROM (SELECT * FROM instances WHERE case_id = ?1 LIMIT 1)"
           " WHERE NOT EXISTS (SELECT 1 FROM cases c JOIN jobs j ON j.case_id = c.id"
           "  WHERE c.whole_id = ?1)"
           " AND NOT EXISTS (SELECT 1 FROM instances WHERE case_id = ?1 AND removed_in IS NULL)",
           DB_INT(whole));
}

static bool is_reassigned(Store *store, int64_t whole)
{
    return db_int(store, "SELECT reassigned FROM cases WHERE id = ?", DB_INT(whole));
}

void case_review_citations(Store *store, int64_t whole)
{
    if (!is_reassigned(store, whole) &&
        (case_is_arriving(store, whole) || case_has_open_job(store, whole)))
        return;
    g_autoptr(json_t) citing = priors_review(store, whole);
    EACH_JSON (row, citing)
        case_advance(store, json_member_int(row, "case_id"));
}

void case_advance(Store *store, int64_t case_id)
{
    int64_t whole = db_int(store, "SELECT whole_id FROM cases WHERE id = ?", DB_INT(case_id));
    const bool reassigned = is_reassigned(store, whole);
    if (!reassigned && is_being_left(store, whole))
        return;
    g_autoptr(json_t) cases = db_rows(
        store, "SELECT id FROM cases WHERE whole_id = ? ORDER BY id = whole_id, id", DB_INT(whole));
    EACH_JSON (row, cases)
        (reassigned ? abandon : take_steps)(store, json_member_int(row, "id"));
    note_emptied_case(store, whole);
    case_review_citations(store, whole);
}

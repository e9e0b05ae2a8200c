#include "precheck.h"

#include "copies.h"
#include "orbitd/select/route.h"
#include "orbitd/select/traits.h"
#include "orbitd/store/operations.h"

#include <inttypes.h>

enum {
    SCATTERED_FROM = 3 /* series of one slice that are alike */
};

typedef enum {
    NOTICE_IF_DUE,  /* by hand, or unless it is labelled as another part than the head */
    NOTICE_BY_HAND, /* or if it must take a result back */
    NOTICE_NEVER,
} Notice;

/* Returns true, for its caller to return. */
static bool skip(Store *store, const json_t *job, Notice notice, const char *reason)
{
    db_run(store,
           "UPDATE jobs SET state = 'skipped', reason = ?, head = iif(?, NULL, 0),"
           " notice_tries = ? WHERE id = ?",
           DB_TEXT(reason), DB_INT(notice == NOTICE_IF_DUE),
           DB_INT(notice == NOTICE_NEVER ? STORE_ATTEMPT_LIMIT : 0), DB_MEMBER(job, "id"));
    return true;
}

static bool skip_excluded(Store *store, const json_t *job)
{
    return json_member_int(job, "analyses") == 0 &&
           skip(store, job, json_member_int(job, "manual") ? NOTICE_NEVER : NOTICE_BY_HAND,
                json_member_text(job, "exclusion"));
}

/* It may be our own summary, stripped of its marks on the way back. A notice would come back too.
 */
static bool is_lone_picture_in_answered_study(Store *store, const json_t *job)
{
    return json_member_int(job, "images") == 1 &&
           db_int(
               store,
               "SELECT 1 FROM instances WHERE series_id = ?1 AND removed_in IS NULL"
               " AND traits & ?2 AND NOT multiframe AND EXISTS (SELECT 1 FROM cases c"
               "  JOIN results r ON r.case_id = c.id WHERE study_uid = ?3 AND r.series_id != ?1)",
               DB_MEMBER(job, "series_id"), DB_INT(TRAIT_PICTURE), DB_MEMBER(job, "study_uid"));
}

static bool skip_foreign(Store *store, const json_t *job)
{
    return json_member_is(job, "modality", FOREIGN_MODALITY) &&
           skip(store, job,
                is_lone_picture_in_answered_study(store, job) ? NOTICE_NEVER : NOTICE_BY_HAND,
                "The images are saved as Secondary Capture, or as another kind than CT or MR, so "
                "their positions and values cannot be trusted. Send the CT or MR series as the "
                "scanner made it, not a screenshot or a converted copy.");
}

static bool skip_mixed(Store *store, const json_t *job)
{
    return db_int(store,
                  "SELECT count(DISTINCT case_id) > 1 FROM instances"
                  " WHERE series_id = ? AND removed_in IS NULL",
                  DB_MEMBER(job, "series_id")) &&
           skip(store, job, NOTICE_IF_DUE,
                "The images of this series belong to more than one patient, study or modality. "
                "Correct them and send the whole series again.");
}

bool precheck_awaits_more(Store *store, int64_t series, int64_t whole)
{
    return db_int(store, "SELECT 1 FROM lone_slices WHERE id = ?", DB_INT(series)) &&
           db_int(store,
                  "SELECT 1 FROM lone_slices WHERE case_id = ? AND +state = 'receiving' LIMIT 1",
                  DB_INT(whole));
}

/* The lone slices of the study that are like the job's own and were sent in the same way, as far as
 * they tell its turn. → {alike, earlier} */
static json_t *count_lone_slices(Store *store, const json_t *job)
{
    return db_row(
        store,
        "SELECT count(*) AS alike, sum(id < :series_id) AS earlier FROM ("
        " SELECT s.id FROM lone_slices s WHERE s.case_id = :whole_id"
        " AND (traits, thickness_mm, pixel_mm) IS"
        "  (SELECT traits, thickness_mm, pixel_mm FROM lone_slices WHERE id = :series_id)"
        " AND EXISTS (SELECT 1 FROM candidates a CROSS JOIN cases c ON c.id = a.case_id"
        "  WHERE series_id = s.id AND analyses != 0 AND (only_series_uid != '') = :manual)"
        " ORDER BY s.id LIMIT ?)",
        DB_INT(SCATTERED_FROM), DB_MEMBERS(job));
}

/* The slice that makes the fault plain speaks for all, however slowly they come. */
static bool skip_scattered(Store *store, const json_t *job)
{
    g_autoptr(json_t) lone =
        json_member_int(job, "images") == 1 ? count_lone_slices(store, job) : NULL;
    const bool speaks = json_member_int(lone, "earlier") == SCATTERED_FROM - 1;
    return json_member_int(lone, "alike") >= SCATTERED_FROM &&
           skip(store, job, speaks ? NOTICE_IF_DUE : NOTICE_NEVER,
                "Each slice has a Series Instance UID of its own, so they make no stack. An export "
                "or an anonymiser may have done that. Send the slices again under one Series "
                "Instance UID.");
}

static bool skip_incomplete(Store *store, const json_t *job)
{
    const int64_t gone = db_int(store, "SELECT count(*) FROM deleted_images WHERE series_id = ?",
                                DB_MEMBER(job, "series_id"));
    if (gone == 0)
        return false;
    db_run(store, "UPDATE jobs SET incomplete = 1 WHERE id = ?", DB_MEMBER(job, "id"));
    g_autofree char *reason = g_strdup_printf(
        "%" PRId64 " of the %" PRId64 " images of this series were deleted after their time. "
        "Send the whole series again.",
        gone, json_member_int(job, "images"));
    return skip(store, job, NOTICE_BY_HAND, reason);
}

bool precheck_skip(Store *store, int64_t job)
{
    g_autoptr(json_t) row =
        db_row(store,
               "SELECT j.id, j.series_id, j.images, a.analyses, a.exclusion, c.whole_id,"
               " c.study_uid, c.modality, c.only_series_uid != '' AS manual FROM jobs j"
               " JOIN candidates a USING (series_id, case_id) JOIN cases c ON c.id = j.case_id"
               " WHERE j.id = ?",
               DB_INT(job));
    const bool skipped = skip_excluded(store, row) || skip_foreign(store, row) ||
                         skip_mixed(store, row) || skip_scattered(store, row) ||
                         skip_incomplete(store, row);
    copies_note_refusal(store, job);
    return skipped;
}

/* The candidates of the same patient and study as series ?1 that a person was sending with it. */
#define SENT_WITH_IT                                                                               \
    " FROM series q CROSS JOIN cases w ON w.id = q.case_id CROSS JOIN cases c"                     \
    "  ON (c.study_uid, c.patient_id) = (w.study_uid, w.patient_id) AND c.only_series_uid != ''"   \
    " CROSS JOIN candidates a ON a.case_id = c.id CROSS JOIN series s ON s.id = a.series_id"       \
    " WHERE q.id = ?1 AND (s.id = ?1 OR +s.state = 'receiving')"

void precheck_exclude_companions(Store *store, int64_t series)
{
    db_run(store,
           "UPDATE candidates SET analyses = 0,"
           " exclusion = 'it is neither CT nor MR, and came with a series that is'"
           " WHERE +job_id IS NULL"
           " AND case_id IN (SELECT c.id" SENT_WITH_IT " AND c.modality = '" FOREIGN_MODALITY "')"
           " AND EXISTS (SELECT 1" SENT_WITH_IT " AND EXISTS (SELECT 1 FROM instances"
           "  WHERE series_id = s.id AND removed_in IS NULL AND NOT auxiliary))",
           DB_INT(series));
}

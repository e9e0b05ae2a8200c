#include "cases.h"
#include "orbitd/store/operations.h"

static int64_t find_case(Store *store, const json_t *instance)
{
    return db_int(store,
                  "INSERT INTO cases (study_uid, patient_id, modality, study_date)"
                  " VALUES (?, ?, ?, ?)"
                  " ON CONFLICT DO UPDATE SET study_date = excluded.study_date, reassigned = 0"
                  " RETURNING id",
                  DB_MEMBER(instance, "study_uid"), DB_MEMBER(instance, "patient_id"),
                  DB_MEMBER(instance, "modality"), DB_MEMBER(instance, "study_date"));
}

static void add_replies(Store *store, int64_t case_id, const json_t *instance)
{
    db_run(store, "INSERT OR IGNORE INTO replies SELECT ?, value FROM json_each(?)",
           DB_INT(case_id), DB_MEMBER(instance, "reply_to"));
}

static json_t *mark_receiving(Store *store, int64_t series)
{
    return db_row(store,
                  "UPDATE series SET state = 'receiving', arrivals = arrivals + 1 WHERE id = ?"
                  " RETURNING id AS series, arrivals",
                  DB_INT(series));
}

/* A job that is already running is superseded when it ends. */
static int64_t raise_revision(Store *store, int64_t series)
{
    db_run(store,
           "UPDATE jobs SET state = 'superseded', reason = 'the series changed'"
           " WHERE id IN (SELECT job_id FROM candidates WHERE series_id = ?) AND state = 'queued'",
           DB_INT(series));
    db_run(store, "UPDATE candidates SET job_id = NULL, passed_over = NULL WHERE series_id = ?",
           DB_INT(series));
    return db_int(store,
                  "UPDATE series SET revision = revision + 1 WHERE id = ? RETURNING revision",
                  DB_INT(series));
}

/* Sending a series again is how a person asks for another try. */
static void forget_failure(Store *store, int64_t series)
{
    db_run(store,
           "UPDATE candidates SET job_id = NULL WHERE series_id = ?"
           " AND (SELECT state FROM jobs WHERE id = job_id) = 'failed'",
           DB_INT(series));
}

static void remove_copy(Store *store, const json_t *copy)
{
    int64_t revision = raise_revision(store, json_member_int(copy, "series_id"));
    db_run(store, "UPDATE instances SET removed_in = ? WHERE id = ?", DB_INT(revision),
           DB_MEMBER(copy, "id"));
}

/* A series follows its newest instance, since that carries any correction of the identity. */
static int64_t place_series(Store *store, int64_t case_id, const json_t *instance)
{
    int64_t series = db_int(
        store,
        "INSERT INTO series (uid, case_id, accession, description) VALUES (?1, ?2, ?3, ?4)"
        " ON CONFLICT DO UPDATE SET case_id = ?2, accession = ?3, description = ?4 RETURNING id",
        DB_MEMBER(instance, "series_uid"), DB_INT(case_id), DB_MEMBER(instance, "accession"),
        DB_MEMBER(instance, "description"));
    db_run(store, "INSERT OR IGNORE INTO candidates (series_id, case_id) VALUES (?, ?)",
           DB_INT(series), DB_INT(case_id));
    return series;
}

static int64_t add_copy(Store *store, int64_t case_id, const json_t *instance)
{
    int64_t series = place_series(store, case_id, instance);
    int64_t revision = raise_revision(store, series);
    db_run(store, "DELETE FROM candidates WHERE series_id = ? AND case_id != ?", DB_INT(series),
           DB_INT(case_id));
    db_run(store,
           "INSERT INTO instances (series_id, case_id, added_in, sop_uid, sop_class_uid, file,"
           " sha256, localizer, derived, thickness_mm, source)"
           " VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
           DB_INT(series), DB_INT(case_id), DB_INT(revision), DB_MEMBER(instance, "sop_uid"),
           DB_MEMBER(instance, "sop_class_uid"), DB_MEMBER(instance, "file"),
           DB_MEMBER(instance, "sha256"), DB_MEMBER(instance, "localizer"),
           DB_MEMBER(instance, "derived"), DB_MEMBER(instance, "thickness_mm"),
           DB_MEMBER(instance, "source"));
    return series;
}

/* A study has one patient, so a correction of one image holds for those not yet sent again. */
static void note_reassignment(Store *store, const json_t *known, const json_t *instance)
{
    if (db_run(store,
               "UPDATE cases SET reassigned = 1"
               " WHERE id = ? AND study_uid = ? AND patient_id != ? AND NOT reassigned",
               DB_MEMBER(known, "case_id"), DB_MEMBER(instance, "study_uid"),
               DB_MEMBER(instance, "patient_id")))
        case_advance(store, json_member_int(known, "case_id"));
}

json_t *store_add_instance(Store *store, const json_t *instance)
{
    int64_t case_id = find_case(store, instance);
    add_replies(store, case_id, instance);
    g_autoptr(json_t) known =
        db_row(store,
               "SELECT id, series_id, case_id, file IS NOT NULL AND sha256 = ? AS identical"
               " FROM instances WHERE sop_uid = ? AND removed_in IS NULL",
               DB_MEMBER(instance, "sha256"), DB_MEMBER(instance, "sop_uid"));
    bool duplicate = json_member_int(known, "identical") != 0;
    int64_t known_series = json_member_int(known, "series_id");

    json_t *receiving = json_array();
    if (known)
        json_array_append_new(receiving, mark_receiving(store, known_series));
    if (duplicate) {
        forget_failure(store, known_series);
    } else {
        if (known)
            remove_copy(store, known);
        int64_t series = add_copy(store, case_id, instance);
        if (known)
            note_reassignment(store, known, instance);
        if (series != known_series)
            json_array_append_new(receiving, mark_receiving(store, series));
    }
    return json_pack("{sb so}", "duplicate", duplicate, "receiving", receiving);
}

json_t *store_list_receiving(Store *store, const json_t *nothing G_GNUC_UNUSED)
{
    return db_rows(store, "SELECT id AS series, arrivals FROM series WHERE state = 'receiving'");
}

json_t *store_mark_quiet(Store *store, const json_t *series)
{
    if (!db_run(store,
                "UPDATE series SET state = 'quiet'"
                " WHERE id = ? AND arrivals = ? AND state = 'receiving'",
                DB_MEMBER(series, "series"), DB_MEMBER(series, "arrivals")))
        return NULL;
    /* The cases that it has left have waited for this too. */
    g_autoptr(json_t) cases = db_rows(store,
                                      "SELECT case_id FROM candidates WHERE series_id = ?1"
                                      " UNION SELECT case_id FROM instances WHERE series_id = ?1",
                                      DB_MEMBER(series, "series"));
    for (size_t i = 0; i < json_array_size(cases); i++)
        case_advance(store, json_member_int(json_array_get(cases, i), "case_id"));
    return NULL;
}

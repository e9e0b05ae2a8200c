#include "cases.h"
#include "copies.h"
#include "fetches.h"
#include "folder.h"
#include "orbitd/select/route.h"
#include "orbitd/store/operations.h"
#include "precheck.h"
#include "schema.h"

/* The case of the image's whole study if `whole` is 0, and else that of its series alone. */
static int64_t find_case(Store *store, const json_t *instance, int64_t whole)
{
    int64_t id = db_int(
        store,
        "INSERT INTO cases (study_uid, patient_id, modality, only_series_uid, study_date,"
        " priority, touched_at) VALUES (:study_uid, :patient_id, :modality, ?, :study_date,"
        " :priority, unixepoch('subsec')) ON CONFLICT DO UPDATE SET study_date = :study_date,"
        " priority = :priority, reassigned = 0, touched_at = excluded.touched_at, emptied = 0"
        " RETURNING id",
        DB_TEXT(whole ? json_member_text(instance, "series_uid") : ""), DB_MEMBERS(instance));
    db_run(store, "UPDATE cases SET whole_id = ? WHERE id = ? AND whole_id IS NULL",
           DB_INT(whole ? whole : id), DB_INT(id));
    return id;
}

static json_t *mark_receiving(Store *store, int64_t series)
{
    return db_row(store,
                  "UPDATE series SET state = 'receiving', arrivals = arrivals + 1 WHERE id = ?"
                  " RETURNING id AS series, arrivals",
                  DB_INT(series));
}

/* Lets the series have a new job in this case, or in all its cases if that is 0. A job that is
 * already running is superseded when it ends. */
static void reopen(Store *store, int64_t series, int64_t case_id)
{
    db_run(store,
           "UPDATE jobs SET state = 'superseded', reason = 'the series changed'"
           " WHERE id IN (SELECT job_id FROM candidates WHERE series_id = ? AND ? IN (0, case_id))"
           " AND state = 'queued'",
           DB_INT(series), DB_INT(case_id));
    db_run(store,
           "UPDATE candidates SET job_id = NULL, passed_over = NULL"
           " WHERE series_id = ? AND ? IN (0, case_id)",
           DB_INT(series), DB_INT(case_id));
}

static int64_t raise_revision(Store *store, int64_t series)
{
    reopen(store, series, 0);
    return db_int(store,
                  "UPDATE series SET revision = revision + 1 WHERE id = ? RETURNING revision",
                  DB_INT(series));
}

/* The row is not believed: Success must never rest on a file that someone has removed. */
static bool has_file(const Store *store, const json_t *known)
{
    const char *name = json_member_text(known, "file");
    g_autofree char *path = name ? store_spool_path(store->folder, name) : NULL;
    return path && g_file_test(path, G_FILE_TEST_EXISTS);
}

/* Sending a series again is how a person asks for another try, and brings back deleted images. */
static void receive_again(Store *store, const json_t *known, const json_t *instance, bool duplicate)
{
    if (!duplicate)
        db_run(store, "UPDATE instances SET file = ? WHERE id = ?", DB_MEMBER(instance, "file"),
               DB_MEMBER(known, "id"));
    db_run(store,
           "UPDATE candidates SET job_id = NULL WHERE series_id = ?"
           " AND (SELECT state = 'failed' OR incomplete FROM jobs WHERE id = job_id)",
           DB_MEMBER(known, "series_id"));
}

/* Adds what this sender wants to what was asked before, unless the series has left the study. */
static void add_request(Store *store, int64_t whole, int64_t series, const json_t *instance)
{
    if (db_int(store, "SELECT case_id FROM series WHERE id = ?", DB_INT(series)) != whole)
        return;
    int64_t case_id =
        json_member_flag(instance, "manual") ? find_case(store, instance, whole) : whole;
    case_add_replies(store, case_id, json_object_get(instance, "reply_to"));
    if (db_run(store,
               "INSERT INTO candidates (series_id, case_id, analyses, exclusion)"
               " VALUES (?, ?, :analyses, :exclusion) ON CONFLICT DO UPDATE"
               " SET analyses = analyses | :analyses WHERE :analyses & ~analyses",
               DB_INT(series), DB_INT(case_id), DB_MEMBERS(instance)))
        reopen(store, series, case_id);
}

static void remove_copy(Store *store, const json_t *copy)
{
    int64_t revision = raise_revision(store, json_member_int(copy, "series_id"));
    db_run(store, "UPDATE instances SET removed_in = ? WHERE id = ?", DB_INT(revision),
           DB_MEMBER(copy, "id"));
}

/* A series follows its newest instance, since that carries any correction of the identity. */
static int64_t place_series(Store *store, int64_t case_id, const char *key, const json_t *instance)
{
    return db_int(
        store,
        "INSERT INTO series (uid, case_id, accession, description) VALUES (?1, ?2, :accession,"
        " :description) ON CONFLICT DO UPDATE SET case_id = ?2, accession = :accession,"
        " description = :description RETURNING id",
        DB_TEXT(key), DB_INT(case_id), DB_MEMBERS(instance));
}

static int64_t add_copy(Store *store, int64_t case_id, const char *key, const json_t *instance)
{
    int64_t series = place_series(store, case_id, key, instance);
    int64_t revision = raise_revision(store, series);
    db_run(store,
           "DELETE FROM candidates WHERE series_id = ?"
           " AND (SELECT whole_id FROM cases WHERE id = case_id) != ?",
           DB_INT(series), DB_INT(case_id));
    db_run(store,
           "INSERT INTO instances (series_id, case_id, added_in, sop_uid, sop_class_uid, file,"
           " digest, auxiliary, traits, thickness_mm, pixel_mm, source, place, labels, number,"
           " multiframe) VALUES (?, ?, ?, :sop_uid, :sop_class_uid, :file, :digest,"
           " :skip_reason IS NOT NULL, :traits, :thickness_mm, :pixel_mm, :source, :place, :labels,"
           " :number, :multiframe)",
           DB_INT(series), DB_INT(case_id), DB_INT(revision), DB_MEMBERS(instance));
    return series;
}

/* A study has one patient, so a correction of one image holds for those not yet sent again. */
static void note_reassignment(Store *store, const json_t *known, const json_t *instance)
{
    if (db_run(store,
               "UPDATE cases SET reassigned = 1 WHERE id = ?"
               " AND study_uid = :study_uid AND patient_id != :patient_id AND NOT reassigned",
               DB_MEMBER(known, "case_id"), DB_MEMBERS(instance)))
        case_advance(store, json_member_int(known, "case_id"));
}

/* Under new UIDs throughout, a correction cannot be told from two patients who were given one study
 * UID. So the other ID keeps its results, but they are no longer anyone's prior. */
static void note_owner(Store *store, const json_t *instance)
{
    g_autoptr(json_t) changed =
        db_rows(store,
                "UPDATE cases SET disowned = NOT disowned WHERE study_uid = :study_uid"
                " AND modality = :modality AND only_series_uid = ''"
                " AND disowned = (patient_id = :patient_id) RETURNING id",
                DB_MEMBERS(instance));
    EACH_JSON (whole, changed)
        case_review_citations(store, json_member_int(whole, "id"));
}

/* A dose page may be filed in the series of a CT, and must neither change nor spoil that. */
static char *series_key(const json_t *instance)
{
    const bool foreign = json_member_is(instance, "modality", FOREIGN_MODALITY);
    return g_strconcat(json_member_text(instance, "series_uid"), foreign ? " " : "", NULL);
}

static void note_origin(Store *store, int64_t whole, const json_t *known, const json_t *instance)
{
    if (json_member_flag(instance, "fetched")) {
        case_note_fetched(store, whole);
        if (known && json_member_int(known, "case_id") != whole)
            case_inherit_replies(store, whole, json_member_int(known, "case_id"));
    } else if (json_member_int(instance, "analyses")) {
        case_note_live(store, whole);
    }
}

json_t *store_add_instance(Store *store, const json_t *arrival)
{
    g_autoptr(json_t) instance = fetches_judge(store, arrival);
    int64_t whole = find_case(store, instance, 0);
    g_autofree char *key = series_key(instance);
    g_autoptr(json_t) known = copies_find(store, key, instance);
    note_origin(store, whole, known, instance);
    bool identical = json_member_int(known, "identical") != 0;
    bool duplicate = identical && has_file(store, known);
    store->spool_unsynced |= !duplicate;
    int64_t series = json_member_int(known, "series_id");

    json_t *receiving = json_array();
    if (known)
        json_array_append_new(receiving, mark_receiving(store, series));
    if (identical) {
        receive_again(store, known, instance, duplicate);
    } else {
        if (known)
            remove_copy(store, known);
        series = add_copy(store, whole, key, instance);
        if (known)
            note_reassignment(store, known, instance);
        if (series != json_member_int(known, "series_id"))
            json_array_append_new(receiving, mark_receiving(store, series));
    }
    add_request(store, whole, series, instance);
    note_owner(store, instance);
    return json_pack("{sb so}", "duplicate", duplicate, "receiving", receiving);
}

json_t *store_disown_file(Store *store, const json_t *request)
{
    /* A commit that failed may yet be in SQLite's log, until another is written over it. */
    schema_stamp(store, schema_version(store));
    json_t *rows = db_rows(
        store, "SELECT ?1 AS file WHERE NOT EXISTS (SELECT 1 FROM instances WHERE file = ?1)",
        DB_MEMBER(request, "file"));
    return folder_paths(store, rows);
}

json_t *store_list_receiving(Store *store, const json_t *nothing G_GNUC_UNUSED)
{
    return db_rows(store, "SELECT id AS series, arrivals FROM series WHERE state = 'receiving'");
}

json_t *store_mark_quiet(Store *store, const json_t *series)
{
    if (!db_run(store,
                "UPDATE series SET state = 'quiet'"
                " WHERE id = :series AND arrivals = :arrivals AND state = 'receiving'",
                DB_MEMBERS(series)))
        return NULL;
    const int64_t id = json_member_int(series, "series");
    fetches_settle(store, id);
    copies_drop_strays(store, id);
    precheck_exclude_companions(store, id);
    /* The cases that it has left have waited for this too. */
    g_autoptr(json_t) cases =
        db_rows(store, "SELECT DISTINCT case_id FROM instances WHERE series_id = ?", DB_INT(id));
    EACH_JSON (row, cases) {
        const int64_t whole = json_member_int(row, "case_id");
        if (!precheck_awaits_more(store, id, whole))
            case_advance(store, whole);
    }
    return NULL;
}

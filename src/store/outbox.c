#include "folder.h"
#include "orbitd/store/operations.h"

#define SENDABLE                                                                                   \
    " FROM deliveries d JOIN standing_results r ON r.id = d.result_id"                             \
    " JOIN objects o ON o.id = d.object_id WHERE d.state = 'pending' AND d.destination = "         \
    ":destination AND NOT EXISTS (SELECT 1 FROM void_comparisons WHERE result_id = r.id)"

json_t *store_decline_objects(Store *store, const json_t *request)
{
    db_run(store, "DELETE FROM declined");
    db_run(store,
           "INSERT INTO declined SELECT d.key, k.value FROM json_each(?) d, json_each(d.value) k",
           DB_MEMBER(request, "declined"));
    db_run(store,
           "UPDATE deliveries SET state = 'cancelled', detail = 'the destination does not take it'"
           " WHERE state IN ('pending', 'held')"
           " AND (destination, (SELECT kind FROM objects WHERE id = object_id)) IN declined");
    return NULL;
}

json_t *store_list_outbox_classes(Store *store, const json_t *request)
{
    g_autoptr(json_t) rows =
        db_rows(store, "SELECT DISTINCT o.sop_class_uid" SENDABLE, DB_MEMBERS(request));
    json_t *classes = json_array();
    EACH_JSON (row, rows)
        json_array_append(classes, json_object_get(row, "sop_class_uid"));
    return classes;
}

json_t *store_claim_delivery(Store *store, const json_t *request)
{
    g_autoptr(json_t) next =
        db_row(store,
               "SELECT d.id AS delivery, r.job_id AS job, o.kind, o.attempt_id, o.file,"
               " o.sop_class_uid, o.sop_uid AS sop_instance_uid,"
               " (SELECT study_uid FROM cases WHERE id = r.case_id) AS study_uid,"
               " (SELECT series_uid FROM series WHERE id = r.series_id) AS source_series_uid,"
               " o.sop_class_uid IN (SELECT value FROM json_each(:classes)) AS negotiated" SENDABLE
               " ORDER BY d.turn, d.priority DESC, d.id LIMIT 1",
               DB_MEMBERS(request));
    if (!json_member_int(next, "negotiated"))
        return NULL;
    db_run(store, "UPDATE deliveries SET state = 'sending', tries = tries + 1 WHERE id = ?",
           DB_MEMBER(next, "delivery"));
    g_autofree char *path = folder_attempt_path(store, json_member_int(next, "attempt_id"),
                                                json_member_text(next, "file"));
    json_object_set_new(next, "path", json_string(path));
    return g_steal_pointer(&next);
}

json_t *store_settle_delivery(Store *store, const json_t *report)
{
    db_run(
        store,
        "UPDATE deliveries SET state = iif(:verdict IN ('delivered', 'held'), :verdict, 'pending'),"
        " unconfirmed = unconfirmed + (:verdict = 'unconfirmed'), detail = :detail,"
        " delivered_at = iif(:verdict = 'delivered', strftime('%FT%TZ'), delivered_at)"
        " WHERE id = :delivery AND state = 'sending'",
        DB_MEMBERS(report));
    /* Another case may share the object. */
    db_run(store,
           "UPDATE deliveries SET state = 'delivered', delivered_at = d.delivered_at"
           " FROM deliveries d WHERE d.id = ? AND d.state = 'delivered'"
           " AND deliveries.object_id = d.object_id AND deliveries.destination = d.destination"
           " AND +deliveries.state = 'pending'",
           DB_MEMBER(report, "delivery"));
    /* Its result may have been replaced or withdrawn while it was on its way. */
    db_run(store,
           "UPDATE deliveries SET state = 'cancelled' WHERE id = ? AND state IN ('pending', 'held')"
           " AND (SELECT state FROM results WHERE id = result_id) != 'current'",
           DB_MEMBER(report, "delivery"));
    return NULL;
}

json_t *store_note_destination(Store *store, const json_t *report)
{
    if (json_member_text(report, "problem"))
        db_run(store,
               "INSERT INTO destination_problems (destination, problem)"
               " VALUES (:destination, :problem) ON CONFLICT DO UPDATE SET problem = :problem",
               DB_MEMBERS(report));
    else
        db_run(store, "DELETE FROM destination_problems WHERE destination = ?",
               DB_MEMBER(report, "destination"));
    return NULL;
}

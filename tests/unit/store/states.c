/* The store alone: its transactions, and its promises under random events and failed commits. */
#include "orbitd/base/durable.h"
#include "orbitd/store/operations.h"
#include "store/schema.h"

#include <cmocka.h>

enum {
    SERIES = 3,
    SLICES = 3,
    SEEDS = 20,
};

typedef struct {
    char *folder;
    Store *store;
    GRand *chance;
    bool commits_fail;
    bool by_hand;     /* some images are sent by a person */
    json_t *running;  /* claimed jobs */
    json_t *sending;  /* claimed deliveries */
    json_t *slices;   /* what each spool file's name stands for, to a worker */
    json_t *received; /* the set of SOP Instance UIDs at the destination */
} World;

static int refuse_commit(void *user)
{
    World *world = user;
    return world->commits_fail && g_rand_int_range(world->chance, 0, 10) == 0;
}

static void restart(World *world)
{
    g_clear_pointer(&world->store, store_close);
    world->store = store_open(world->folder, NULL);
    assert_non_null(world->store);
    db_script(world->store, "PRAGMA synchronous = OFF");
    sqlite3_commit_hook(world->store->connection, refuse_commit, world);
    json_array_clear(world->running);
    json_array_clear(world->sending);
}

static World *world_new(guint32 seed)
{
    World *world = g_new(World, 1);
    *world = (World){.folder = g_dir_make_tmp(NULL, NULL),
                     .chance = g_rand_new_with_seed(seed),
                     .running = json_array(),
                     .sending = json_array(),
                     .slices = json_object(),
                     .received = json_object()};
    restart(world);
    return world;
}

static void world_free(World *world)
{
    store_close(world->store);
    assert_true(durable_remove(world->folder, NULL));
    g_free(world->folder);
    g_rand_free(world->chance);
    json_decref(
        json_pack("[oooo]", world->running, world->sending, world->slices, world->received));
    g_free(world);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(World, world_free)

static int pick(World *world, int count)
{
    return g_rand_int_range(world->chance, 0, count);
}

/* Repeats the call while its commit is refused, as the daemon does. Consumes `input`. */
static json_t *call(World *world, StoreOperation operation, json_t *input)
{
    for (;;) {
        g_autoptr(GError) error = NULL;
        json_t *output = store_run(world->store, operation, input, &error);
        if (!error) {
            json_decref(input);
            return output;
        }
        assert_string_equal(error->message, "constraint failed");
    }
}

static json_t *instance(World *world, int series, int slice, const char *patient, int encoding)
{
    bool manual = world->by_hand && pick(world, 4) == 0;
    char *file = store_new_spool_name();
    g_autofree char *path = store_spool_path(world->folder, file);
    assert_true(g_file_set_contents_full(path, "", 0, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    json_object_set_new(world->slices, path, json_sprintf("%d.%d.%s", series, slice, patient));
    json_t *made = json_pack(
        "{ss so so so ss ss ss ss ss ss ss si si sf ss s[s] sb si}", "file", file, "sha256",
        json_sprintf("%s%d", patient, encoding), "sop_uid", json_sprintf("%d.%d", series, slice),
        "series_uid", json_sprintf("%d", series), "sop_class_uid", "CT", "study_uid", "1",
        "modality", "CT", "patient_id", patient, "accession", "", "study_date", "", "description",
        "", "priority", 0, "traits", 0, "thickness_mm", 1.0 + (1.5 * series), "source", "PACS",
        "reply_to", "pacs", "manual", manual, "analyses", manual ? 7 : 3);
    g_free(file);
    return made;
}

static bool go_quiet(World *world)
{
    g_autoptr(json_t) receiving = call(world, store_list_receiving, NULL);
    int count = (int)json_array_size(receiving);
    if (count > 0)
        call(world, store_mark_quiet, json_incref(json_array_get(receiving, pick(world, count))));
    return count > 0;
}

static bool claim_job(World *world)
{
    json_t *job = call(world, store_claim_job, NULL);
    json_object_update_new(
        job, db_row(world->store, "SELECT images FROM jobs WHERE id = ?", DB_MEMBER(job, "job")));
    return json_array_append_new(world->running, job) == 0;
}

static json_t *analyse(World *world, const json_t *job)
{
    const json_t *order = json_object_get(job, "order");
    const json_t *files = json_object_get(order, "files");
    bool notice = json_object_get(order, "notice") != NULL;
    guint fingerprint = notice ? 2 : json_member_flag(order, "masses");
    assert_true(notice || (json_int_t)json_array_size(files) == json_member_int(job, "images"));
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = json_string_value(json_array_get(files, i));
        fingerprint += g_str_hash(json_member_text(world->slices, path)) * 2654435761U >> 7;
    }
    return json_pack("{ss si so s[{ss ss ss so ss}]}", "outcome", "analysed", "globes_measured",
                     MIN((int)json_array_size(files) - 1, 2), "fingerprint",
                     json_sprintf("%u", fingerprint), "objects", "kind", "sr", "file", "sr.dcm",
                     "sop_class_uid", "SR", "sop_instance_uid",
                     json_sprintf("%d", (int)json_member_int(job, "attempt")), "series_uid", "9");
}

static bool finish_job(World *world, bool well)
{
    const json_t *job = json_array_get(world->running, 0);
    if (!job)
        return false;
    json_t *result = well ? analyse(world, job)
                          : json_pack("{ss ss sb sb}", "outcome", "failed", "reason", "bad luck",
                                      "retry", pick(world, 2), "head", pick(world, 2));
    json_decref(
        call(world, store_finish_attempt,
             json_pack("{sO so}", "attempt", json_object_get(job, "attempt"), "result", result)));
    json_array_remove(world->running, 0);
    return true;
}

static bool claim_delivery(World *world)
{
    json_t *request = json_pack("{ss s[s]}", "destination", "pacs", "classes", "SR");
    return json_array_append_new(world->sending, call(world, store_claim_delivery, request)) == 0;
}

static bool settle_delivery(World *world, const char *verdict)
{
    const json_t *delivery = json_array_get(world->sending, 0);
    if (!delivery)
        return false;
    if (g_str_equal(verdict, "delivered"))
        json_object_set_new(world->received, json_member_text(delivery, "sop_instance_uid"),
                            json_true());
    call(world, store_settle_delivery,
         json_pack("{sO ss}", "delivery", json_object_get(delivery, "delivery"), "verdict",
                   verdict));
    json_array_remove(world->sending, 0);
    return true;
}

static bool expire(World *world, bool records)
{
    const char *waiting = "SELECT count(*) FROM deliveries"
                          " WHERE state IN ('pending', 'sending', 'held')";
    int64_t before = db_int(world->store, waiting);
    g_autoptr(json_t) expired =
        call(world, store_expire,
             json_pack("{si si}", "images_seconds", -1, "records_seconds", records ? -1 : 3600));
    assert_int_equal(db_int(world->store, waiting), before);
    return expired != NULL;
}

static void do_anything(World *world)
{
    static const char *const verdicts[] = {"delivered", "retry", "unconfirmed"};
    int dice = pick(world, 41);
    if (dice < 6) {
        int series = pick(world, SERIES);
        int slice = pick(world, SLICES);
        const char *patient = pick(world, 20) ? "A" : "B";
        json_decref(call(world, store_add_instance,
                         instance(world, series, slice, patient, pick(world, 2))));
    } else if (dice < 14) {
        go_quiet(world);
    } else if (dice < 21) {
        claim_job(world);
    } else if (dice < 28) {
        finish_job(world, pick(world, 5) > 0);
    } else if (dice < 33) {
        claim_delivery(world);
    } else if (dice < 39) {
        settle_delivery(world, verdicts[pick(world, G_N_ELEMENTS(verdicts))]);
    } else if (dice < 40) {
        expire(world, pick(world, 4) == 0);
    } else {
        restart(world);
    }
}

static void finish_all(World *world)
{
    for (int steps = 0; go_quiet(world) || finish_job(world, true) || claim_job(world) ||
                        settle_delivery(world, "delivered") || claim_delivery(world);
         steps++)
        assert_true(steps < 100);
}

static void assert_promises_hold(World *world)
{
    static const char *const breaches[] = {
        /* a series with neither a finished job nor a reason for having none */
        "SELECT count(*) FROM candidates c LEFT JOIN jobs j ON j.id = c.job_id"
        " WHERE c.passed_over IS NULL AND ifnull(j.state, '') NOT IN ('analysed', 'failed', "
        "'skipped')",
        /* a series that no job leads to */
        "SELECT count(*) FROM candidates WHERE case_id NOT IN (SELECT case_id FROM jobs)",
        /* an analysed case with no answer, or an answer that is out of date */
        "SELECT count(*) FROM candidates c JOIN jobs j ON j.id = c.job_id WHERE j.state = "
        "'analysed'"
        " AND c.case_id NOT IN (SELECT case_id FROM standing_results"
        "  UNION SELECT c.id FROM cases c JOIN cases w ON w.id = c.whole_id AND w.reassigned)",
        "SELECT count(*) FROM standing_results JOIN cases c ON c.id = case_id"
        " JOIN cases w ON w.id = c.whole_id WHERE w.reassigned",
        "SELECT count(*) FROM results WHERE state = 'current'"
        " AND id NOT IN (SELECT id FROM standing_results)",
        /* a result for another patient than its series' */
        "SELECT count(*) FROM standing_results r JOIN instances i USING (series_id)"
        " JOIN cases c ON c.id = r.case_id JOIN jobs j ON j.id = r.job_id"
        " WHERE j.state = 'analysed' AND i.removed_in IS NULL AND i.case_id != c.whole_id",
        /* the same findings published twice in a row */
        "SELECT count(*) FROM (SELECT fingerprint = lag(fingerprint) OVER (PARTITION BY r.case_id"
        " ORDER BY r.id) AS same FROM results r JOIN jobs j ON j.id = r.job_id) WHERE same",
        "SELECT count(*) FROM deliveries WHERE state NOT IN ('delivered', 'cancelled')",
        "SELECT count(*) FROM job_counts c WHERE count != (SELECT count(*) FROM jobs"
        " WHERE state = c.state)",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(breaches); i++)
        if (db_int(world->store, breaches[i]) != 0)
            fail_msg("%s", breaches[i]);
    g_autoptr(json_t) current =
        db_rows(world->store, "SELECT sop_uid FROM standing_results JOIN objects USING (job_id)");
    for (size_t i = 0; i < json_array_size(current); i++)
        assert_true(json_member_flag(world->received,
                                     json_member_text(json_array_get(current, i), "sop_uid")));
    assert_true(db_check(world->store, NULL));
}

static void any_history_ends_in_one_delivered_answer_or_a_reason(void **state G_GNUC_UNUSED)
{
    size_t delivered = 0;
    for (guint32 seed = 0; seed < SEEDS; seed++) {
        g_autoptr(World) world = world_new(seed);
        world->commits_fail = true;
        world->by_hand = seed % 2;
        for (int round = 0; round < 6; round++) {
            for (int step = 0; step < 50; step++)
                do_anything(world);
            finish_all(world);
            assert_promises_hold(world);
        }
        while (expire(world, true))
            assert_promises_hold(world);
        assert_int_equal(db_int(world->store, "SELECT count(*) FROM cases"), 0);
        delivered += json_object_size(world->received);
    }
    assert_true(delivered >= 2 * (size_t)SEEDS);
}

static json_t *make_illegal_move(Store *store, const json_t *nothing G_GNUC_UNUSED)
{
    db_run(store, "UPDATE series SET description = 'half done'");
    db_run(store, "UPDATE series SET state = 'finished'");
    return NULL;
}

static void a_call_that_fails_is_undone_alone(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    g_autoptr(json_t) first = instance(world, 0, 0, "A", 0);
    g_autoptr(json_t) second = instance(world, 0, 1, "A", 0);
    StoreCall calls[] = {{.operation = store_add_instance, .input = first},
                         {.operation = make_illegal_move},
                         {.operation = store_add_instance, .input = second}};
    store_run_batch(world->store, (StoreCall *[]){&calls[0], &calls[1], &calls[2]}, 3);
    g_autoptr(GError) error = calls[1].error;
    g_autoptr(json_t) outputs = json_pack("[oo]", calls[0].output, calls[2].output);
    assert_non_null(outputs);
    assert_string_equal(error->message, "a series cannot go from receiving to finished");
    assert_int_equal(db_int(world->store, "SELECT revision FROM series WHERE description = ''"), 2);
}

static void a_quiet_period_that_an_arrival_overtook_does_not_count(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    g_autoptr(json_t) first = call(world, store_add_instance, instance(world, 0, 0, "A", 0));
    g_autoptr(json_t) again = call(world, store_add_instance, instance(world, 0, 0, "A", 0));
    assert_true(json_member_flag(again, "duplicate"));
    call(world, store_mark_quiet,
         json_incref(json_array_get(json_object_get(first, "receiving"), 0)));
    assert_false(claim_job(world));
    assert_true(go_quiet(world) && claim_job(world));
}

static void a_first_version_database_goes_on_where_it_stopped(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    g_autofree char *path = g_build_filename(world->folder, "orbitd.db", NULL);
    g_clear_pointer(&world->store, store_close);
    assert_true(durable_remove(path, NULL));
    Store old = {0};
    db_connect(&old, path, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    schema_migrate_to(&old, 1);
    db_script(&old, "INSERT INTO cases VALUES (1, '1', 'A', 'CT', '', 0, '', 0);"
                    "INSERT INTO replies VALUES (1, 'pacs');"
                    "INSERT INTO series VALUES (1, '0', 1, 'quiet', 1, 1, '', '');"
                    "INSERT INTO instances VALUES"
                    " (1, 1, 1, 1, NULL, '0.0', 'CT', 'old.dcm', 'A0', 0, 1, 1, 'PACS', '');"
                    "INSERT INTO jobs (case_id, series_id, revision, images, accession, priority)"
                    " VALUES (1, 1, 1, 1, '', 0);"
                    "INSERT INTO candidates VALUES (1, 1, 1, NULL)");
    assert_true(db_check(&old, NULL));
    db_disconnect(&old);

    restart(world);
    g_autofree char *image = store_spool_path(world->folder, "old.dcm");
    assert_true(durable_write(image, "", 0, NULL));
    json_object_set_new(world->slices, image, json_string("old"));
    assert_false(expire(world, true));
    g_autoptr(json_t) again = call(world, store_add_instance, instance(world, 0, 0, "A", 0));
    assert_true(json_member_flag(again, "duplicate"));
    finish_all(world);
    assert_promises_hold(world);
    assert_int_equal(json_object_size(world->received), 1);
    assert_int_equal(db_int(world->store, "SELECT count(*) FROM jobs"), 1);
}

static void commits_are_synced(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    store_close(world->store);
    world->store = store_open(world->folder, NULL);
    g_autoptr(json_t) journal = db_row(world->store, "PRAGMA journal_mode");
    assert_true(json_member_is(journal, "journal_mode", "wal"));
    assert_int_equal(db_int(world->store, "PRAGMA synchronous"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_history_ends_in_one_delivered_answer_or_a_reason),
        cmocka_unit_test(a_call_that_fails_is_undone_alone),
        cmocka_unit_test(a_quiet_period_that_an_arrival_overtook_does_not_count),
        cmocka_unit_test(a_first_version_database_goes_on_where_it_stopped),
        cmocka_unit_test(commits_are_synced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

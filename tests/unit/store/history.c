/* Nothing that the node does often takes more steps as old jobs pile up, or as new ones queue. */
#include "orbitd/store/queries.h"
#include "world.h"

#include <fcntl.h>
#include <glib/gstdio.h>

enum {
    FEW = 12,
    MANY = 300,
};

/* Those of SQLite's virtual machine, by statement, since the last call. */
static json_t *count_steps(World *world)
{
    json_t *steps = json_object();
    for (sqlite3_stmt *statement = NULL;
         (statement = sqlite3_next_stmt(world->store->connection, statement));)
        json_object_set_new(
            steps, sqlite3_sql(statement),
            json_integer(sqlite3_stmt_status(statement, SQLITE_STMTSTATUS_VM_STEP, true)));
    return steps;
}

static json_t *receive_study(World *world, int number, int priority)
{
    json_t *image = instance(world, number, 0, "A", 0);
    json_object_update_new(image, json_pack("{so so si}", "study_uid", json_sprintf("%d", number),
                                            "accession", json_sprintf("A%d", number), "priority",
                                            priority));
    g_autoptr(json_t) added = call(world, store_add_instance, image);
    return json_incref(json_array_get(json_object_get(added, "receiving"), 0));
}

static void answer_study(World *world, int number, bool early)
{
    json_t *series = receive_study(world, number, 1);
    if (early) {
        call(world, store_note_closed, json_incref(series));
        assert_true(claim_job(world) && finish_job(world, true));
    }
    call(world, store_mark_quiet, series);
    assert_true(review(world) || (claim_job(world) && finish_job(world, true)));
    json_decref(call(world, store_list_outbox_classes, json_pack("{ss}", "destination", "pacs")));
    assert_true(claim_delivery(world) && settle_delivery(world, "delivered"));
}

static void note_steps(World *world, json_t *steps, const char *what)
{
    json_object_set_new(steps, what, count_steps(world));
}

static void note_query(World *world, json_t *steps, StoreOperation query, const char *request)
{
    json_decref(call(world, query, json_loads(request, 0, NULL)));
    note_steps(world, steps, request);
}

static void note_queries(World *world, json_t *steps)
{
    static const char *const listings[] = {
        "{\"limit\": 5}",
        "{\"limit\": 5, \"state\": \"failed\"}",
        "{\"limit\": 5, \"state\": \"analysed\"}",
        "{\"limit\": 5, \"accession\": \"a1\"}",
        "{\"limit\": 5, \"accession\": \"a1\", \"state\": \"analysed\"}",
        "{\"limit\": 5, \"until\": \"2000-01-01\"}",
        "{\"limit\": 5, \"since\": \"9000-01-01\"}",
        "{\"limit\": 5, \"since\": \"2000-01-01\"}",
        "{\"limit\": 5, \"since\": \"9000-01-01\", \"state\": \"analysed\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(listings); i++)
        note_query(world, steps, store_query_jobs, listings[i]);
    note_query(world, steps, store_query_status,
               "{\"destinations\": [\"pacs\"], \"incidents\": 5}");
    note_query(world, steps, store_query_studies, "{\"limit\": 5, \"search\": null}");
    note_query(world, steps, store_query_studies, "{\"limit\": 5, \"search\": \"\"}");
    note_query(world, steps, store_query_studies, "{\"limit\": 5, \"search\": \"none\"}");
    note_query(world, steps, store_query_studies, "{\"limit\": 5, \"search\": \"z\"}");
    note_query(world, steps, store_query_studies, "{\"limit\": 5, \"flagged\": true}");
    note_query(world, steps, store_query_job, "{\"job\": 2}");
    note_query(world, steps, store_query_picture, "{\"job\": 3}");
    note_query(world, steps, store_decline_objects, "{\"declined\": {\"pacs\": [\"seg\"]}}");
    note_query(world, steps, store_expire, "{\"images_seconds\": 99, \"records_seconds\": 99}");
}

static json_t *measure(int count)
{
    g_autoptr(World) world = world_new(0);
    json_t *steps = json_object();
    int number = 0;
    while (number < count)
        answer_study(world, number++, false);
    restart(world);
    note_steps(world, steps, "start");
    /* A start looks up each file, and reads the whole of a database as small as this. */
    json_object_del(json_object_get(steps, "start"), "SELECT id FROM instances WHERE file = ?");
    json_object_del(json_object_get(steps, "start"), "PRAGMA quick_check(1)");
    json_object_del(json_object_get(steps, "start"),
                    "SELECT T.'rowid', T.c0 FROM 'main'.'names_content' AS T");
    note_queries(world, steps);
    answer_study(world, number++, true);
    note_steps(world, steps, "an early answer");
    assert_true(expire(world, false));
    note_steps(world, steps, "forgetting images");
    while (expire(world, false))
        ;
    json_decref(count_steps(world));
    assert_true(expire(world, true));
    note_steps(world, steps, "forgetting records");
    /* A name is sought in each segment of the search's index. Their number rises and falls. */
    json_object_del(
        json_object_get(steps, "forgetting records"),
        "SELECT pgno FROM 'main'.'names_idx' WHERE segid=? AND term<=? ORDER BY term DESC LIMIT 1");
    for (int i = 0; i < count; i++)
        call(world, store_mark_quiet, receive_study(world, number++, 0));
    json_decref(count_steps(world));
    answer_study(world, number++, false);
    note_steps(world, steps, "an answer ahead of a backlog");
    call(world, store_mark_quiet, receive_study(world, 4, 1));
    note_steps(world, steps, "an old study again");
    answer_study(world, number, false);
    db_script(world->store, "UPDATE jobs SET state = 'running' WHERE state = 'queued';"
                            "UPDATE jobs SET state = 'failed' WHERE state = 'running'");
    db_run(world->store, "UPDATE cases SET emptied = study_uid <> ?", DB_INT(number));
    json_decref(count_steps(world));
    assert_true(expire(world, false));
    note_steps(world, steps, "forgetting images beside failed jobs");
    db_script(world->store, "DROP TRIGGER delivery_moves; UPDATE deliveries SET state = 'held'");
    while (expire(world, true))
        ;
    json_decref(count_steps(world));
    note_query(world, steps, store_expire, "{\"images_seconds\": -1, \"records_seconds\": -1}");
    return steps;
}

static void no_work_grows_with_the_number_of_jobs(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) few = measure(FEW);
    g_autoptr(json_t) many = measure(MANY);
    const char *what, *sql;
    json_t *statements, *steps;
    int grown = 0;
    json_object_foreach (many, what, statements) {
        json_object_foreach (statements, sql, steps) {
            json_int_t more =
                json_integer_value(steps) - json_member_int(json_object_get(few, what), sql);
            /* A scan takes several steps for each row. */
            if (more > (MANY - FEW) / 2) {
                print_error("%s: %lld more steps in %s\n", what, more, sql);
                grown++;
            }
        }
    }
    assert_int_equal(grown, 0);
}

static json_int_t count_statements_for_lone_slices(int count, bool manual)
{
    g_autoptr(World) world = world_new(0);
    for (int i = 0; i < count; i++) {
        json_t *image = instance(world, i, 0, "A", 0);
        json_object_update_new(image, json_pack("{sf sb}", "thickness_mm", 1.0, "manual", manual));
        json_decref(call(world, store_add_instance, image));
    }
    while (go_quiet(world))
        ;
    finish_all(world);
    assert_int_equal(json_object_size(world->received), 1);
    json_int_t statements = 0;
    for (sqlite3_stmt *each = NULL; (each = sqlite3_next_stmt(world->store->connection, each));)
        statements += sqlite3_stmt_status(each, SQLITE_STMTSTATUS_RUN, false);
    return statements;
}

static void a_series_for_each_slice_costs_a_few_statements_for_each(void **state G_GNUC_UNUSED)
{
    for (int manual = 0; manual < 2; manual++)
        assert_true(count_statements_for_lone_slices(10 * FEW, manual) <
                    11 * count_statements_for_lone_slices(FEW, manual));
}

static void close_with_ballast(World *world)
{
    db_script(world->store, "CREATE TABLE ballast AS SELECT zeroblob(101000000)");
    g_clear_pointer(&world->store, store_close);
    assert_true(store_check(world->folder, NULL));
}

static void write_zeros(const World *world, off_t offset, size_t size)
{
    g_autofree char *path = g_build_filename(world->folder, "orbitd.db", NULL);
    g_autofree char *zeros = g_malloc0(size);
    g_autofd int file = open(path, O_WRONLY | O_CLOEXEC);
    assert_int_equal(pwrite(file, zeros, size, offset), size);
}

static void only_a_check_reads_all_of_a_large_database(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    close_with_ballast(world);
    write_zeros(world, 1 << 25, 1 << 16);
    assert_false(store_check(world->folder, NULL));
    restart(world);
}

static void a_damaged_index_of_a_large_database_costs_no_image(void **state G_GNUC_UNUSED)
{
    static const off_t CELL_COUNT = 3; /* its place in a page, by SQLite's file format */
    g_autoptr(World) world = world_new(0);
    json_decref(receive_study(world, 0, 0));
    int64_t page = db_int(world->store, "SELECT (rootpage - 1) * page_size"
                                        " FROM sqlite_schema s, pragma_page_size"
                                        " JOIN pragma_index_info(s.name) c"
                                        " WHERE tbl_name = 'instances' AND c.name = 'file'");
    close_with_ballast(world);
    write_zeros(world, page + CELL_COUNT + 1, 1);
    g_autoptr(GError) error = NULL;
    assert_null(store_open(world->folder, &error));
    assert_non_null(strstr(error->message, "damaged") ?: strstr(error->message, "malformed"));
    const char *image = json_object_iter_key(json_object_iter(world->slices));
    assert_true(g_file_test(image, G_FILE_TEST_EXISTS));
    world->store = store_open_reader(world->folder, NULL);
}

static int64_t count_listed(World *world, const char *since, const char *until)
{
    g_autoptr(json_t) jobs =
        call(world, store_query_jobs,
             json_pack("{si ss? ss?}", "limit", 9, "since", since, "until", until));
    return (int64_t)json_array_size(jobs);
}

static void add_job(Store *store, const char *day)
{
    db_run(store,
           "INSERT INTO jobs (case_id, series_id, revision, images, accession, priority, state,"
           " created_at) VALUES (1, 1, 1, 1, '', 0, 'skipped', ? || 'T23:59:59Z')",
           DB_TEXT(day));
}

static void days_are_found_across_an_upgrade_and_a_clock_set_back(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    Store old = {0};
    go_back(world, &old, 4);
    db_script(&old, "INSERT INTO cases (study_uid, patient_id, modality, study_date, whole_id)"
                    " VALUES ('1', 'A', 'CT', '', 1);"
                    "INSERT INTO series VALUES (1, '0', 1, 'quiet', 1, 1, '', '')");
    add_job(&old, "2025-01-02");
    add_job(&old, "2025-01-03");
    assert_true(db_check(&old, NULL));
    db_disconnect(&old);

    restart(world);
    add_job(world->store, "2025-01-01");
    add_job(world->store, "2025-01-02");
    assert_int_equal(count_listed(world, NULL, NULL), 4);
    assert_int_equal(count_listed(world, "2025-01-02", "2025-01-02"), 2);
    assert_int_equal(count_listed(world, "2025-01-03", NULL), 1);
    assert_int_equal(count_listed(world, NULL, "2025-01-01"), 1);
    assert_int_equal(count_listed(world, "2025-01-04", NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_work_grows_with_the_number_of_jobs),
        cmocka_unit_test(a_series_for_each_slice_costs_a_few_statements_for_each),
        cmocka_unit_test(only_a_check_reads_all_of_a_large_database),
        cmocka_unit_test(a_damaged_index_of_a_large_database_costs_no_image),
        cmocka_unit_test(days_are_found_across_an_upgrade_and_a_clock_set_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

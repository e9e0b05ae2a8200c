/* The indexes of the search find what reading every study finds, also in an upgraded database. */
#include "orbitd/store/queries.h"
#include "world.h"

enum {
    STUDIES = 150
};

static char *random_name(World *world, int longest)
{
    static const char *const LETTERS[] = {"a", "B", "b", "0",  "1", "2", "3", "4", "5", "6",
                                          "7", " ", ",", "\"", "*", "%", "é", "É", "山"};
    GString *name = g_string_new(NULL);
    for (int i = pick(world, longest + 1); i > 0; i--)
        g_string_append(name, LETTERS[pick(world, G_N_ELEMENTS(LETTERS))]);
    return g_string_free_and_steal(name);
}

/* Series come again, in other studies and under other IDs and accession numbers. */
static void receive_any(World *world)
{
    const int series = pick(world, STUDIES);
    g_autofree char *patient = random_name(world, 9), *accession = random_name(world, 9);
    json_t *image = instance(world, series, 0, pick(world, 2) ? patient : "a0", pick(world, 99));
    json_object_update_new(image,
                           json_pack("{so ss}", "study_uid", json_sprintf("1.%d", series / 3),
                                     "accession", accession));
    json_decref(call(world, store_add_instance, image));
}

static size_t assert_as_by_reading_all(World *world, const char *text)
{
    g_autoptr(json_t) found =
        call(world, store_query_studies, json_pack("{ss si}", "search", text, "limit", 7));
    g_autoptr(json_t) wanted =
        db_rows(world->store,
                "SELECT study_uid, patient_id FROM cases c JOIN candidates a ON a.case_id = c.id"
                " JOIN series s ON s.id = a.series_id WHERE ?1 IN (study_uid, series_uid)"
                " OR instr(lower(patient_id), lower(?1)) OR instr(lower(accession), lower(?1))"
                " GROUP BY c.id ORDER BY c.id DESC LIMIT 7",
                DB_TEXT(text));
    if (json_array_size(found) != json_array_size(wanted))
        fail_msg("'%s' finds %zu of %zu", text, json_array_size(found), json_array_size(wanted));
    EACH_JSON (row, wanted)
        EACH_MEMBER (key, value, row)
            assert_true(json_equal(value, json_object_get(json_array_get(found, row_index), key)));
    return json_array_size(found);
}

static void a_search_finds_each_part_of_a_name_and_each_uid(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(1);
    world->by_hand = true;
    for (int i = 0; i < 3 * STUDIES; i++)
        receive_any(world);
    for (int i = 0; i < 300; i++) {
        g_autofree char *text = random_name(world, 3);
        assert_as_by_reading_all(world, text);
    }
    g_autoptr(json_t) names = db_rows(
        world->store,
        "SELECT substr(accession, id % 5) AS text FROM series UNION SELECT uid FROM series"
        " UNION SELECT study_uid FROM cases UNION SELECT substr(patient_id, -2) FROM cases");
    size_t found = 0;
    EACH_JSON (name, names)
        found += assert_as_by_reading_all(world, json_member_text(name, "text"));
    assert_true(found > STUDIES);
}

static bool database_holds(World *world, const char *text)
{
    db_script(world->store, "PRAGMA wal_checkpoint(TRUNCATE)");
    g_autofree char *path = g_build_filename(world->folder, "orbitd.db", NULL), *bytes = NULL;
    size_t size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    return memmem(bytes, size, text, strlen(text)) != NULL;
}

static void an_expired_name_is_overwritten_in_the_index_too(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    json_decref(call(world, store_add_instance, instance(world, 0, 0, "#QZ", 0)));
    finish_all(world);
    assert_true(database_holds(world, "#qz"));
    while (expire(world, true))
        ;
    assert_false(database_holds(world, "#qz"));
}

static void an_upgrade_indexes_the_studies_and_counts_their_flags(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    Store old = {0};
    go_back(world, &old, 8);
    db_script(&old,
              "INSERT INTO cases (id, whole_id, study_uid, patient_id, modality, study_date)"
              " VALUES (1, 1, '1.1', 'Old-ID', 'CT', ''), (2, 2, '1.2', 'other', 'CT', '');"
              "INSERT INTO series (uid, case_id, state, accession, description) VALUES"
              " ('2.1', 1, 'quiet', 'First', ''), ('2.2', 2, 'quiet', '', ''),"
              " ('2.3', 1, 'quiet', 'Second', '');"
              "INSERT INTO candidates (series_id, case_id) SELECT id, case_id FROM series;"
              "INSERT INTO jobs (id, case_id, series_id, revision, images, accession, priority,"
              " state, flagged, findings) SELECT id, case_id, id, 0, 1, '', 0, 'analysed', 1,"
              " iif(id = 1,"
              " '{\"globes\": {\"flag_reasons\": [\"gas_inside\"]}}',"
              " '{\"flags\": [{\"code\": \"gas_inside\"}]}') FROM series;"
              "INSERT INTO results (case_id, job_id, series_id, revision, state)"
              " SELECT case_id, id, id, 0, iif(id = 3, 'replaced', 'current') FROM jobs");
    assert_true(db_check(&old, NULL));
    db_disconnect(&old);
    restart(world);
    for (const char **text = (const char *[]){"d-i", "FIRST", "st", "second", "d", NULL}; *text;
         text++)
        assert_int_equal(assert_as_by_reading_all(world, *text), 1);
    assert_int_equal(
        db_int(world->store, "SELECT raised FROM flag_counts WHERE code = 'gas_inside'"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_search_finds_each_part_of_a_name_and_each_uid),
        cmocka_unit_test(an_expired_name_is_overwritten_in_the_index_too),
        cmocka_unit_test(an_upgrade_indexes_the_studies_and_counts_their_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

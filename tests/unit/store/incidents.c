#include "orbitd/store/operations.h"
#include "store/schema.h"

#include <cmocka.h>

static void note(Store *store, int caller)
{
    g_autoptr(json_t) incident = json_pack("{ss so ss}", "address", "10.0.0.1", "calling",
                                           json_sprintf("CT%d", caller), "reason", "refused");
    assert_null(store_note_incident(store, incident));
}

static void an_older_database_gains_a_bounded_list(void **state G_GNUC_UNUSED)
{
    Store store = {.lock = -1};
    db_connect(&store, ":memory:", SQLITE_OPEN_READWRITE);
    schema_migrate_to(&store, 3);
    schema_migrate(&store, NULL);
    for (int caller = 1; caller <= 300; caller++) {
        note(&store, caller);
        note(&store, 0);
    }
    assert_int_equal(db_int(&store, "SELECT count(*) FROM incidents"), 200);
    assert_int_equal(db_int(&store, "SELECT times FROM incidents WHERE calling = 'CT0'"), 300);
    assert_int_equal(db_int(&store, "SELECT times FROM incidents WHERE calling = 'CT102'"), 1);
    assert_int_equal(db_int(&store, "SELECT times FROM incidents WHERE calling = 'CT101'"), 0);
    assert_true(db_check(&store, NULL));
    db_disconnect(&store);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_older_database_gains_a_bounded_list)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

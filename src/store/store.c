#include "folder.h"
#include "jobs.h"
#include "orbitd/store/operations.h"
#include "priors.h"
#include "schema.h"

#include <sys/stat.h>
#include <unistd.h>

/* About a second's reading. Beyond it, a start waits for every page to be checked only before a
 * migration. The sweep checks what it relies on. */
static const int64_t CHECKED_AT_START_BYTES = 100000000;

static char *database_path(const char *data_dir)
{
    return g_build_filename(data_dir, "orbitd.db", NULL);
}

static Store *store_new(const char *data_dir)
{
    Store *store = g_new(Store, 1);
    *store = (Store){.folder = g_strdup(data_dir), .lock = -1};
    return store;
}

void store_close(Store *store)
{
    db_disconnect(store);
    if (store->lock >= 0)
        close(store->lock);
    g_free(store->folder);
    g_free(store->key);
    g_free(store);
}

static bool check_database(Store *store, GError **error)
{
    if (db_check(store, error))
        return true;
    g_autofree char *path = database_path(store->folder);
    g_prefix_error(error, "%s: ", path);
    return false;
}

/* An attempt that was cut short counts: its series may be what brought the machine down. */
static json_t *recover(Store *store, const json_t *nothing G_GNUC_UNUSED)
{
    g_autoptr(json_t) failure =
        json_pack("{ss ss sb}", "outcome", "failed", "reason", "the node stopped", "retry", true);
    g_autoptr(json_t) attempts = db_rows(store, "SELECT id FROM attempts WHERE outcome IS NULL");
    EACH_JSON (attempt, attempts)
        json_decref(job_finish(store, json_member_int(attempt, "id"), failure));

    g_autoptr(json_t) reports =
        db_rows(store, "SELECT id AS delivery, 'unconfirmed' AS verdict,"
                       " 'the node stopped' AS detail FROM deliveries WHERE state = 'sending'");
    EACH_JSON (report, reports)
        store_settle_delivery(store, report);
    db_run(store, "DELETE FROM destination_problems");
    db_run(store, "DELETE FROM fallback");
    return NULL;
}

static void run_at_start(Store *store, StoreOperation operation)
{
    GError *error = NULL;
    if (!store->failure) {
        store_run(store, operation, NULL, &error);
        store->failure = error;
    }
}

/* A new database would name none of the files that are there, and they would all be swept. */
static void refuse_orphans(Store *store)
{
    if (folder_holds_work(store))
        db_fail(store, "the database is missing or empty, but images or results lie beside it; "
                       "restore it, or move the data folder away");
}

/* Changes nothing, not even by the checkpoint with which SQLite closes a database. */
static void connect_and_inspect(Store *store, int flags, int64_t checked_bytes)
{
    g_autofree char *path = database_path(store->folder);
    struct stat status;
    bool missing = stat(path, &status) != 0;
    if (missing || status.st_size == 0)
        refuse_orphans(store);
    if (store->failure || (missing && !(flags & SQLITE_OPEN_CREATE)))
        return;
    db_connect(store, path, flags);
    sqlite3_db_config(store->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true, NULL);
    if (schema_version(store) == 0)
        refuse_orphans(store);
    if (missing || status.st_size <= checked_bytes || schema_is_old(store))
        schema_expect_whole(store, NULL);
    sqlite3_db_config(store->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, store->failure != NULL,
                      NULL);
}

Store *store_open(const char *data_dir, GError **error)
{
    g_autoptr(Store) store = store_new(data_dir);
    if (!folder_claim(store, error))
        return NULL;
    connect_and_inspect(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, CHECKED_AT_START_BYTES);
    db_script(store, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                     "PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;"
                     "PRAGMA secure_delete = ON");
    run_at_start(store, schema_migrate);
    run_at_start(store, recover);
    if (!check_database(store, error) || !priors_open_key(store, error) ||
        !folder_sweep(store, error))
        return NULL;
    return g_steal_pointer(&store);
}

Store *store_open_reader(const char *data_dir, GError **error)
{
    g_autofree char *path = database_path(data_dir);
    if (access(path, R_OK) != 0) {
        error_set_errno(error, "cannot read %s, which 'orbitd serve' creates", path);
        return NULL;
    }
    g_autoptr(Store) store = store_new(data_dir);
    db_connect(store, path, SQLITE_OPEN_READONLY);
    schema_expect_current(store);
    return check_database(store, error) ? g_steal_pointer(&store) : NULL;
}

json_t *store_ask(const char *data_dir, StoreOperation query, json_t *request, GError **error)
{
    g_autoptr(json_t) input = request;
    g_autoptr(Store) store = store_open_reader(data_dir, error);
    return store ? store_run(store, query, input, error) : NULL;
}

static bool check_writable(const char *folder, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(folder);
    if (!g_file_test(folder, G_FILE_TEST_EXISTS) && !g_str_equal(parent, folder))
        return check_writable(parent, error);
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR))
        return error_set(error, ERROR_IO, "%s is not a folder", folder);
    return access(folder, W_OK | X_OK) == 0 || error_set_errno(error, "cannot write in %s", folder);
}

bool store_check(const char *data_dir, GError **error)
{
    if (!check_writable(data_dir, error))
        return false;
    g_autoptr(Store) store = store_new(data_dir);
    connect_and_inspect(store, SQLITE_OPEN_READONLY, INT64_MAX);
    return check_database(store, error);
}

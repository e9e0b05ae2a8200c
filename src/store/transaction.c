#include "folder.h"

/* A call that fails is undone alone, so that it does not fail the others of its batch. */
static void run_call(Store *store, StoreCall *call)
{
    db_run(store, "SAVEPOINT call");
    if (store->failure)
        return;
    call->output = call->operation(store, call->input);
    if (!db_check(store, &call->error)) {
        g_clear_pointer(&call->output, json_decref);
        /* After a full disk or an I/O error, SQLite may have undone the whole transaction. */
        if (sqlite3_get_autocommit(store->connection))
            db_fail(store, "%s", call->error->message);
        db_run(store, "ROLLBACK TO call");
    }
    db_run(store, "RELEASE call");
}

void store_run_batch(Store *store, StoreCall *const *calls, size_t count)
{
    db_script(store, store->lock < 0 ? "BEGIN" : "BEGIN IMMEDIATE");
    for (size_t i = 0; i < count; i++)
        run_call(store, calls[i]);
    folder_sync_spool(store);
    db_run(store, "COMMIT");

    g_autoptr(GError) error = NULL;
    if (db_check(store, &error))
        return;
    if (!sqlite3_get_autocommit(store->connection))
        db_run(store, "ROLLBACK");
    db_check(store, NULL);
    for (size_t i = 0; i < count; i++) {
        g_clear_pointer(&calls[i]->output, json_decref);
        if (!calls[i]->error)
            calls[i]->error = g_error_copy(error);
    }
}

json_t *store_run(Store *store, StoreOperation operation, const json_t *input, GError **error)
{
    StoreCall call = {.operation = operation, .input = (json_t *)input};
    store_run_batch(store, (StoreCall *[]){&call}, 1);
    if (call.error)
        g_propagate_error(error, call.error);
    return call.output;
}

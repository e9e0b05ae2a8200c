/* SQL with bound values, and rows as JSON objects. The first failure is kept and later statements
 * do nothing, so an operation reads straight through and its transaction checks once. */
#pragma once

#include "orbitd/store/store.h"

#include <sqlite3.h>

struct Store {
    char *folder;
    char *key; /* of the patients' digests; NULL in a reader */
    int lock;  /* -1 in a reader */
    sqlite3 *connection;
    GHashTable *statements; /* prepared, by their SQL */
    GError *failure;
    bool spool_unsynced; /* a row of this transaction may name a new spool file */
};

typedef struct {
    enum {
        DB_KIND_INT,
        DB_KIND_TEXT,
        DB_KIND_JSON,
        DB_KIND_MEMBERS,
    } kind;
    union {
        int64_t number;
        const char *text;
        const json_t *json;
    };
} DbValue;

#define DB_INT(value) ((DbValue){DB_KIND_INT, {.number = (value)}})
#define DB_TEXT(value) ((DbValue){DB_KIND_TEXT, {.text = (value)}})
/* NULL if absent, and an array or object as its JSON text. */
#define DB_JSON(value) ((DbValue){DB_KIND_JSON, {.json = (value)}})
#define DB_MEMBER(object, key) DB_JSON(json_object_get(object, key))
/* As the last value: each parameter :key is that member. The others are then a plain ?. */
#define DB_MEMBERS(object) ((DbValue){DB_KIND_MEMBERS, {.json = (object)}})

#define DB_VALUES(...)                                                                             \
    (const DbValue[]){__VA_ARGS__}, sizeof((const DbValue[]){__VA_ARGS__}) / sizeof(DbValue)

/* Each takes a string literal and a value for each of its parameters.
 * db_rows(): an array, empty on failure.   db_row(): the first row or NULL.
 * db_int(): the first column of the first row, or 0. db_run(): the number of rows changed. */
#define db_rows(store, sql, ...) db_rows_with(store, sql, DB_VALUES(__VA_ARGS__))
#define db_row(store, sql, ...) db_row_with(store, sql, DB_VALUES(__VA_ARGS__))
#define db_int(store, sql, ...) db_int_with(store, sql, DB_VALUES(__VA_ARGS__))
#define db_run(store, sql, ...) db_run_with(store, sql, DB_VALUES(__VA_ARGS__))

json_t *db_rows_with(Store *store, const char *sql, const DbValue *values, size_t count);
json_t *db_row_with(Store *store, const char *sql, const DbValue *values, size_t count);
int64_t db_int_with(Store *store, const char *sql, const DbValue *values, size_t count);
int db_run_with(Store *store, const char *sql, const DbValue *values, size_t count);

/* Several statements with no parameters. */
void db_script(Store *store, const char *sql);

/* Fails the operation with ERROR_DATABASE. Returns NULL, for the operation to return. */
json_t *db_fail(Store *store, const char *format, ...) G_GNUC_PRINTF(2, 3);

/* Hands over the failure, if there was one, and lets statements run again. */
bool db_check(Store *store, GError **error);

void db_connect(Store *store, const char *path, int flags);
void db_disconnect(Store *store);

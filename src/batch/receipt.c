#include "receipt.h"

#include "csv.h"
#include "shard.h"
#include "walk.h"

#include "orbitd/base/durable.h"
#include "orbitd/base/log.h"
#include "orbitd/base/paths.h"
#include "orbitd/proc/message.h"

#include <glib/gstdio.h>

static json_t *read_json(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return json_load_file(path, 0, NULL);
}

static void add_text(GChecksum *digest, const char *text)
{
    g_checksum_update(digest, (const guchar *)text, (gssize)strlen(text) + 1);
}

/* Takes `path`. A file that is missing is reported when the worker starts. */
static void add_file(GChecksum *digest, char *path)
{
    g_autofree char *bytes = NULL;
    size_t size = 0;
    if (g_file_get_contents(path, &bytes, &size, NULL))
        g_checksum_update(digest, (const guchar *)bytes, (gssize)size);
    g_free(path);
}

/* The version number is the same for many builds. A manifest holds the checksum of its weights. */
static GChecksum *digest_method(const WorkerOptions *options, GError **error)
{
    g_autofree char *folder = paths_data("models");
    g_autoptr(GPtrArray) shipped = walk_list_folder(folder, error);
    if (shipped == NULL)
        return NULL;
    GChecksum *digest = g_checksum_new(G_CHECKSUM_SHA256);
    add_file(digest, paths_program("orbitd"));
    add_file(digest, paths_program("orbitd-worker"));
    for (guint i = 0; i < shipped->len; i++)
        add_file(digest, g_build_filename(shipped->pdata[i], "manifest.json", NULL));
    EACH_MEMBER (key, model, options->models) {
        add_text(digest, key);
        add_file(digest, g_build_filename(json_string_value(model), "manifest.json", NULL));
    }
    EACH_JSON (flag, options->flags_off)
        add_text(digest, json_string_value(flag));
    return digest;
}

static char *digest_inputs(const GChecksum *method, const FoundSeries *series)
{
    g_autoptr(GChecksum) digest = g_checksum_copy(method);
    add_text(digest, series->modality ?: "");
    EACH_JSON (file, series->files) {
        g_autofree char *path = path_from_message(json_string_value(file));
        struct stat status = {0};
        (void)stat(path, &status);
        g_autofree char *stamp =
            g_strdup_printf("%s %jd %jd.%ld", path, (intmax_t)status.st_size,
                            (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
        add_text(digest, stamp);
    }
    return g_strdup(g_checksum_get_string(digest));
}

/* Which files a result has depends on what was found: with nothing to outline, there is no SEG. */
static json_t *list_results(const char *folder, GError **error)
{
    g_autoptr(GPtrArray) entries = walk_list_folder(folder, error);
    json_t *names = entries != NULL ? json_array() : NULL;
    for (guint i = 0; entries != NULL && i < entries->len; i++) {
        g_autofree char *name = g_path_get_basename(entries->pdata[i]);
        json_array_append_new(names, json_string(name));
    }
    return names;
}

static bool has_files(const char *folder, const json_t *names)
{
    EACH_JSON (name, names) {
        g_autofree char *path = g_build_filename(folder, json_string_value(name), NULL);
        if (!g_file_test(path, G_FILE_TEST_EXISTS))
            return false;
    }
    return true;
}

static json_t *standing_result(const FoundSeries *series, const json_t *receipt,
                               const Choices *choices, const char *folder)
{
    if (!json_member_is(receipt, "inputs", series->inputs))
        return NULL;
    g_autoptr(json_t) result = read_json(folder, "result.json");
    const bool stands = json_member_is(result, "outcome", "skipped") ||
                        (json_member_is(result, "outcome", "analysed") &&
                         (!choices->label_maps || json_object_get(result, "label_maps") != NULL) &&
                         (!choices->meshes || json_object_get(result, "meshes") != NULL) &&
                         has_files(folder, json_object_get(receipt, "files")));
    return stands ? g_steal_pointer(&result) : NULL;
}

static bool store(json_t *receipt, const FoundSeries *series, const char *folder, GError **error)
{
    json_object_del(receipt, "identifiers");
    json_object_set(receipt, "identifiers", series->identifiers);
    g_autofree char *text = json_dumps(receipt, 0);
    g_autofree char *path = g_build_filename(folder, OUTPUT_RECEIPT, NULL);
    return durable_write(path, text, strlen(text), error);
}

static bool renew(json_t *receipt, const FoundSeries *series, const char *folder, GError **error)
{
    const json_t *held = json_object_get(receipt, "identifiers");
    return held == series->identifiers || json_equal(held, series->identifiers) ||
           store(receipt, series, folder, error);
}

bool receipts_resume(GPtrArray *found, const WorkerOptions *options, const Choices *choices,
                     const char *out, GError **error)
{
    g_autoptr(GChecksum) method = digest_method(options, error);
    if (method == NULL)
        return false;
    bool withdrawn = false;
    EACH (FoundSeries, series, found) {
        g_autofree char *folder = output_folder(out, series);
        g_autoptr(json_t) receipt = read_json(folder, OUTPUT_RECEIPT);
        series->inputs = digest_inputs(method, series);
        series->result = standing_result(series, receipt, choices, folder);
        if (series->result != NULL && !renew(receipt, series, folder, error))
            return false;
        if (receipt == NULL || series->result != NULL)
            continue;
        g_autofree char *path = g_build_filename(folder, OUTPUT_RECEIPT, NULL);
        if (!output_remove(path, error))
            return false;
        withdrawn = true;
    }
    return !withdrawn || receipts_write_table(out, choices->identifiers, error);
}

bool receipt_write(const FoundSeries *series, const char *folder, GError **error)
{
    json_t *files = list_results(folder, error);
    if (files == NULL)
        return false;
    g_autofree char *source = path_to_message(series->location);
    g_autoptr(json_t) receipt = json_pack("{ss? ss ss so}", "series_uid", series->uid, "source",
                                          source, "inputs", series->inputs, "files", files);
    return store(receipt, series, folder, error);
}

/* A series that another shard is working on has no receipt, and so no row yet. Returns whether a
 * row was added whose receipt was written without identifiers. */
static bool add_row(GString *table, const char *out, const char *folder, bool identifiers)
{
    g_autoptr(json_t) receipt = read_json(folder, OUTPUT_RECEIPT);
    g_autoptr(json_t) result = read_json(folder, "result.json");
    g_autofree char *uid = g_strdup(json_member_text(receipt, "series_uid"));
    g_autofree char *source = path_from_message(json_member_text(receipt, "source"));
    if (result == NULL || source == NULL)
        return false;
    const FoundSeries series = {.uid = uid,
                                .location = source,
                                .identifiers = json_object_get(receipt, "identifiers"),
                                .result = result};
    /* A copy that the user made is no second result. */
    g_autofree char *home = output_folder(out, &series);
    if (!g_str_equal(home, folder))
        return false;
    csv_append_row(table, &series, identifiers);
    return series.identifiers == NULL;
}

bool receipts_write_table(const char *out, bool identifiers, GError **error)
{
    g_autofd int claim = shard_claim_table(out, error);
    g_autoptr(GPtrArray) folders = claim < 0 ? NULL : walk_list_folder(out, error);
    if (folders == NULL)
        return false;
    g_autoptr(GString) table = csv_new_table(identifiers);
    guint unnamed = 0;
    for (guint i = 0; i < folders->len; i++)
        unnamed += add_row(table, out, folders->pdata[i], identifiers);
    if (identifiers && unnamed > 0)
        log_warning("%u rows of " OUTPUT_TABLE " have no identifiers until their shards have run "
                    "with --identifiers too",
                    unnamed);
    g_autofree char *path = g_build_filename(out, OUTPUT_TABLE, NULL);
    return durable_write(path, table->str, table->len, error);
}

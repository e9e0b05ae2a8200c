#include "search.h"

#include "identifiers.h"
#include "omissions.h"
#include "progress.h"
#include "uids.h"

#include "orbitd/proc/child.h"

/* For the header of one file, even from a disc that has to spin up. */
#define HEADER_SECONDS 30.0

typedef struct {
    uv_loop_t *loop;
    const GPtrArray *files;
    const Choices *choices;
    Shard shard;
    Progress progress;
    bool elsewhere; /* another shard has a series */
    guint next;     /* the file that is being read */
    GError *death;  /* of a reader on that file, whose start alone is then read for its series */
    Child *child;   /* NULL once the search has ended */
    bool ready;
    GPtrArray *found;
    GHashTable *by_uid;
    Omissions *omissions;
    GError *error;
} Search;

static void start_child(Search *search);

static void found_series_free(void *data)
{
    FoundSeries *series = data;
    g_free(series->uid);
    g_free(series->modality);
    g_free(series->location);
    g_free(series->damage);
    g_free(series->inputs);
    g_free(series->patient);
    g_free(series->taken);
    g_free(series->stack);
    g_free(series->position);
    g_clear_pointer(&series->positions, g_hash_table_unref);
    json_decref(series->files);
    json_decref(series->identifiers);
    json_decref(series->baseline);
    json_decref(series->result);
    g_free(series);
}

static FoundSeries *add_series(Search *search, const char *modality, const char *location)
{
    FoundSeries *series = g_new0(FoundSeries, 1);
    series->modality = g_strdup(modality);
    series->location = g_strdup(location);
    series->files = json_array();
    series->identifiers = search->choices->identifiers ? json_object() : NULL;
    g_ptr_array_add(search->found, series);
    return series;
}

static void add_path(FoundSeries *series, const char *path)
{
    g_autofree char *text = path_to_message(path);
    json_array_append_new(series->files, json_string(text));
}

/* A NIfTI file has no UID, and is dealt to a shard by its path. */
static void add_niftis(Search *search, const GPtrArray *paths)
{
    EACH (const char, path, paths)
        if (shard_holds(search->shard, path))
            add_path(add_series(search, search->choices->modality, path), path);
        else
            search->elsewhere = true;
}

static FoundSeries *add_file(Search *search, const char *path, const Message_header *header)
{
    FoundSeries *series = g_hash_table_lookup(search->by_uid, header->series_uid);
    if (series == NULL) {
        g_autofree char *folder = g_path_get_dirname(path);
        series = add_series(search, header->modality, folder);
        series->uid = g_strdup(header->series_uid);
        g_hash_table_insert(search->by_uid, series->uid, series);
    }
    if (series->patient == NULL && header->patient != NULL && header->taken != NULL) {
        series->patient = g_strdup(header->patient);
        series->taken = g_strdup(header->taken);
    }
    add_path(series, path);
    identifiers_merge(series->identifiers, header->identifiers);
    uids_add(series, header);
    return series;
}

/* Returns the file's series, if it is one of ours to analyse. */
static FoundSeries *take_header(Search *search, const char *path, const Message_header *header)
{
    if (header->problem != NULL) {
        omissions_add(search->omissions, path, header->problem);
    } else if (header->series_uid && !header->ours) {
        if (!header->elsewhere)
            return add_file(search, path, header);
        search->elsewhere = true;
    }
    return NULL;
}

static void finish_file(Search *search, const Message_header *header)
{
    const char *path = search->files->pdata[search->next++];
    FoundSeries *owner = take_header(search, path, header);
    if (search->death != NULL && owner != NULL && owner->damage == NULL) {
        g_autofree char *name = g_filename_display_basename(path);
        owner->damage =
            g_strdup_printf("The file %s is damaged: its reader %s", name, search->death->message);
    }
    g_clear_error(&search->death);
}

static void ask_next(Search *search)
{
    if (search->next == search->files->len || search->error != NULL) {
        g_clear_pointer(&search->child, child_close);
        return;
    }
    progress_show(&search->progress, search->next);
    g_autofree char *path = path_to_message(search->files->pdata[search->next]);
    child_send(search->child, MESSAGE(file, .path = path, .start_only = search->death != NULL,
                                      .first = search->shard.first, .end = search->shard.end,
                                      .identifiers = search->choices->identifiers));
    child_set_deadline(search->child, HEADER_SECONDS);
}

static bool on_message(void *user, const Message *message)
{
    Search *search = user;
    if (message->type == MESSAGE_header && search->ready)
        finish_file(search, &message->header);
    else if (message->type == MESSAGE_error)
        error_set(&search->error, ERROR_CONFIG, "%s", message->error.message);
    else if (message->type != MESSAGE_free || search->ready)
        return false;
    search->ready = true;
    ask_next(search);
    return true;
}

static void on_ended(void *user, const GError *cause)
{
    Search *search = user;
    search->child = NULL;
    if (!search->ready) {
        error_set(&search->error, ERROR_PROCESS, "the header reader %s", cause->message);
        return;
    }
    if (search->death == NULL) {
        search->death = g_error_copy(cause);
    } else {
        g_autofree char *problem = g_strconcat("is damaged: its reader ", cause->message, NULL);
        omissions_add(search->omissions, search->files->pdata[search->next++], problem);
        g_clear_error(&search->death);
    }
    start_child(search);
}

static void start_child(Search *search)
{
    static const ChildEvents EVENTS = {on_message, on_ended};
    const char *const argv[] = {"orbitd", "run", SEARCH_CHILD_ARGUMENT, NULL};
    search->ready = false;
    search->child = child_spawn(search->loop, argv, &EVENTS, search, &search->error);
    if (search->child != NULL)
        child_set_deadline(search->child, HEADER_SECONDS);
}

GPtrArray *search_series(uv_loop_t *loop, const Files *files, const Choices *choices, Shard shard,
                         bool *elsewhere, GError **error)
{
    g_autoptr(GPtrArray) found = g_ptr_array_new_with_free_func(found_series_free);
    g_autoptr(GHashTable) by_uid = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(Omissions) omissions = omissions_new();
    Search search = {.loop = loop,
                     .files = files->dicom,
                     .choices = choices,
                     .shard = shard,
                     .progress = progress_start("Reading headers", files->dicom->len),
                     .found = found,
                     .by_uid = by_uid,
                     .omissions = omissions};
    start_child(&search);
    while (search.child != NULL)
        uv_run(loop, UV_RUN_ONCE);
    g_clear_error(&search.death);
    progress_clear(&search.progress);
    uids_conclude(found);
    if (choices->modality != NULL)
        add_niftis(&search, files->nifti);
    *elsewhere = search.elsewhere;
    if (search.error == NULL)
        return g_steal_pointer(&found);
    g_propagate_error(error, search.error);
    return NULL;
}

/* `orbitd fetch`: its options, its progress and its report. */
#include "fetch.h"

#include "orbitd/base/text.h"
#include "orbitd/dicom/dataset.h"
#include "orbitd/node/fetch.h"
#include "orbitd/node/node.h"
#include "study_list.h"
#include "table.h"

#include <signal.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    unsigned number, count;
    char *cause; /* of the wait that was last told */
} Progress;

static void erase_line(void)
{
    if (isatty(STDERR_FILENO))
        g_printerr("\r\033[K");
}

static void on_progress(void *user, int sent, int total)
{
    const Progress *progress = user;
    erase_line();
    if (isatty(STDERR_FILENO))
        g_printerr("[%u/%u] %d of %d objects", progress->number, progress->count, sent, total);
}

static void on_waiting(void *user, const char *cause)
{
    Progress *progress = user;
    erase_line();
    g_autofree char *line =
        g_strdup_printf("[%u/%u] will try again: %s", progress->number, progress->count, cause);
    if (g_set_str(&progress->cause, line))
        text_complain("orbitd", line, 0);
}

static void print_report(const Progress *progress, const json_t *report, FILE *to)
{
    g_autofree char *item = table_cell(report, "item");
    g_autofree char *detail = table_cell(report, "detail");
    g_autofree char *outcome = g_strdelimit(table_cell(report, "outcome"), "_", ' ');
    erase_line();
    (void)fprintf(to, "[%u/%u] %s: %s", progress->number, progress->count, item, outcome);
    if (json_member_text(report, "detail"))
        (void)fprintf(to, ": %s", detail);
    else if (json_member_int(report, "images"))
        (void)fprintf(to, ", %lld images", (long long)json_member_int(report, "images"));
    (void)fputc('\n', to);
    (void)fflush(to);
}

static void print_totals(const json_t *answer)
{
    const char *comma = "";
    EACH_MEMBER (outcome, count, json_object_get(answer, "totals")) {
        g_autofree char *words = g_strdelimit(g_strdup(outcome), "_", ' ');
        printf("%s%lld %s", comma, json_integer_value(count), words);
        comma = ", ";
    }
    if (*comma)
        puts(". 'orbitd jobs --fetched' lists the results as they come.");
}

/* Each once, in the order of its first mention. */
static GPtrArray *gather_items(const Invocation *invocation, GError **error)
{
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    for (int i = 0; i < invocation->operand_count; i++)
        g_ptr_array_add(all, g_strstrip(g_utf8_make_valid(invocation->operands[i], -1)));
    if (invocation->list && !study_list_read(invocation->list, invocation->column, all, error))
        return NULL;
    if (all->len == 0) {
        error_set(error, ERROR_CONFIG, "%s",
                  invocation->list ? "the list names no study"
                                   : "name accession numbers or UIDs, or give --list FILE");
        return NULL;
    }
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *items = g_ptr_array_new_with_free_func(g_free);
    EACH (char, item, all)
        if (g_hash_table_add(seen, item))
            g_ptr_array_add(items, g_strdup(item));
    return items;
}

static const ConfigDestination *choose_pacs(const Config *config, const char *name, GError **error)
{
    if (name && !config_expect_destination(config, name, error))
        return NULL;
    const ConfigDestination *chosen = NULL;
    int count = 0;
    EACH (const ConfigDestination, destination, config->destinations)
        if (!destination->url && (!name || g_str_equal(destination->name, name))) {
            chosen = destination;
            count++;
        }
    if (count == 1)
        return chosen;
    if (count > 1)
        error_set(error, ERROR_CONFIG,
                  "name the PACS, one of the config's destinations, with --from");
    else if (config->destinations->len == 0)
        error_set(error, ERROR_CONFIG,
                  "the config has no PACS to ask: add it under 'destinations'. Results go there "
                  "only with reply_to");
    else
        error_set(error, ERROR_CONFIG,
                  "the PACS to ask must be a destination with an ae_title, and not a url");
    return NULL;
}

static json_t *list_replies(const Invocation *invocation, GError **error)
{
    g_autoptr(json_t) names = json_array();
    for (GStrv name = invocation->reply_to; name && *name; name++) {
        if (!config_expect_destination(invocation->config, *name, error))
            return NULL;
        json_array_append_new(names, json_string(*name));
    }
    return g_steal_pointer(&names);
}

/* → {items, totals: how many had each outcome}, as far as it came before any error. */
static json_t *fetch_all(Fetch *fetch, const GPtrArray *items, FILE *log, GError **error)
{
    Progress progress = {.count = items->len};
    json_t *reports = json_array(), *totals = json_object();
    fetch->user = &progress;
    EACH (const char, item, items) {
        progress.number++;
        json_t *report = fetch_item(fetch, item, error);
        if (!report)
            break;
        const char *outcome = json_member_text(report, "outcome");
        json_object_set_new(totals, outcome, json_integer(json_member_int(totals, outcome) + 1));
        print_report(&progress, report, log);
        json_array_append_new(reports, report);
    }
    fetch->user = NULL;
    g_free(progress.cause);
    return json_pack("{so so}", "items", reports, "totals", totals);
}

bool command_fetch(const Invocation *invocation, GError **error)
{
    const Config *config = invocation->config;
    const ConfigDestination *pacs = choose_pacs(config, invocation->from, error);
    g_autoptr(json_t) reply_to = pacs ? list_replies(invocation, error) : NULL;
    g_autoptr(GPtrArray) items = reply_to ? gather_items(invocation, error) : NULL;
    if (!items || !node_expect_running(&config->node, error) || !dicom_start(error))
        return false;
    (void)signal(SIGPIPE, SIG_IGN);
    Fetch fetch = {config,
                   pacs,
                   reply_to,
                   invocation->again,
                   invocation->per_minute,
                   .progress = on_progress,
                   .waiting = on_waiting};
    json_t *answer = fetch_all(&fetch, items, invocation->json ? stderr : stdout, error);
    const json_t *totals = json_object_get(answer, "totals");
    const int64_t missing = items->len - json_member_int(totals, "fetched") -
                            json_member_int(totals, "already_fetched");
    present(invocation, answer, print_totals);
    if (*error)
        g_prefix_error(error, "stopped, until you give the same command again: ");
    else if (missing > 0)
        error_set(error, ERROR_NETWORK, "%lld of %u were not fetched", (long long)missing,
                  items->len);
    return !*error;
}

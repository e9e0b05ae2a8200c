#include "commands.h"

#include "listing.h"
#include "orbitd/node/node.h"
#include "orbitd/store/queries.h"

#include <stdio.h>

/* Consumes `answer`, which is NULL if there was an error. */
static bool present(const Invocation *invocation, json_t *answer, void (*print)(const json_t *))
{
    if (!answer)
        return false;
    if (invocation->json) {
        /* Fifteen digits keep 7.9 from showing as 7.9000000000000004. */
        json_dumpf(answer, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
        putchar('\n');
    } else {
        print(answer);
    }
    json_decref(answer);
    return true;
}

static json_t *query(const Invocation *invocation, StoreOperation operation, const char *key,
                     int64_t value, GError **error)
{
    g_autoptr(json_t) request = json_pack("{sI}", key, (json_int_t)value);
    g_autoptr(Store) store = store_open_reader(invocation->config->node.data_dir, error);
    return store ? store_run(store, operation, request, error) : NULL;
}

static bool parse_job(const char *text, int64_t *job, GError **error)
{
    return g_ascii_string_to_signed(text, 10, 1, G_MAXINT64, job, NULL) ||
           error_set(error, ERROR_CONFIG, "'%s' is not a job's ID; 'orbitd jobs' lists them", text);
}

bool command_serve(const Invocation *invocation, GError **error)
{
    return node_serve(invocation->config, error);
}

bool command_check(const Invocation *invocation, GError **error)
{
    const Config *config = invocation->config;
    if (!node_check_tls(config, error) || !store_check(config->node.data_dir, error))
        return false;
    g_autoptr(json_t) ready = node_try_worker(config, error);
    if (!ready)
        return false;
    listing_print_setup(config, ready);
    return true;
}

bool command_status(const Invocation *invocation, GError **error)
{
    return present(invocation, node_status(invocation->config, error), listing_print_status);
}

bool command_jobs(const Invocation *invocation, GError **error)
{
    if (invocation->limit < 1)
        return error_set(error, ERROR_CONFIG, "--limit must be 1 or more");
    return present(invocation,
                   query(invocation, store_query_jobs, "limit", invocation->limit, error),
                   listing_print_jobs);
}

bool command_show(const Invocation *invocation, GError **error)
{
    int64_t job = 0;
    return parse_job(invocation->operand, &job, error) &&
           present(invocation, query(invocation, store_query_job, "job", job, error),
                   listing_print_job);
}

static void print_retry(const json_t *answer)
{
    if (json_member_flag(answer, "analysis"))
        puts("The series will be analysed again.");
    if (json_member_int(answer, "deliveries"))
        printf("Objects to be sent now: %lld\n", (long long)json_member_int(answer, "deliveries"));
}

bool command_retry(const Invocation *invocation, GError **error)
{
    int64_t job = 0;
    return parse_job(invocation->operand, &job, error) &&
           present(invocation, node_retry(invocation->config, job, error), print_retry);
}

bool command_echo(const Invocation *invocation, GError **error)
{
    const ConfigDestination *destination =
        config_find_destination(invocation->config, invocation->operand);
    if (!destination)
        return error_set(error, ERROR_CONFIG, "the config has no destination named '%s'",
                         invocation->operand);
    if (!node_echo(invocation->config, destination, error))
        return false;
    printf("%s at %s port %d answered.\n", destination->ae_title, destination->host,
           destination->port);
    return true;
}

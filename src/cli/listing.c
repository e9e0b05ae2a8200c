#include "listing.h"

#include "orbitd/node/node.h"
#include "table.h"

#include <stdio.h>

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

static void print_field(const char *label, const json_t *object, const char *key)
{
    g_autofree char *cell = table_cell(object, key);
    printf("%-16s %s\n", label, cell);
}

static void print_machine(const json_t *status)
{
    const json_t *disk = json_object_get(status, "disk");
    printf("%-16s %lld MB free, floor %lld MB%s\n", "disk",
           (long long)json_member_int(disk, "free_mb"),
           (long long)json_member_int(disk, "floor_mb"),
           json_member_flag(disk, "low") ? ": images are refused" : "");
    const json_t *fallback = json_object_get(status, "cpu_fallback");
    if (json_is_object(fallback)) {
        print_field("on the CPU since", fallback, "since");
        print_field("because", fallback, "cause");
    }
}

static void print_section(const char *title, const json_t *rows, const char *const *keys)
{
    if (json_array_size(rows) == 0)
        return;
    printf("\n%s\n", title);
    table_print(rows, keys, "  ");
}

static void print_incidents(const json_t *incidents)
{
    print_section("Refused or not stored in the last week", incidents,
                  KEYS("last_at", "address", "calling", "times", "reason"));
}

void listing_print_status(const json_t *status)
{
    printf("The node is %s.\n\n", json_member_flag(status, "running") ? "running" : "not running");
    print_machine(status);
    print_field("series arriving", status, "series_receiving");
    EACH_MEMBER (state, count, json_object_get(status, "jobs"))
        printf("jobs %-11s %lld\n", state, json_integer_value(count));

    const json_t *destinations = json_object_get(status, "destinations");
    if (json_array_size(destinations) == 0)
        puts("\nThere is no destination, so nothing is sent.");
    print_section("Destinations", destinations,
                  KEYS("name", "pending", "held", "problem_since", "problem"));
    print_incidents(json_object_get(status, "incidents"));
}

static void print_study(const json_t *study)
{
    static const char *const fields[][2] = {
        {"received", "received_at"}, {"patient", "patient_id"}, {"accession", "accession"},
        {"modality", "modality"},    {"outcome", "outcome"},    {"result", "result"},
        {"delivery", "delivery"},
    };
    putchar('\n');
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        print_field(fields[i][0], study, fields[i][1]);
    const int64_t job = json_member_int(json_object_get(study, "job"), "id");
    if (job)
        printf("%-16s orbitd show %lld\n", "more", (long long)job);
}

void listing_print_why(const json_t *answer)
{
    const json_t *studies = json_object_get(answer, "studies");
    const json_t *incidents = json_object_get(answer, "incidents");
    puts(json_member_flag(answer, "running")
             ? "The node is running."
             : "The node is NOT running, so nothing is received, analysed or sent.");
    if (json_member_flag(json_object_get(answer, "disk"), "low"))
        puts("Free disk is below the floor, so images are refused.");
    EACH_JSON (study, studies)
        print_study(study);
    if (json_array_size(studies) == 0)
        printf("\nNo %s is on record: none has arrived, or its records have expired.\n",
               json_member_text(answer, "search") ? "such study" : "study");
    if (json_array_size(studies) + json_array_size(incidents) == 0)
        puts("Nobody was refused either: check the sender's queue, its address and port for this "
             "node, and any firewall.");
    print_incidents(incidents);
}

void listing_print_jobs(const json_t *jobs)
{
    g_autoptr(json_t) rows = json_deep_copy(jobs);
    EACH_JSON (row, rows)
        json_object_set_new(row, "result", node_describe_result(row));
    if (json_array_size(rows) == 0)
        puts("There are no such jobs. 'orbitd why' also lists arrivals and refusals.");
    else
        table_print(rows,
                    KEYS("id", "created_at", "accession", "modality", "mode", "description",
                         "images", "state", "delivery", "result"),
                    "");
}

static void print_result(const json_t *result)
{
    g_autofree char *patient = table_cell(result, "patient_id");
    g_autofree char *accession = table_cell(result, "accession");
    const long long later = json_member_int(result, "replaced_by");
    g_autofree char *by = later ? g_strdup_printf(" by job %lld", later) : g_strdup("");
    printf("\n%s of job %lld, %s%s: patient %s, accession %s, published %s\n",
           json_member_is(result, "kind", "notice") ? "NOT ANALYSED notice" : "Result",
           (long long)json_member_int(result, "job"), json_member_text(result, "state"), by,
           patient, accession, json_member_text(result, "published_at"));
    const json_t *deliveries = json_object_get(result, "deliveries");
    if (json_array_size(deliveries) == 0)
        puts("  Not sent: it has no destination that takes its objects.");
    else
        table_print(deliveries,
                    KEYS("destination", "kind", "state", "tries", "sop_instance_uid", "detail"),
                    "  ");
}

void listing_print_job(const json_t *job)
{
    static const char *const fields[][2] = {
        {"job", "id"},
        {"created", "created_at"},
        {"patient", "patient_id"},
        {"accession", "accession"},
        {"study", "study_uid"},
        {"series", "series_uid"},
        {"modality", "modality"},
        {"images", "images"},
        {"mode", "mode"},
        {"analyses", "analyses"},
        {"state", "state"},
        {"result", "result"},
        {"delivery", "delivery"},
    };
    g_autoptr(json_t) summary = json_deep_copy(job);
    json_object_set_new(summary, "result", node_describe_result(job));
    g_autofree char *analyses = json_join(json_object_get(job, "analyses"), ", ");
    json_object_set_new(summary, "analyses", json_string(analyses));
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
        print_field(fields[i][0], summary, fields[i][1]);
    if (json_member_int(job, "same_as"))
        print_field("same as job", job, "same_as");
    print_section("Attempts", json_object_get(job, "attempts"),
                  KEYS("started_at", "outcome", "folder", "reason"));

    puts(json_member_is(job, "mode", "manual") ? "\nThe series that was sent by hand"
                                               : "\nSeries of this patient, study and modality");
    table_print(json_object_get(job, "series"),
                KEYS("series_uid", "description", "images", "job", "state", "reason"), "  ");
    EACH_JSON (result, json_object_get(job, "results"))
        print_result(result);
}

void listing_print_rerun(const json_t *answer)
{
    const json_t *job = json_object_get(answer, "job");
    const long long id = json_member_int(job, "id");
    if (!id) {
        puts("The study will be analysed again; 'orbitd jobs' shows the outcome.");
        return;
    }
    g_autoptr(json_t) said = json_pack("{so}", "result", node_describe_result(job));
    g_autofree char *result = table_cell(said, "result");
    printf("Job %lld, %s: %s\n", id, json_member_text(job, "state"), result);
    const long long later = json_member_int(job, "replaced_by");
    if (later)
        printf("The result of job %lld has replaced this one.\n", later);
    else if (json_member_flag(answer, "unchanged"))
        printf("The result is unchanged, and goes only to destinations that have not had it. "
               "'orbitd resend %lld' sends it to all.\n",
               id);
    else if (!json_member_int(job, "result_id"))
        puts("There is no new result.");
    else
        printf("This is a new result, %s.\n", json_member_is(job, "delivery", "no_destination")
                                                  ? "and has no destination"
                                                  : "which goes to the study's destinations");
}

/* The last two are left out where they are not set. */
static void print_handling(const char *label, const char *name, const char *mode, unsigned analyses,
                           const json_t *reply_to)
{
    g_autoptr(json_t) names = config_name_analyses(analyses);
    g_autofree char *listed = json_join(names, ", ");
    g_autofree char *destinations = json_join(reply_to, ", ");
    printf("%-16s %s: %s", label, name, mode);
    if (analyses)
        printf("; %s", listed);
    if (reply_to)
        printf("; %s%s", *destinations ? "answered at " : "analysed with no answer sent",
               destinations);
    putchar('\n');
}

/* False if it has a record that does not count. */
static bool print_model(const json_t *model)
{
    g_autofree char *name = table_cell(model, "name");
    g_autofree char *version = table_cell(model, "version");
    printf("%-16s %s %s\n", "model", name, version);
    if (!json_member_text(model, "refusals"))
        return true;
    print_field("  record refused", model, "refusals");
    return false;
}

void listing_print_setup(const Config *config, const json_t *ready)
{
    const ConfigNode *node = &config->node;
    printf("%-16s %s on %s%s\n", "node", node->ae_title, node->listen.text,
           node->tls ? ", with TLS" : "");
    printf("%-16s %s\n", "manual title", node->manual_ae_title);
    if (node->http.text)
        printf("%-16s http://%s/, %s\n", "status page", node->http.text,
               node->http_password_file ? "with a password"
               : address_is_loopback(&node->http.address)
                   ? "for every user of this machine"
                   : "without studies, since it has no password");
    printf("%-16s %s\n", "data folder", node->data_dir);
    printf("%-16s images %g days, records %g days\n", "retention", config->retention.images_days,
           config->retention.records_days);
    printf("%-16s %g s\n", "quiet period", node->quiet_seconds);
    EACH (const ConfigSource, source, config->sources)
        print_handling("source", source->ae_title, source->manual ? "manual" : "auto",
                       source->analyses, source->reply_to);
    EACH (const ConfigRule, rule, config->rules)
        print_handling("rule", rule->name, rule->skip ? "skipped" : "analysed", rule->analyses,
                       rule->reply_to);
    EACH (const ConfigDestination, destination, config->destinations)
        if (destination->url)
            printf("%-16s %s: %s\n", "destination", destination->name, destination->url);
        else
            printf("%-16s %s: %s at %s port %d%s\n", "destination", destination->name,
                   destination->ae_title, destination->host, destination->port,
                   destination->tls ? ", with TLS" : "");
    print_field("device", ready, "device");
    const json_t *models = json_object_get(ready, "models");
    bool all_count = true;
    EACH_JSON (model, models)
        all_count &= print_model(model);
    puts(all_count ? "No mistake was found."
                   : "The node can run, but results will claim nothing from a refused record.");
}

#include "health.h"

const char *health_problem(const Vitals *vitals)
{
    if (vitals->stopping)
        return "the node is stopping";
    if (vitals->room >= ROOM_BELOW_FLOOR)
        return "free disk is below the floor";
    if (vitals->database_failing)
        return "the database cannot be changed";
    if (vitals->spool_failing)
        return "the last image received could not be written to disk";
    if (vitals->receivers_failing)
        return "receivers do not start";
    return vitals->workers_ready == 0 ? "no worker is ready" : NULL;
}

static void describe_metric(GString *text, const char *name, const char *help)
{
    g_string_append_printf(text, "# HELP orbitd_%s %s\n# TYPE orbitd_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

static void add_metric(GString *text, const char *name, const char *help, long long value)
{
    describe_metric(text, name, help);
    g_string_append_printf(text, "orbitd_%s %lld\n", name, value);
}

/* The config allows no character in a destination's name that a label would have to escape. */
static void add_outbox_metric(GString *text, const json_t *status, const char *member,
                              const char *name, const char *help)
{
    describe_metric(text, name, help);
    EACH_JSON (destination, json_object_get(status, "destinations")) {
        const json_t *value = json_object_get(destination, member);
        g_string_append_printf(text, "orbitd_%s{destination=\"%s\"} %lld\n", name,
                               json_member_text(destination, "name"),
                               json_is_true(value) ? 1 : json_integer_value(value));
    }
}

static void add_flag_metric(GString *text, const json_t *results, const char *member,
                            const char *name, const char *help)
{
    describe_metric(text, name, help);
    EACH_JSON (flag, json_object_get(results, "flags"))
        g_string_append_printf(text, "orbitd_%s{flag=\"%s\"} %lld\n", name,
                               json_member_text(flag, "code"),
                               (long long)json_member_int(flag, member));
}

static void add_result_metrics(GString *text, const json_t *results)
{
    add_metric(text, "results", "Current results with findings.",
               json_member_int(results, "analysed"));
    add_metric(text, "results_flagged", "Those with any flag.",
               json_member_int(results, "flagged"));
    add_flag_metric(text, results, "raised", "flag_raised", "Current results with this flag.");
    add_flag_metric(text, results, "looked_for", "flag_looked_for",
                    "Current results that looked for it.");
}

char *health_metrics(const Vitals *vitals, const json_t *status)
{
    GString *text = g_string_new(NULL);
    add_metric(text, "healthy", "1 if /healthz passes.", !health_problem(vitals));
    add_metric(text, "workers_ready", "Workers with their models loaded.", vitals->workers_ready);
    add_metric(text, "cpu_fallback", "1 while the CPU stands in for a device that failed.",
               json_is_object(json_object_get(status, "cpu_fallback")));
    add_metric(text, "config_reload_failed", "1 if the last reload found a mistake.",
               vitals->reload_failed);
    const json_t *disk = json_object_get(status, "disk");
    add_metric(text, "disk_free_bytes", "Room in the data folder.",
               json_member_int(disk, "free_mb") * 1000000);
    add_metric(text, "disk_floor_bytes", "With less room, images are refused.",
               json_member_int(disk, "floor_mb") * 1000000);
    add_metric(text, "associations_open", "Associations being served.", vitals->associations_open);
    add_metric(text, "associations_refused_total", "Callers turned away.",
               vitals->associations_refused);
    add_metric(text, "instances_stored_total", "Images stored.", vitals->instances_stored);
    add_metric(text, "instances_declined_total", "Images answered with a failure.",
               vitals->instances_declined);
    add_metric(text, "instances_dropped_total",
               "Objects of other classes, acknowledged and dropped.", vitals->instances_dropped);
    add_metric(text, "series_receiving", "Series that are not yet quiet.",
               json_member_int(status, "series_receiving"));

    describe_metric(text, "jobs", "Jobs in each state.");
    EACH_MEMBER (state, count, json_object_get(status, "jobs"))
        g_string_append_printf(text, "orbitd_jobs{state=\"%s\"} %lld\n", state,
                               json_integer_value(count));

    add_result_metrics(text, json_object_get(status, "results"));
    add_outbox_metric(text, status, "pending", "deliveries_pending", "Objects still to be sent.");
    add_outbox_metric(text, status, "held", "deliveries_held", "Objects that wait for a retry.");
    add_outbox_metric(text, status, "failing", "destination_failing", "1 if the last try failed.");
    return g_string_free_and_steal(text);
}

#include "pages.h"

const char *pages_ailment(const Vitals *vitals)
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
    const json_t *destinations = json_object_get(status, "destinations");
    for (size_t i = 0; i < json_array_size(destinations); i++) {
        const json_t *destination = json_array_get(destinations, i);
        const json_t *value = json_object_get(destination, member);
        g_string_append_printf(text, "orbitd_%s{destination=\"%s\"} %lld\n", name,
                               json_member_text(destination, "name"),
                               json_is_string(value) ? 1 : json_integer_value(value));
    }
}

char *pages_metrics(const Vitals *vitals, const json_t *status)
{
    GString *text = g_string_new(NULL);
    add_metric(text, "healthy", "1 if /healthz passes.", !pages_ailment(vitals));
    add_metric(text, "workers_ready", "Workers with their models loaded.", vitals->workers_ready);
    add_metric(text, "cpu_fallback", "1 while the CPU stands in for a device that failed.",
               json_is_object(json_object_get(status, "cpu_fallback")));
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
    const char *state;
    json_t *count;
    json_object_foreach (json_object_get(status, "jobs"), state, count)
        g_string_append_printf(text, "orbitd_jobs{state=\"%s\"} %lld\n", state,
                               json_integer_value(count));

    add_outbox_metric(text, status, "pending", "deliveries_pending", "Objects still to be sent.");
    add_outbox_metric(text, status, "held", "deliveries_held", "Objects that wait for a retry.");
    add_outbox_metric(text, status, "problem", "destination_failing", "1 if the last try failed.");
    return g_string_free_and_steal(text);
}

static void add_escaped(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add_escaped(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, markup);
}

static void add_queue(GString *html, const json_t *status)
{
    add_escaped(html, "<h2>Work</h2><table><tr><td>series arriving<td>%lld\n",
                (long long)json_member_int(status, "series_receiving"));
    const char *state;
    json_t *count;
    json_object_foreach (json_object_get(status, "jobs"), state, count)
        add_escaped(html, "<tr><td>jobs %s<td>%lld\n", state, json_integer_value(count));
    g_string_append(html, "</table>\n");
}

static void add_destinations(GString *html, const json_t *status)
{
    g_string_append(html, "<h2>Destinations</h2><table>"
                          "<tr><th>Name<th>Pending<th>Held<th>Problem\n");
    const json_t *destinations = json_object_get(status, "destinations");
    for (size_t i = 0; i < json_array_size(destinations); i++) {
        const json_t *destination = json_array_get(destinations, i);
        const char *problem = json_member_text(destination, "problem");
        add_escaped(html, "<tr><td>%s<td>%lld<td>%lld<td>%s\n",
                    json_member_text(destination, "name"),
                    (long long)json_member_int(destination, "pending"),
                    (long long)json_member_int(destination, "held"), problem ? problem : "none");
    }
    g_string_append(html, "</table>\n");
}

char *pages_overview(const Vitals *vitals, const json_t *status)
{
    const char *ailment = pages_ailment(vitals);
    GString *html = g_string_new(
        "<!DOCTYPE html><html lang=\"en\"><meta charset=\"utf-8\"><title>orbitd</title>\n"
        "<meta http-equiv=\"refresh\" content=\"10\"><meta name=\"color-scheme\" content=\"light "
        "dark\">\n<style>body{font-family:sans-serif;margin:2em}"
        "td,th{padding:.2em 2em .2em 0;text-align:left}</style>\n");
    add_escaped(html, "<h1>orbitd %s</h1><p>%s%s. For research use only.\n", ORBITD_VERSION,
                ailment ? "Not working: " : "Working", ailment ? ailment : "");
    const json_t *fallback = json_object_get(status, "cpu_fallback");
    if (json_is_object(fallback))
        add_escaped(html, "<p>Fallen back to the CPU since %s: %s\n",
                    json_member_text(fallback, "since"), json_member_text(fallback, "cause"));
    add_escaped(html, "<p>%lld MB of disk are free.\n",
                (long long)json_member_int(json_object_get(status, "disk"), "free_mb"));
    add_queue(html, status);
    add_destinations(html, status);
    return g_string_free_and_steal(html);
}

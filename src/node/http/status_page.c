#include "status_page.h"

#include "health.h"
#include "orbitd/base/log.h"

// clang-format off
static const char HEAD[] = R"html(<!DOCTYPE html><html lang="en"><meta charset="utf-8">
<title>orbitd</title><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><style>
body { font: 15px/1.4 system-ui, sans-serif; max-width: 96em; margin: 1.5em auto; padding: 0 1em }
h1 { margin: 0; font-size: 1.6em }
h2 { margin: 1.4em 0 .4em; font-size: 1.15em }
section { overflow-x: auto }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4em 1em .4em 0; text-align: left; vertical-align: top }
th { font-size: .85em; opacity: .7 }
td { border-top: 1px solid #8884; unicode-bidi: isolate }
.studies td { min-width: 5em }
.studies td:is(:nth-child(7), :nth-child(8)) { min-width: 10em }
time { white-space: nowrap }
small { opacity: .7; font-weight: normal }
img { width: 11em }
input, button { font: inherit; padding: .3em .6em }
input[type=search] { width: 24em; max-width: 65% }
form { margin-bottom: .6em }
label { margin: 0 .6em; white-space: nowrap }
.good, .bad { padding: .6em .9em; border-left: 4px solid #2a7; background: #2a72 }
.bad { border-color: #d43; background: #d432 }
.alert { color: #d43; font-weight: 600 }
</style>
)html";
// clang-format on

static void add(GString *html, const char *format, ...) G_GNUC_PRINTF(2, 3);

static void add(GString *html, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *markup = g_markup_vprintf_escaped(format, arguments);
    va_end(arguments);
    g_string_append(html, markup);
}

static const char *text(const json_t *row, const char *key)
{
    const char *value = json_member_text(row, key);
    return value && *value ? value : "–";
}

static long long number(const json_t *row, const char *key)
{
    return json_member_int(row, key);
}

static const char *alert_if(bool trouble)
{
    return trouble ? "alert" : "";
}

static void add_time(GString *html, const char *time)
{
    if (time && strlen(time) >= strlen("2000-01-01T00:00:00"))
        add(html, "<time>%.10s %.8s</time>", time, strchr(time, 'T') + 1);
}

/* DICOM writes 20251231. Anything else is shown as it came. */
static void add_date(GString *html, const char *date)
{
    if (g_regex_match_simple("^[0-9]{8}$", date, 0, 0))
        add(html, "<time>%.4s-%.2s-%.2s</time>", date, date + 4, date + 6);
    else
        add(html, "%s", date);
}

static void add_health(GString *html, const Vitals *vitals, const json_t *status)
{
    const char *problem = health_problem(vitals);
    g_autofree char *now = log_time();
    add(html, "<h1>orbitd <small>%s</small></h1>\n<p class=\"%s\">%s%s, as of ", ORBITD_VERSION,
        problem ? "bad" : "good", problem ? "Not working: " : "Working", problem ? problem : "");
    add_time(html, now);
    add(html, " UTC. %lld MB of disk are free.\n",
        number(json_object_get(status, "disk"), "free_mb"));
    const json_t *fallback = json_object_get(status, "cpu_fallback");
    if (json_is_object(fallback))
        add(html, "<p class=\"bad\">Fallen back to the CPU since %s: %s\n", text(fallback, "since"),
            text(fallback, "cause"));
    EACH_JSON (row, json_object_get(status, "destinations"))
        if (json_member_text(row, "problem") || number(row, "held") > 0)
            add(html, "<p class=\"bad\">Some results have not reached %s.\n", text(row, "name"));
    if (vitals->reload_failed)
        add(html,
            "<p class=\"bad\">The config was not reloaded: orbitd check names the mistake.\n");
}

static void add_queue(GString *html, const json_t *status)
{
    json_t *jobs = json_object_get(status, "jobs");
    add(html, "<section><h2>Queue</h2><table><tr><th>series arriving");
    EACH_MEMBER (state, count, jobs)
        add(html, "<th>%s", state);
    add(html, "\n<tr><td>%lld", number(status, "series_receiving"));
    EACH_MEMBER (state, count, jobs)
        add(html, "<td>%lld", json_integer_value(count));
    add(html, "</table></section>\n");
}

static void add_destinations(GString *html, const json_t *destinations)
{
    add(html, "<section><h2>Destinations</h2><table>"
              "<tr><th>name<th>objects waiting<th>held<th>problem\n");
    EACH_JSON (row, destinations)
        add(html, "<tr><td>%s<td>%lld<td class=\"%s\">%lld<td class=\"%s\">%s\n", text(row, "name"),
            number(row, "pending"), alert_if(number(row, "held") > 0), number(row, "held"),
            alert_if(json_member_text(row, "problem") != NULL), text(row, "problem"));
    add(html, "</table></section>\n");
}

static void add_flags(GString *html, const json_t *results)
{
    const long long all = number(results, "analysed"), flagged = number(results, "flagged");
    if (all == 0)
        return;
    add(html,
        "<section><h2>Flags</h2><p>Of the results on record, %lld of %lld (%.1f%%) have a flag."
        "<table><tr><th>flag<th>raised in<th>share of all results<th>looked for in\n",
        flagged, all, 100.0 * (double)flagged / (double)all);
    EACH_JSON (row, json_object_get(results, "flags"))
        add(html, "<tr><td>%s<td>%lld<td>%.1f%%<td>%lld\n", text(row, "code"),
            number(row, "raised"), 100.0 * (double)number(row, "raised") / (double)all,
            number(row, "looked_for"));
    add(html, "</table></section>\n");
}

static void add_study(GString *html, const json_t *study)
{
    const json_t *job = json_object_get(study, "job");
    add(html, "<tr><td>");
    add_time(html, json_member_text(study, "received_at"));
    add(html, "<td>");
    add_date(html, text(study, "study_date"));
    add(html, "<td>%s<td>%s<td>%s, %s<br><small>%s</small>", text(study, "patient_id"),
        text(study, "accession"), text(study, "modality"),
        json_member_flag(study, "fetched") ? "fetched" : text(study, "mode"),
        text(job, "description"));
    add(html, "<td class=\"%s\">%s", alert_if(json_member_is(study, "outcome", "failed")),
        text(study, "outcome"));
    if (json_is_object(job))
        add(html, "<br><small>job %lld</small>", number(job, "id"));
    add(html, "<td class=\"%s\">%s<td>%s<td>", alert_if(json_member_flag(job, "flagged")),
        text(study, "result"), text(study, "delivery"));
    if (json_member_flag(study, "has_picture"))
        add(html,
            "<a href=\"picture?job=%lld\"><img src=\"picture?job=%lld\" loading=\"lazy\" "
            "alt=\"Summary picture\"></a>",
            number(job, "id"), number(job, "id"));
    add(html, "\n");
}

static void add_studies(GString *html, const json_t *studies, const char *search, bool flagged)
{
    add(html,
        "<section><h2>Studies</h2><form><input type=\"search\" name=\"q\" value=\"%s\" "
        "autocomplete=\"off\" aria-label=\"Search\" placeholder=\"Accession number, patient ID or "
        "UID\">"
        " <label><input type=\"checkbox\" name=\"flagged\" value=\"1\"%s> flagged only</label>"
        " <button>Search</button></form>\n",
        search, flagged ? " checked" : "");
    if (json_array_size(studies) == 0) {
        add(html, "<p>%s</section>\n",
            *search || flagged ? "No study fits that." : "No study has arrived.");
        return;
    }
    add(html, "<table class=\"studies\"><tr><th>received (UTC)<th>study date"
              "<th>patient ID<th>accession<th>series<th>outcome"
              "<th>result<th>delivery<th>picture\n");
    EACH_JSON (study, studies)
        add_study(html, study);
    add(html, "</table>");
    if (json_array_size(studies) == STATUS_PAGE_STUDIES)
        add(html, "<p>These are the newest %d. Search for an older one.", STATUS_PAGE_STUDIES);
    add(html, "</section>\n");
}

static void add_incidents(GString *html, const json_t *incidents)
{
    if (json_array_size(incidents) == 0)
        return;
    add(html, "<section><h2>Refused or not stored in the last week</h2><table>"
              "<tr><th>last (UTC)<th>address<th>AE title<th>times<th>reason\n");
    EACH_JSON (row, incidents) {
        add(html, "<tr><td>");
        add_time(html, json_member_text(row, "last_at"));
        add(html, "<td>%s<td>%s<td>%lld<td>%s\n", text(row, "address"), text(row, "calling"),
            number(row, "times"), text(row, "reason"));
    }
    add(html, "</table></section>\n");
}

char *status_page_write(const Vitals *vitals, const json_t *status, const json_t *studies,
                        const char *search, bool flagged)
{
    GString *html = g_string_new(HEAD);
    /* The other page has a search field, which a refresh would empty. */
    if (!studies)
        add(html, "<meta http-equiv=\"refresh\" content=\"10\">\n");
    add_health(html, vitals, status);
    add_queue(html, status);
    add_destinations(html, json_object_get(status, "destinations"));
    if (studies) {
        add_studies(html, studies, search, flagged);
        add_incidents(html, json_object_get(status, "incidents"));
    } else {
        add(html, "<p>Studies are shown only on loopback, or with node.http_password_file.\n");
    }
    add_flags(html, json_object_get(status, "results"));
    add(html, "<p><small>For research use only. Results are automatic and unverified, and equal "
              "volumes do not exclude an open globe.</small>\n");
    return g_string_free_and_steal(html);
}

/* What became of each study, in the words that `orbitd why` and the status page share. */
#include "holds.h"
#include "orbitd/base/text.h"
#include "orbitd/catalog/catalog.h"
#include "orbitd/catalog/result.h"
#include "orbitd/node/node.h"
#include "orbitd/store/queries.h"

static void append_sides(GString *text, const json_t *right, const json_t *left, const char *unit)
{
    for (int side = 0; side < 2; side++) {
        const json_t *value = side == 0 ? right : left;
        g_string_append(text, side == 0 ? "right " : ", left ");
        if (json_is_number(value))
            g_string_append_printf(text, "%.1f %s", json_number_value(value), unit);
        else
            g_string_append(text, "not measured");
    }
}

static void append_section(GString *text, const json_t *section, const Structure *subject)
{
    const size_t count = json_array_size(json_object_get(section, "found"));
    const char *term = json_member_text(section, "term");
    if (count > 0 && term)
        g_string_append_printf(text, "; %s%s: %zu", term, g_str_has_suffix(term, "s") ? "es" : "s",
                               count);
    if (!catalog_measure(subject, "volume")->headline)
        return;
    append_sides(text, json_object_get(section, "right_ml"), json_object_get(section, "left_ml"),
                 "mL");
    if (json_member_text(section, "reason"))
        g_string_append_printf(text, " (%s)", json_member_text(section, "reason"));
}

/* What the sections do not tell, with the measurement behind it. */
static void append_flag(GString *text, const json_t *result, const json_t *flag)
{
    if (json_member_is(flag, "structure", catalog_subject(OF_GLOBES)->name) ||
        json_member_is(flag, "structure", catalog_subject(OF_MASSES)->name))
        return;
    g_string_append_printf(text, "; %s", json_member_text(flag, "text"));
    const json_t *found = result_measurement(result, json_member_text(flag, "structure"),
                                             json_member_text(flag, "measure") ?: "");
    if (found == NULL)
        return;
    g_string_append_printf(text, " (%s: ", json_member_text(found, "measure"));
    append_sides(text, json_object_get(found, "right"), json_object_get(found, "left"),
                 json_member_text(found, "unit"));
    g_string_append_c(text, ')');
}

json_t *node_describe_result(const json_t *job)
{
    if (!json_member_is(job, "state", "analysed"))
        return json_text_or_null(json_member_text(job, "reason"));
    const json_t *result = json_object_get(job, "findings"),
                 *flags = json_object_get(result, "flags");
    g_autoptr(GString) text = g_string_new(json_member_flag(job, "flagged") ? "FLAGGED: " : "");
    for (Analysis analysis = 0; analysis < ANALYSIS_COUNT; analysis++)
        append_section(text, json_object_get(result, ANALYSES[analysis].name),
                       catalog_subject(analysis));
    EACH_JSON (item, flags)
        append_flag(text, result, item);
    if (json_member_flag(job, "prior_withdrawn"))
        g_string_append(text, "; ITS COMPARISON IS VOID, since the prior was corrected or "
                              "withdrawn: a new result follows if the node has this study's "
                              "images, or once they are sent or fetched again");
    return json_string(text->str);
}

static const char *find_cause(const json_t *outbox, const json_t *status)
{
    EACH_JSON (destination, json_object_get(status, "destinations"))
        if (json_member_is(destination, "name", json_member_text(outbox, "destination")) &&
            json_member_flag(destination, "failing"))
            return json_member_text(destination, "problem");
    const char *cause = json_member_text(outbox, "cause");
    return cause ? cause : "it has not been tried yet";
}

static void append_outbox(GString *text, const json_t *outbox, const json_t *status)
{
    const char *name = json_member_text(outbox, "destination");
    const json_t *hold = json_object_get(outbox, "hold");
    g_autofree char *held = hold ? holds_describe(name, hold) : NULL;
    g_string_append(text, text->len ? " " : "");
    if (held)
        g_string_append(text, held);
    else if (json_member_int(outbox, "pending"))
        g_string_append_printf(text, "Waiting for %s, and tried again by itself: %s.", name,
                               find_cause(outbox, status));
    else
        g_string_append_printf(text, "Delivered to %s at %s.", name,
                               json_member_text(outbox, "delivered_at"));
}

static bool is_stale(const json_t *job)
{
    return json_member_is(job, "delivery", "withdrawn") ||
           json_member_is(job, "delivery", "replaced");
}

static const char *why_not_sent(const json_t *study, const json_t *job)
{
    if (is_stale(job))
        return "The result no longer holds: its images, or their patient, have changed.";
    if (json_member_int(job, "result_id") && json_member_flag(study, "fetched"))
        return "Not sent: it was fetched without --reply-to, or no destination takes its objects.";
    if (json_member_int(job, "result_id"))
        return "Not sent: it came in a silent trial (no reply_to), or no destination takes its "
               "objects.";
    if (!json_member_is(job, "state", "skipped") && !json_member_is(job, "state", "failed"))
        return "Nothing is sent yet.";
    return json_member_is(job, "mode", "manual")
               ? "Nothing is sent: another series has the answer, or no notice could be written."
               : "Nothing is sent: a routed study gets a notice only for a head that no rule "
                 "skips.";
}

static json_t *describe_delivery(const json_t *study, const json_t *status)
{
    const json_t *job = json_object_get(study, "job");
    const json_t *outboxes = json_object_get(study, "outboxes");
    g_autoptr(GString) text = g_string_new(NULL);
    if (json_member_int(job, "replaced_by"))
        g_string_append_printf(text, "Replaced by the result of job %lld.",
                               (long long)json_member_int(job, "replaced_by"));
    else if (is_stale(job) || json_array_size(outboxes) == 0)
        g_string_append(text, why_not_sent(study, job));
    EACH_JSON (outbox, outboxes)
        append_outbox(text, outbox, status);
    return json_printable(text->str);
}

static void describe(json_t *study, const json_t *status)
{
    const json_t *job = json_object_get(study, "job");
    const bool arriving = json_member_int(study, "arriving") > 0;
    const char *state = json_member_text(job, "state");
    if (arriving && !json_member_is(job, "delivery", "delivered"))
        state = "arriving";
    /* Numbers that no longer hold are not shown as the study's. */
    const bool stale = is_stale(job);
    json_t *result = stale ? json_null() : node_describe_result(job);
    if (stale && !arriving)
        state = json_member_text(job, "delivery");
    json_object_update_new(study, json_pack("{ss so so}", "outcome", state ?: "waiting", "result",
                                            result, "delivery", describe_delivery(study, status)));
}

json_t *node_studies(const ConfigNode *node, const json_t *status, const char *search, bool flagged,
                     int limit, GError **error)
{
    g_autofree char *wanted = search ? g_strstrip(text_printable(search)) : NULL;
    json_t *request =
        json_pack("{ss? sb si}", "search", wanted, "flagged", flagged, "limit", limit);
    json_t *studies = store_ask(node->data_dir, store_query_studies, request, error);
    EACH_JSON (study, studies)
        describe(study, status);
    return studies;
}

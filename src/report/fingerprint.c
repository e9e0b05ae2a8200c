/* Whether a result says anything new. Its wording is no part of that. */
#include "orbitd/report/follow_up.h"

#include "dicom/object.h"

static char *digest_with_sources(const char *text, const Series *series)
{
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)text, -1);
    object_digest_identifiers(digest, series);
    for (int i = 0; series->sources != NULL && i < series->scan.count; i++) {
        const char *uid = series->sources[i].sop_instance_uid;
        g_checksum_update(digest, (const guchar *)uid, (gssize)strlen(uid) + 1);
    }
    return g_strdup(g_checksum_get_string(digest));
}

/* What was not measured leaves no trace, so a new row of the catalogue changes nothing by itself.
 */
static void describe_findings(GString *text, const Findings *findings)
{
    for (Analysis analysis = 0; analysis < ANALYSIS_COUNT; analysis++)
        g_string_append_printf(text, " %d", findings->completion[analysis].status);
    EACH (Outline, outline, findings->outlines)
        if (outline->mask != NULL)
            g_string_append_printf(text, " %s %d %d", outline->structure->name, outline->side,
                                   outline->class);
    EACH (Outline, mass, findings->outlines)
        if (mass->description != NULL)
            g_string_append_printf(text, " %d %d", mass->description->compartment,
                                   mass->description->pattern);
    EACH (Measurement, found, findings->measurements)
        if (!isnan(found->value[SIDE_RIGHT]) || !isnan(found->value[SIDE_LEFT]))
            g_string_append_printf(text, " %s %s %.2f %.2f %.2f %.2f", found->measure->structure,
                                   found->measure->name, found->value[SIDE_RIGHT],
                                   found->value[SIDE_LEFT], found->z, found->limit);
    EACH (Flag, flag, findings->flags)
        g_string_append_printf(text, " %s %d", flag->row->name, flag->side);
    g_string_append_printf(text, " %d", findings->standing.clinically_evaluated);
    g_string_replace(text, "-nan", "nan", 0);
}

/* Nor does the lack of a prior, or which of its series gave the numbers. */
static void describe_changes(GString *text, const FollowUp *follow_up)
{
    if (follow_up == NULL || follow_up->prior == NULL)
        return;
    g_string_append_printf(text, " %s", json_member_text(follow_up->prior, "taken"));
    EACH (Change, change, follow_up->changes)
        g_string_append_printf(text, " %s %s %d %d %d %.2f", change->measure->structure,
                               change->measure->name, change->side, change->number, change->kind,
                               change->before);
}

char *report_fingerprint(const Report *report)
{
    g_autoptr(GString) text = g_string_new(report->series->label.series_uid);
    if (report->findings != NULL)
        describe_findings(text, report->findings);
    else
        g_string_append_printf(text, " %d %u", report->error->code == ERROR_UNSUITABLE,
                               report->series->left_out->len);
    g_string_append_printf(text, " %.0f", report->checks.hu_offset);
    describe_changes(text, report->follow_up);
    return digest_with_sources(text->str, report->series);
}

static bool is_wording(const char *key, const json_t *value)
{
    static const char *const STATES[] = {"status", "side", "class", "outcome", NULL};
    static const char *const OTHERS[] = {"notes", "flag_texts", "seconds", NULL};
    return json_is_string(value) ? !g_strv_contains(STATES, key) : g_strv_contains(OTHERS, key);
}

/* Whether `now` has each number, code and state that `earlier` has. */
static bool says_the_same(const json_t *earlier, const json_t *now)
{
    if (!json_is_object(earlier) && !json_is_array(earlier))
        return json_equal(earlier, now);
    EACH_MEMBER (key, value, earlier)
        if (!is_wording(key, value) && !says_the_same(value, json_object_get(now, key)))
            return false;
    for (size_t i = 0; i < json_array_size(earlier); i++)
        if (!says_the_same(json_array_get(earlier, i), json_array_get(now, i)))
            return false;
    return json_array_size(earlier) == json_array_size(now);
}

/* Such a result had no list of flags. It gave those of the globes, and each mass was one. */
static bool had_each_flag(const json_t *earlier, const Findings *findings)
{
    const json_t *codes = json_object_get(json_object_get(earlier, "globes"), "flag_reasons");
    EACH (Flag, flag, findings->flags) {
        bool had = flag->row == catalog_flag("mass_found");
        EACH_JSON (code, codes)
            had |= g_strcmp0(json_string_value(code), flag->row->name) == 0;
        if (!had)
            return false;
    }
    return true;
}

/* Such a fingerprint is a digest of the members below, the identifiers and the source images. */
bool report_repeats(const Report *report, const json_t *result, const json_t *earlier,
                    const char *fingerprint)
{
    static const char *const MEMBERS[] = {"series_uid", "modality", "outcome", "reason",  "globes",
                                          "orbits",     "masses",   "seconds", "summary", "notes"};
    g_autoptr(json_t) part = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(MEMBERS); i++)
        json_object_set(part, MEMBERS[i], json_object_get(earlier, MEMBERS[i]));
    json_object_set_new(part, "seconds", json_pack("{sn}", "total"));
    g_autofree char *text = json_dumps(part, JSON_COMPACT);
    g_autofree char *hex = digest_with_sources(text, report->series);
    return g_str_has_prefix(fingerprint, hex) && says_the_same(part, result) &&
           (report->findings == NULL || had_each_flag(earlier, report->findings));
}

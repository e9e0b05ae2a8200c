#include "change_wording.h"

#include "labels.h"
#include "orbitd/report/follow_up.h"

#define CAUTION                                                                                    \
    "Repeatability was measured on simulated rescans. A change beyond it may still come from the " \
    "gaze, the scanner or a wrong outline: compare the images."
#define UNJUDGED "not judged against repeatability"

char *change_why_none(const FollowUp *follow_up)
{
    if (follow_up->priors == NULL)
        return g_strdup("A shard has no comparable study, since it sees only a part of them.");
    g_autofree char *none =
        g_strdup_printf("This %s has no comparable study.", follow_up->priors->holder);
    return g_strjoin(" ", none, follow_up->reason, NULL);
}

/* "left medial rectus thickness", "left mass 1 volume" */
static void append_name(GString *text, const Change *change, const Findings *findings)
{
    const Structure *structure = catalog_structure(change->measure->structure);
    g_string_append_printf(text, "%s %s", findings_side_name(change->side),
                           structure->paired ? structure->noun : findings_mass_noun(findings));
    if (change->number > 0)
        g_string_append_printf(text, " %d", change->number);
    if (change->kind == CHANGE_MEASURED)
        g_string_append_printf(text, " %s", change->measure->name);
}

static void append_clause(GString *text, const Change *change, const Findings *findings)
{
    static const char *const LONE[] = {
        [CHANGE_NEW] = " was not found then",
        [CHANGE_GONE] = " of then is not found now",
        [CHANGE_UNSOUGHT] = " is not compared, since that study had no whole search for masses",
    };
    const Unit *unit = change->measure->unit;
    append_name(text, change, findings);
    g_autofree char *amount = wording_signed(change_amount(change), unit->places);
    if (change->kind == CHANGE_MEASURED)
        g_string_append_printf(text, " %s %s", amount, unit->name);
    else
        g_string_append(text, LONE[change->kind]);
}

char *change_summary(const Report *report)
{
    const FollowUp *follow_up = report->follow_up;
    if (follow_up == NULL || follow_up->prior == NULL)
        return follow_up != NULL ? change_why_none(follow_up) : NULL;
    g_autofree char *date = follow_up_date(follow_up);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "Since the study of %s: ", date);
    guint told = 0;
    EACH (Change, change, follow_up->changes)
        if (!change_is_within_repeatability(change)) {
            g_string_append(text, told++ > 0 ? "; " : "");
            append_clause(text, change, report->findings);
            if (change->kind == CHANGE_MEASURED && isnan(change->repeatability))
                g_string_append(text, " (" UNJUDGED ")");
        }
    if (follow_up->changes->len == 0)
        g_string_append(text, "nothing that is followed was measured in both");
    else if (told == 0)
        g_string_append(text, "no change beyond repeatability in what both measured");
    return g_string_free_and_steal(g_string_append_c(text, '.'));
}

static char *describe(const Change *change, const Findings *findings)
{
    const Unit *unit = change->measure->unit;
    GString *text = g_string_new(NULL);
    append_clause(text, change, findings);
    text->str[0] = g_ascii_toupper(text->str[0]);
    g_string_append_printf(text, ", from %.*f to %.*f %s: ", unit->places, change->before,
                           unit->places, change->now, unit->name);
    if (isnan(change->repeatability))
        g_string_append(text, UNJUDGED ", which is not known for such a scan.");
    else
        g_string_append_printf(text, "%s the repeatability of %.*f %s.",
                               change_is_within_repeatability(change) ? "within" : "beyond",
                               unit->places, change->repeatability, unit->name);
    return g_string_free_and_steal(text);
}

GStrv change_sentences(const Report *report)
{
    const FollowUp *follow_up = report->follow_up;
    GStrvBuilder *lines = g_strv_builder_new();
    if (follow_up == NULL)
        return g_strv_builder_unref_to_strv(lines);
    g_strv_builder_take(lines, change_summary(report));
    EACH (Change, change, follow_up->changes)
        if (change->kind == CHANGE_MEASURED)
            g_strv_builder_take(lines, describe(change, report->findings));
    if (follow_up->changes->len > 0)
        g_strv_builder_add(lines, CAUTION);
    return g_strv_builder_unref_to_strv(lines);
}

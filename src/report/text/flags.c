#include "flags.h"

#define NEVER "out of scope"

/* What a reader might take to be covered, though no flag is about it. */
static const char *const NEVER_SOUGHT[] = {"trapdoor fracture", "wood (it looks like gas)",
                                           "anything outside the orbits"};

static int compare_rows(const void *first, const void *second)
{
    return (int)(((const Flag *)first)->row - ((const Flag *)second)->row);
}

GPtrArray *flags_by_urgency(const Findings *findings)
{
    GPtrArray *flags = g_ptr_array_new();
    g_ptr_array_extend(flags, findings->flags, NULL, NULL);
    g_ptr_array_sort_values(flags, compare_rows);
    return flags;
}

GStrv flags_sentences(const Findings *findings, const Structure *structure)
{
    GStrvBuilder *lines = g_strv_builder_new();
    g_autoptr(GPtrArray) flags = flags_by_urgency(findings);
    EACH (Flag, flag, flags)
        if (structure != NULL ? flag->structure == structure : flag->structure->paired)
            g_strv_builder_add(lines, flag->text);
    return g_strv_builder_unref_to_strv(lines);
}

/* `groups` has the phrases under each heading, both once and in the order of their coming. */
static void group(json_t *groups, const char *heading, const char *phrase)
{
    if (json_object_get(groups, heading) == NULL)
        json_object_set_new(groups, heading, json_object());
    json_object_set(json_object_get(groups, heading), phrase, json_null());
}

/* "heading: phrase, phrase", or the phrases alone under an empty heading. */
static GStrv lines_of(const json_t *groups, bool as_sentences)
{
    GStrvBuilder *lines = g_strv_builder_new();
    EACH_MEMBER (heading, phrases, groups) {
        GString *line = g_string_new(heading);
        const char *joint = line->len > 0 ? ": " : "";
        EACH_MEMBER (phrase, unused, phrases) {
            g_string_append_printf(line, "%s%s", joint, phrase);
            joint = ", ";
        }
        if (as_sentences)
            g_string_append_c(line, '.')->str[0] = g_ascii_toupper(line->str[0]);
        g_strv_builder_take(lines, g_string_free_and_steal(line));
    }
    return g_strv_builder_unref_to_strv(lines);
}

GStrv flags_brief(const Findings *findings)
{
    static const char *const SIDES[] = {[SIDE_RIGHT] = "RIGHT", [SIDE_LEFT] = "LEFT"};
    g_autoptr(json_t) sides = json_object();
    g_autoptr(GPtrArray) flags = flags_by_urgency(findings);
    EACH (Flag, flag, flags)
        if (flag->structure->paired)
            group(sides, SIDES[flag->side], flag->row->sought);
    EACH (Outline, mass, findings->outlines)
        if (mass->number > 0)
            group(sides, SIDES[mass->side], findings_mass_noun(findings));
    return lines_of(sides, false);
}

/* NULL if it was looked for. */
typedef const char *(*WhyNot)(const Findings *findings, const FlagRow *row, Side side);

static const char *why_not_flag(const Findings *findings, const FlagRow *row, Side side)
{
    const FlagSearch *search = findings_search(findings, row, side);
    return search->done ? NULL : search->why_not ?: UNSOUGHT_UNMEASURED;
}

/* A phrase that rows share was looked for if all of them were, or if one was raised. */
static const char *why_not_phrase(const Findings *findings, const FlagRow *row, Side side)
{
    EACH (Flag, flag, findings->flags)
        if (flag->side == side && g_str_equal(flag->row->sought, row->sought))
            return NULL;
    const char *reason = NULL;
    EACH_ROW (other, FLAGS)
        if (reason == NULL && g_str_equal(other->sought, row->sought))
            reason = why_not_flag(findings, other, side);
    return reason;
}

/* One entry for both sides of a row where they agree, and else one for each. */
static json_t *list_searches(const Findings *findings, WhyNot why_not, bool sought)
{
    json_t *entries = json_array();
    EACH_ROW (row, FLAGS) {
        const char *reasons[] = {why_not(findings, row, SIDE_RIGHT),
                                 why_not(findings, row, SIDE_LEFT)};
        const bool alike = g_strcmp0(reasons[SIDE_RIGHT], reasons[SIDE_LEFT]) == 0;
        for (Side side = 0; side < (alike ? 1 : SIDE_COUNT); side++)
            if ((reasons[side] == NULL) == sought)
                json_array_append_new(entries, json_pack("{ss ss ss ss*}", "code", row->name,
                                                         "what", row->sought, "side",
                                                         alike ? "both" : findings_side_name(side),
                                                         "reason", reasons[side]));
    }
    for (size_t i = 0; !sought && i < G_N_ELEMENTS(NEVER_SOUGHT); i++)
        json_array_append_new(entries, json_pack("{sn ss ss ss}", "code", "what", NEVER_SOUGHT[i],
                                                 "side", "both", "reason", NEVER));
    return entries;
}

static GStrv search_lines(const Findings *findings, bool sought)
{
    g_autoptr(json_t) entries = list_searches(findings, why_not_phrase, sought);
    g_autoptr(json_t) groups = json_object();
    EACH_JSON (entry, entries) {
        const char *reason = json_member_text(entry, "reason") ?: "";
        const char *side = json_member_text(entry, "side");
        g_autofree char *heading = g_str_equal(side, "both") ? g_strdup(reason)
                                   : sought ? g_strdup_printf("on the %s only", side)
                                            : g_strdup_printf("on the %s (%s)", side, reason);
        group(groups, heading, json_member_text(entry, "what"));
    }
    return lines_of(groups, true);
}

GStrv flags_sought(const Findings *findings)
{
    return search_lines(findings, true);
}

GStrv flags_unsought(const Findings *findings)
{
    return search_lines(findings, false);
}

json_t *flags_searches_json(const Findings *findings)
{
    return json_pack("{so so}", "looked_for", list_searches(findings, why_not_flag, true),
                     "not_looked_for", list_searches(findings, why_not_flag, false));
}

#include "pattern.h"

typedef struct {
    const char *reason;
    MassPattern speaks_for;
    bool holds;
    bool only_agrees; /* it is too common in the other kind to decide, and is listed if it agrees */
} Rule;

static void add_reason(Description *description, const char *reason)
{
    size_t count = 0;
    while (description->reasons[count] != NULL)
        count++;
    g_assert(count < MOST_REASONS);
    description->reasons[count] = reason;
}

static void apply_rules(Description *mass)
{
    /* A dermoid takes the shape of the bone that it lies on. */
    const bool fatty = mass->fat == SIGN_PRESENT;
    /* At the gland, calcium and dense bone mark a carcinoma. */
    const bool at_gland = mass->quadrant == QUADRANT_SUPEROLATERAL &&
                          mass->compartment == COMPARTMENT_EXTRACONAL && !fatty;
    const bool thickened = mass->bone == BONE_THICKENED;
    const Rule rules[] = {
        {"oval", PATTERN_BENIGN, .holds = mass->shape == SHAPE_OVAL},
        {"holds fat", PATTERN_BENIGN, .holds = fatty},
        {"thickened bone", PATTERN_BENIGN, .holds = thickened && !at_gland},
        {"sharp margin", PATTERN_BENIGN, mass->margin == MARGIN_SHARP, true},
        {"intraconal", PATTERN_BENIGN, mass->compartment == COMPARTMENT_INTRACONAL, true},
        {"moulds to the globe or the wall", PATTERN_MALIGNANT,
         .holds = mass->shape == SHAPE_MOULDED && !fatty},
        {"irregular", PATTERN_MALIGNANT, .holds = mass->shape == SHAPE_IRREGULAR && !fatty},
        {"indistinct margin", PATTERN_MALIGNANT, .holds = mass->margin == MARGIN_INDISTINCT},
        {"eroded bone", PATTERN_MALIGNANT, .holds = mass->bone == BONE_ERODED},
        {"reaches beyond the orbit", PATTERN_MALIGNANT,
         .holds = mass->beyond_orbit == SIGN_PRESENT},
        {"calcium or thickened bone at the lacrimal gland", PATTERN_MALIGNANT,
         .holds = at_gland && (thickened || mass->calcium == SIGN_PRESENT)},
        {"in both orbits", PATTERN_MALIGNANT, .holds = mass->bilateral == SIGN_PRESENT},
    };
    G_STATIC_ASSERT(G_N_ELEMENTS(rules) <= MOST_REASONS);
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].holds && !rules[i].only_agrees)
            mass->pattern = mass->pattern == PATTERN_NONE || mass->pattern == rules[i].speaks_for
                                ? rules[i].speaks_for
                                : PATTERN_MIXED;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++)
        if (rules[i].holds && (!rules[i].only_agrees || rules[i].speaks_for == mass->pattern))
            add_reason(mass, rules[i].reason);
}

static bool is_injured(const Findings *findings, Side side)
{
    EACH (Flag, flag, findings->flags)
        if (flag->row->injury && flag->side == side)
            return true;
    return false;
}

static Sign bilateral(const Findings *findings, const Outline *mass)
{
    const bool in_globe = mass->description->compartment == COMPARTMENT_INTRAOCULAR;
    EACH (Outline, other, findings->outlines)
        if (other->description != NULL && other->side != mass->side &&
            (other->description->compartment == COMPARTMENT_INTRAOCULAR) == in_globe)
            return SIGN_PRESENT;
    const FlagSearch *search = findings_search(findings, catalog_flag("mass_found"), !mass->side);
    return search->done ? SIGN_ABSENT : SIGN_UNKNOWN;
}

void pattern_judge(Findings *findings, bool is_child)
{
    EACH (Outline, mass, findings->outlines) {
        Description *description = mass->description;
        if (description == NULL)
            continue;
        description->bilateral = bilateral(findings, mass);
        if (description->compartment == COMPARTMENT_INTRAOCULAR)
            add_reason(description, "inside the globe");
        if (is_child)
            add_reason(description, "in a child");
        if (is_injured(findings, mass->side))
            add_reason(description, "beside signs of injury");
        if (description->shape == SHAPE_UNKNOWN)
            add_reason(description, "not seen whole");
        if (description->reasons[0] == NULL)
            apply_rules(description);
    }
}

#include "mass_description.h"

#include <glib.h>
#include <math.h>

const char *description_compartment(const Description *description)
{
    static const char *const NAMES[] = {NULL, "intraconal", "extraconal", "both", "intraocular"};
    return NAMES[description->compartment];
}

const char *description_quadrant(const Description *description)
{
    static const char *const NAMES[] = {NULL,       "central",      "lateral", "superolateral",
                                        "superior", "superomedial", "medial",  "inferomedial",
                                        "inferior", "inferolateral"};
    return NAMES[description->quadrant];
}

const char *description_shape(const Description *description)
{
    static const char *const NAMES[] = {NULL, "oval", "moulded", "irregular"};
    return NAMES[description->shape];
}

const char *description_margin(const Description *description)
{
    static const char *const NAMES[] = {NULL, "sharp", "indistinct"};
    return NAMES[description->margin];
}

const char *description_bone(const Description *description)
{
    static const char *const NAMES[] = {NULL, "no_change_seen", "eroded", "thickened"};
    return NAMES[description->bone];
}

const char *description_pattern(const Description *description)
{
    static const char *const NAMES[] = {NULL, "benign", "malignant", "mixed"};
    return NAMES[description->pattern];
}

static bool is_wall(const Neighbour *neighbour)
{
    return neighbour->structure == catalog_subject(OF_ORBITS);
}

const char *description_neighbour(const Neighbour *neighbour)
{
    return is_wall(neighbour) ? "wall" : neighbour->structure->name;
}

/* "a, b and c", which the caller frees. It empties the builder. */
static char *listed(GStrvBuilder *builder)
{
    g_auto(GStrv) items = g_strv_builder_end(builder);
    GString *text = g_string_new(NULL);
    for (GStrv item = items; *item != NULL; item++)
        g_string_append_printf(text, "%s%s", item == items ? "" : item[1] ? ", " : " and ", *item);
    return g_string_free_and_steal(text);
}

/* Nothing, if the builder is empty. */
static void append_list(GString *text, const char *before, GStrvBuilder *items)
{
    g_autofree char *list = listed(items);
    if (*list != '\0')
        g_string_append_printf(text, "%s%s.", before, list);
}

static void append_place(GString *text, const Description *mass)
{
    static const char *const PLACES[] = {NULL, "Intraconal", "Extraconal",
                                         "Intraconal and extraconal", "Inside the globe"};
    g_string_append_printf(text, "%s, %s", PLACES[mass->compartment], description_quadrant(mass));
    if (mass->shape != SHAPE_UNKNOWN)
        g_string_append_printf(text, ", %s", description_shape(mass));
    if (mass->margin != MARGIN_UNKNOWN)
        g_string_append_printf(text, ", %s margin", description_margin(mass));
    if (!isnan(mass->across_mm))
        g_string_append_printf(text, "; %.0f mm across, %.0f front to back and %.0f high",
                               mass->across_mm, mass->front_to_back_mm, mass->height_mm);
    if (!isnan(mass->apex_mm) && mass->compartment != COMPARTMENT_INTRAOCULAR)
        g_string_append_printf(text, "; %.0f mm from the apex", mass->apex_mm);
    g_string_append_c(text, '.');
}

static void append_neighbours(GString *text, const Description *mass)
{
    g_autoptr(GStrvBuilder) touched = g_strv_builder_new();
    g_autoptr(GStrvBuilder) displaced = g_strv_builder_new();
    EACH_NEIGHBOUR (neighbour, mass) {
        const char *noun = is_wall(neighbour) ? "wall" : neighbour->structure->noun;
        if (neighbour->touched == SIGN_PRESENT)
            g_strv_builder_add(touched, noun);
        if (neighbour->displaced == SIGN_PRESENT)
            g_strv_builder_add(displaced, noun);
    }
    append_list(text, " It touches the ", touched);
    append_list(text, " It displaces the ", displaced);
}

/* Silence must not pass for a spared nerve or a whole wall. */
static void append_unjudged(GString *text, const Description *mass)
{
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    int parts = 0;
    EACH_NEIGHBOUR (neighbour, mass)
        parts += neighbour->touched == SIGN_UNKNOWN;
    EACH_NEIGHBOUR (neighbour, mass)
        if (neighbour->touched == SIGN_UNKNOWN && parts <= 3)
            g_strv_builder_add(items, neighbour->structure->noun);
    if (parts > 3)
        g_strv_builder_add(items, "contact with nerve and muscles");
    if (mass->fat == SIGN_UNKNOWN)
        g_strv_builder_add_many(items, "fat", "calcium", NULL);
    if (mass->bone == BONE_UNKNOWN && mass->compartment != COMPARTMENT_INTRAOCULAR)
        g_strv_builder_add(items, "bone");
    append_list(text, " Not judged: ", items);
}

static void append_signs(GString *text, const Description *mass)
{
    const struct {
        bool seen;
        const char *words;
    } signs[] = {
        {mass->fat == SIGN_PRESENT, "holds fat"},
        {mass->calcium == SIGN_PRESENT, "holds calcium"},
        {mass->beyond_orbit == SIGN_PRESENT, "reaches beyond the orbit"},
        {mass->bone == BONE_ERODED, "lies at eroded bone"},
        {mass->bone == BONE_THICKENED, "lies at thickened bone"},
    };
    g_autoptr(GStrvBuilder) items = g_strv_builder_new();
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (signs[i].seen)
            g_strv_builder_add(items, signs[i].words);
    append_list(text, " It ", items);
    if (mass->bilateral == SIGN_PRESENT)
        g_string_append(text, " Both sides are affected.");
}

char *description_sentences(const Description *description)
{
    GString *text = g_string_new(NULL);
    if (description->compartment != COMPARTMENT_UNKNOWN) {
        append_place(text, description);
        append_neighbours(text, description);
        append_signs(text, description);
        append_unjudged(text, description);
        g_string_append_c(text, ' ');
    }
    g_autofree char *reasons = g_strjoinv("; ", (char **)description->reasons);
    if (description->pattern == PATTERN_NONE)
        g_string_append_printf(text, "No pattern is given: %s.", reasons);
    else
        g_string_append_printf(text, "Its features form a %s pattern, which is no diagnosis: %s.",
                               description_pattern(description), reasons);
    return g_string_free_and_steal(text);
}

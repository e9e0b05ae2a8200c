#include "labels.h"

char *wording_label(const Outline *outline)
{
    const char *noun = outline->structure->noun;
    char *label = outline->number > 0
                      ? g_strdup_printf("%s %d", noun, outline->number)
                      : g_strdup_printf("%s %s", findings_side_name(outline->side), noun);
    label[0] = g_ascii_toupper(label[0]);
    return label;
}

char *wording_value(const Measurement *measurement, Side side)
{
    const Unit *unit = measurement->measure->unit;
    const double value = measurement->value[side];
    return isnan(value) ? g_strdup("not measured")
                        : g_strdup_printf("%.*f %s", unit->places, value, unit->name);
}

char *wording_range(const Measurement *measurement)
{
    const int places = measurement->measure->unit->places;
    return isnan(measurement->low) ? NULL
                                   : g_strdup_printf("%.*f to %.*f", places, measurement->low,
                                                     places, measurement->high);
}

void wording_append_clause(GString *text, const char *sentence)
{
    const size_t start = text->len;
    g_string_append(text, sentence);
    if (g_str_has_suffix(sentence, "."))
        g_string_truncate(text, text->len - 1);
    if (sentence[0] != '\0' && !g_ascii_isupper(sentence[1]))
        text->str[start] = g_ascii_tolower(sentence[0]);
}

char *wording_signed(double value, int places)
{
    const double rounded = findings_round(value, places);
    return rounded == 0 ? g_strdup_printf("%.*f", places, 0.0)
                        : g_strdup_printf("%+.*f", places, rounded);
}

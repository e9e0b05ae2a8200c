/* The words on the card of a mass. */
#include "panel.h"

#include "text/mass_wording.h"

enum {
    SWATCH = 16,
    TEXT_GAP = 4,
};

double mass_panel_draw(cairo_t *cr, double top, double width, double size, const Findings *findings,
                       const Outline *mass)
{
    const Style heading = {size, WHITE, ALIGN_LEFT, NULL};
    const Style numbers = {round(0.8 * size), WHITE, ALIGN_LEFT, NULL};
    const Style words = {SMALL_PRINT.size, WHITE, ALIGN_LEFT, NULL};
    g_autofree char *what = mass_title(findings, mass);
    g_autofree char *title = g_strdup_printf("%d. %s", mass->number, what);
    pen_box(cr, outline_colour(mass), 0, top + size - SWATCH, SWATCH, SWATCH);
    top = pen_paragraph(cr, heading, SWATCH + 8, top, width - SWATCH - 8, title);

    g_autofree char *brief = mass_brief(findings, mass);
    top = pen_paragraph(cr, numbers, 0, top + TEXT_GAP, width, brief);
    g_autofree char *description = mass_description(mass);
    if (description != NULL)
        top = pen_paragraph(cr, words, 0, top + TEXT_GAP, width, description);
    const double value = findings_value(findings, mass, "score");
    g_autofree char *score =
        isnan(value) ? g_strdup(mass->reason != NULL ? mass->reason : "No score.")
                     : g_strdup_printf("%s: %.2f", mass_score_name(findings)->meaning, value);
    return pen_paragraph(cr, SMALL_PRINT, 0, top + TEXT_GAP, width, score);
}

#include "mass_panel.h"

#include "mass_wording.h"

enum {
    SWATCH = 16,
    TITLE_HEIGHT = 32,
    TEXT_GAP = 4,
    BLOCK_GAP = 14,
    IN_COLUMN = 2,
    IN_ROW = 3,
};

static const Style TITLE = {22, WHITE, ALIGN_LEFT, false};
static const Style NUMBERS = {20, WHITE, ALIGN_LEFT, false};
static const Style SCORE = {16, WHITE, ALIGN_LEFT, false};

static char *numbers_line(const MassFindings *masses, const Mass *mass)
{
    GString *text = g_string_new("Size not measured");
    if (!isnan(mass->volume_ml))
        g_string_printf(text, "%.2f mL · %.1f mm long", mass->volume_ml, mass->longest_mm);
    if (!isnan(mass->mean_hu))
        g_string_append_printf(text, " · %.0f HU", mass->mean_hu);
    g_string_append_printf(text, " · %s", mass_class(masses, mass)->meaning);
    return g_string_free_and_steal(text);
}

static double draw_mass(cairo_t *cr, double top, const Edition *edition, const Views *views,
                        guint index)
{
    const MassFindings *masses = &edition->report->findings->masses;
    const Mass *mass = mass_at(masses, index);
    g_autofree char *what = mass_title(masses, mass);
    g_autofree char *title = g_strdup_printf("%u. %s", index + 1, what);
    pen_box(cr, edition_segment_of(edition, mass->mask)->rgb, 0, top + 6, SWATCH, SWATCH);
    pen_text(cr, TITLE, SWATCH + 10, top + TITLE.size, title);
    top = views_draw_mass(cr, top + TITLE_HEIGHT, views, index);

    g_autofree char *numbers = numbers_line(masses, mass);
    top = pen_paragraph(cr, NUMBERS, 0, top + TEXT_GAP, VIEWS_MASS_WIDTH, numbers);
    g_autofree char *score =
        isnan(mass->score)
            ? g_strdup(mass->reason != NULL ? mass->reason : "No score.")
            : g_strdup_printf("%s: %.2f", mass_score_name(masses)->meaning, mass->score);
    return pen_paragraph(cr, SCORE, 0, top, VIEWS_MASS_WIDTH, score);
}

static double draw_column(cairo_t *cr, const Edition *edition, const Views *views)
{
    const MassFindings *masses = &edition->report->findings->masses;
    double top = -BLOCK_GAP;
    for (guint i = 0; i < MIN(masses->found->len, IN_COLUMN); i++)
        top = draw_mass(cr, top + BLOCK_GAP, edition, views, i);
    return pen_section(cr, top, VIEWS_MASS_WIDTH, "NOTES ON MASSES", SMALL_PRINT,
                       mass_notes(masses));
}

double mass_panel_draw(cairo_t *cr, double left, double floor, const Edition *edition,
                       const Views *views)
{
    cairo_translate(cr, left, 0);
    double bottom = fmax(floor, draw_column(cr, edition, views));
    cairo_translate(cr, -left, 0);
    double top = 0;
    for (guint i = IN_COLUMN; i < edition->report->findings->masses.found->len; i++) {
        const guint place = (i - IN_COLUMN) % IN_ROW;
        const double x = round(left * place / (IN_ROW - 1));
        top = place == 0 ? bottom + BLOCK_GAP : top;
        cairo_translate(cr, x, 0);
        bottom = fmax(bottom, draw_mass(cr, top, edition, views, i));
        cairo_translate(cr, -x, 0);
    }
    return bottom;
}

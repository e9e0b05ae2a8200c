/* The numbers of both sides: a row for each measure of the globes and the orbits, and then one for
 * each structure that lies in the orbit, with a pair of columns for each unit. */
#include "panel.h"
#include "text/wording.h"

enum {
    ROW_HEIGHT = 25,
    PART_ROW_HEIGHT = 22,
    SWATCH = 12,
    NAME_X = SWATCH + 8,
    /* The right edges of the numbers of the first table. */
    RIGHT_X = 300,
    LEFT_X = 372,
    DIFFERENCE_X = 446,
};

/* Each with the right edges of both sides' numbers. */
static const struct {
    const char *unit, *title;
    double x[SIDE_COUNT];
} COLUMNS[] = {{"mL", "Volume, mL", {242, 296}},
               {"HU", "HU", {340, 378}},
               {"mm", "Thickness, mm", {430, 472}}};

static const Style NAME = {17, WHITE, ALIGN_LEFT, NULL};
static const Style NUMBER = {17, WHITE, ALIGN_RIGHT, NULL};
static const Style PART_NAME = {15, WHITE, ALIGN_LEFT, NULL};
static const Style PART_NUMBER = {15, WHITE, ALIGN_RIGHT, NULL};
static const Style ASIDE = {15, LIGHT_GREY, ALIGN_RIGHT, NULL};

/* Fat has no outline, and so no colour. */
static void draw_swatch(cairo_t *cr, double baseline, const Structure *structure)
{
    for (Side side = 0; !structure->scattered && side < SIDE_COUNT; side++)
        pen_box(cr, structure->rgb[side], side * SWATCH / 2.0, baseline - SWATCH, SWATCH / 2.0,
                SWATCH);
}

/* A number behind a flag stands out, in grey too. */
static Style marked(Style style)
{
    style.rgb = BLACK, style.paper = ALERT_YELLOW;
    return style;
}

static Style difference_style(const Findings *findings, const Measurement *found)
{
    EACH (Flag, flag, findings->flags)
        if ((flag->row->compares || flag->row->differs_by > 0) &&
            findings_behind(findings, flag) == found)
            return marked(NUMBER);
    return NUMBER;
}

static void draw_values(cairo_t *cr, Style style, const double x[SIDE_COUNT], double baseline,
                        const Findings *findings, const Measurement *found)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Style own = isnan(found->value[side]) ? ASIDE : style;
        EACH (Flag, flag, findings->flags)
            if (flag->side == side && (findings_behind(findings, flag) == found ||
                                       g_strcmp0(found->measure->flag, flag->row->name) == 0))
                own = marked(own);
        g_autofree char *value =
            g_strdup_printf("%.*f", found->measure->unit->places, found->value[side]);
        pen_text(cr, own, x[side], baseline, isnan(found->value[side]) ? "–" : value);
    }
    g_autofree char *range = wording_range(found);
    if (range != NULL)
        pen_text(cr, ASIDE, TABLE_WIDTH, baseline, range);
}

static double draw_z_score(cairo_t *cr, Style style, double baseline, const Measurement *found)
{
    g_autofree char *z = wording_signed(found->z, 2);
    g_autofree char *range = g_strdup_printf("%+g to %+g", -FLAG_FROM_Z, FLAG_FROM_Z);
    pen_text(cr, NAME, 2 * NAME_X, baseline, "Z-score");
    pen_text(cr, style, DIFFERENCE_X, baseline, z);
    pen_text(cr, ASIDE, TABLE_WIDTH, baseline, range);
    return baseline;
}

static double draw_measure(cairo_t *cr, double baseline, const Findings *findings,
                           const Measurement *found)
{
    const Measure *measure = found->measure;
    const bool first = measure->method == BY_VOLUME;
    g_autofree char *title = first ? wording_title(measure) : g_strdup(measure->title);
    g_autofree char *name = g_strdup_printf("%s, %s", title, measure->unit->name);
    if (first)
        draw_swatch(cr, baseline, catalog_structure(measure->structure));
    pen_text(cr, NAME, first ? NAME_X : 2 * NAME_X, baseline, name);
    draw_values(cr, NUMBER, (const double[]){RIGHT_X, LEFT_X}, baseline, findings, found);
    g_autofree char *difference =
        wording_signed(measurement_difference(found), measure->unit->places);
    const Style style = difference_style(findings, found);
    if (!isnan(measurement_difference(found)))
        pen_text(cr, style, DIFFERENCE_X, baseline, difference);
    return isnan(found->z) ? baseline : draw_z_score(cr, style, baseline + ROW_HEIGHT, found);
}

static bool has_value(const Measurement *found)
{
    return !isnan(found->value[SIDE_RIGHT]) || !isnan(found->value[SIDE_LEFT]);
}

static double draw_subjects(cairo_t *cr, const Findings *findings)
{
    double baseline = ASIDE.size;
    pen_text(cr, ASIDE, RIGHT_X, baseline, "Right");
    pen_text(cr, ASIDE, LEFT_X, baseline, "Left");
    pen_text(cr, ASIDE, DIFFERENCE_X, baseline, "L − R");
    pen_text(cr, ASIDE, TABLE_WIDTH, baseline, "Reference");
    EACH_ROW (structure, STRUCTURES)
        EACH (Measurement, found, findings->measurements)
            if (structure->paired && catalog_is_subject(structure) &&
                catalog_is_of(found->measure, structure) &&
                (has_value(found) || found->measure->method == BY_VOLUME))
                baseline = draw_measure(cr, baseline + ROW_HEIGHT, findings, found);
    return baseline;
}

static void draw_part_headings(cairo_t *cr, double baseline)
{
    for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++) {
        const double *x = COLUMNS[column].x;
        pen_text(cr, (Style){ASIDE.size, ASIDE.rgb, ALIGN_CENTRE, NULL},
                 (x[SIDE_RIGHT] + x[SIDE_LEFT]) / 2 - 5, baseline - ASIDE.size - 3,
                 COLUMNS[column].title);
        pen_text(cr, ASIDE, x[SIDE_RIGHT], baseline, "R");
        pen_text(cr, ASIDE, x[SIDE_LEFT], baseline, "L");
    }
    pen_text(cr, ASIDE, TABLE_WIDTH, baseline, "Reference");
}

static void draw_part(cairo_t *cr, double baseline, const Findings *findings,
                      const Structure *structure)
{
    g_autofree char *name = g_strdup(structure->noun);
    name[0] = g_ascii_toupper(name[0]);
    draw_swatch(cr, baseline, structure);
    pen_text(cr, PART_NAME, NAME_X, baseline, name);
    EACH (Measurement, found, findings->measurements)
        for (size_t column = 0; column < G_N_ELEMENTS(COLUMNS); column++)
            if (catalog_is_of(found->measure, structure) && has_value(found) &&
                g_str_equal(found->measure->unit->name, COLUMNS[column].unit))
                draw_values(cr, PART_NUMBER, COLUMNS[column].x, baseline, findings, found);
}

double tables_draw(cairo_t *cr, const Findings *findings)
{
    const double top = draw_subjects(cr, findings);
    double baseline = top;
    EACH_ROW (structure, STRUCTURES) {
        if (catalog_is_subject(structure) ||
            (findings_outline(findings, structure, SIDE_RIGHT)->surface == NULL &&
             findings_outline(findings, structure, SIDE_LEFT)->surface == NULL))
            continue;
        if (baseline == top)
            draw_part_headings(cr, baseline += 2 * ROW_HEIGHT + 4);
        draw_part(cr, baseline += PART_ROW_HEIGHT, findings, structure);
    }
    return baseline;
}

/* The passages of the summary picture. */
#include "panel.h"

#include "text/change_wording.h"
#include "text/flags.h"
#include "text/wording.h"

#include "orbitd/base/text.h"
#include "orbitd/report/follow_up.h"

enum {
    COLUMN_GAP = 40,
    DESCRIPTION_CHARACTERS = 64,
};

static const Style REASON_TEXT = {30, WHITE, ALIGN_LEFT, NULL};
static const Style LARGE_PRINT = {20, WHITE, ALIGN_LEFT, NULL};

static GStrv source_lines(cairo_t *cr, const Report *report)
{
    g_autofree char *description = NULL;
    if (report->series->label.description != NULL) {
        g_autofree char *legible = pen_legible(cr, report->series->label.description);
        description = g_utf8_truncate_middle(legible, DESCRIPTION_CHARACTERS);
    }
    GStrvBuilder *lines = g_strv_builder_new();
    g_strv_builder_take(lines, wording_source(report->series, description));
    g_autofree char *time = g_date_time_format(report->time, "%Y-%m-%d %H:%M");
    g_strv_builder_take(lines, g_strdup_printf("Made %s by orbitd %s.", time, ORBITD_VERSION));
    if (report->replaces != NULL)
        g_strv_builder_take(lines, wording_replacement(report->replaces));
    return g_strv_builder_unref_to_strv(lines);
}

double panel_draw_notice(cairo_t *cr, const Report *report)
{
    g_autofree char *reason = text_printable(report->error->message);
    char *advice[] = {(char *)wording_advice(report->error), NULL};
    double top = pen_paragraph(cr, REASON_TEXT, 0, 0, PAGE_WIDTH, reason);
    top = pen_section(cr, top, PAGE_WIDTH, "WHAT TO SEND", LARGE_PRINT, g_strdupv(advice));
    top = pen_section(cr, top, PAGE_WIDTH, "NOTES", LARGE_PRINT, wording_notes(report));
    return pen_section(cr, top, PAGE_WIDTH, "SOURCE", LARGE_PRINT, source_lines(cr, report));
}

double panel_draw_searches(cairo_t *cr, const Report *report)
{
    const int width = (PAGE_WIDTH - COLUMN_GAP) / 2;
    const Findings *findings = report->findings;
    double bottom = pen_section(cr, 0, width, "LOOKED FOR", LARGE_PRINT, flags_sought(findings));
    cairo_save(cr);
    cairo_translate(cr, width + COLUMN_GAP, 0);
    bottom = fmax(
        bottom, pen_section(cr, 0, width, "NOT LOOKED FOR", LARGE_PRINT, flags_unsought(findings)));
    cairo_restore(cr);
    return bottom;
}

static bool is_compared(const Report *report)
{
    return report->follow_up != NULL && report->follow_up->prior != NULL;
}

static double draw_over_time(cairo_t *cr, double top, double width, Style style,
                             const Report *report)
{
    g_autofree char *change = change_summary(report);
    return pen_section(cr, top, width, "OVER TIME", style, g_strdupv((char *[]){change, NULL}));
}

double panel_draw_changes(cairo_t *cr, double top, const Report *report)
{
    return is_compared(report) ? draw_over_time(cr, top, PAGE_WIDTH, LARGE_PRINT, report) : top;
}

double panel_draw_under_tables(cairo_t *cr, double top, const Report *report)
{
    top = pen_section(cr, top, TABLE_WIDTH, "NOT MEASURED", SMALL_PRINT,
                      wording_omissions(report->findings));
    if (!is_compared(report))
        top = draw_over_time(cr, top, TABLE_WIDTH, SMALL_PRINT, report);
    return pen_section(cr, top, TABLE_WIDTH, "SOURCE", SMALL_PRINT, source_lines(cr, report));
}

double panel_draw_notes(cairo_t *cr, double width, const Report *report, bool with_searches)
{
    const Findings *findings = report->findings;
    double top = 0;
    if (with_searches) {
        top = pen_section(cr, top, width, "LOOKED FOR", SMALL_PRINT, flags_sought(findings));
        top = pen_section(cr, top, width, "NOT LOOKED FOR", SMALL_PRINT, flags_unsought(findings));
    }
    return pen_section(cr, top, width, "NOTES", SMALL_PRINT, wording_notes(report));
}

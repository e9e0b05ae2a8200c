/* The parts of the summary picture. Each draws at x = 0, and returns the y under what it drew. */
#pragma once

#include "views.h"

/* In pixels, within the margins. */
enum {
    PAGE_WIDTH = 1524,
    TABLE_WIDTH = 566,
};

/* Both sides' numbers, TABLE_WIDTH wide. */
double tables_draw(cairo_t *cr, const Findings *findings);

/* What was looked for and what was not, side by side across the page. */
double panel_draw_searches(cairo_t *cr, const Report *report);

/* What has changed since an earlier study, across the page; nothing if there is none. */
double panel_draw_changes(cairo_t *cr, double top, const Report *report);

/* What was not measured or compared, and the source. */
double panel_draw_under_tables(cairo_t *cr, double top, const Report *report);

/* What a reader must know to weigh the rest, after the two lists if they are wanted. */
double panel_draw_notes(cairo_t *cr, double width, const Report *report, bool with_searches);

/* For a series that was not analysed, whose picture has words alone. */
double panel_draw_notice(cairo_t *cr, const Report *report);

/* What is said of one mass, under a title of that size. */
double mass_panel_draw(cairo_t *cr, double top, double width, double size, const Findings *findings,
                       const Outline *mass);

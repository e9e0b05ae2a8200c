#include "banner.h"

#include "text/wording.h"

enum {
    LEAST_HEIGHT = 64,
    BASELINE = 44,
    SIGN_WIDTH = 64,
    DATE_WIDTH = 190,
    PADDING = 6,
};

static void draw_warning_sign(cairo_t *cr, double middle)
{
    pen_colour(cr, BLACK);
    cairo_move_to(cr, middle, 10);
    cairo_rel_line_to(cr, 24, 43);
    cairo_rel_line_to(cr, -48, 0);
    cairo_fill(cr);
    pen_box(cr, ALERT_YELLOW, middle - 2.5, 24, 5, 16);
    pen_box(cr, ALERT_YELLOW, middle - 2.5, 44, 5, 5);
}

static void draw_empty_sign(cairo_t *cr, double middle)
{
    pen_colour(cr, BLACK);
    cairo_set_line_width(cr, 5);
    cairo_arc(cr, middle, LEAST_HEIGHT / 2.0, 20, -G_PI / 4, 2 * G_PI - G_PI / 4);
    cairo_rel_line_to(cr, -20 * G_SQRT2, 20 * G_SQRT2);
    cairo_stroke(cr);
}

/* Only "no flag" is dark and bare, so that the rest stand out on a grey monitor too. */
static const struct {
    const uint8_t *paper, *ink;
    void (*draw_sign)(cairo_t *cr, double middle);
} LOOKS[] = {
    [VERDICT_FLAGGED] = {ALERT_YELLOW, BLACK, draw_warning_sign},
    [VERDICT_UNFLAGGED] = {DARK_GREY, WHITE, NULL},
    [VERDICT_INCOMPLETE] = {LIGHT_GREY, BLACK, draw_empty_sign},
    [VERDICT_NOT_ANALYSED] = {LIGHT_GREY, BLACK, draw_empty_sign},
};

static char *date_of(const Series *series)
{
    const int day = series->date;
    return day == 0
               ? g_strdup("Undated scan")
               : g_strdup_printf("Scan %04d-%02d-%02d", day / 10000, day / 100 % 100, day % 100);
}

double banner_draw(cairo_t *cr, const Report *report, double width, double margin)
{
    const Verdict verdict = wording_verdict(report->findings);
    const uint8_t *paper = LOOKS[verdict].paper, *ink = LOOKS[verdict].ink;
    double x = margin;
    pen_box(cr, paper, 0, 0, width, LEAST_HEIGHT);
    if (LOOKS[verdict].draw_sign != NULL) {
        LOOKS[verdict].draw_sign(cr, margin + 24);
        x += SIGN_WIDTH;
    }
    g_autofree char *headline = g_ascii_strup(wording_headline(verdict), -1);
    g_autofree char *date = date_of(report->series);
    x = pen_text(cr, (Style){32, ink, ALIGN_LEFT, NULL}, x, BASELINE, headline) + margin;
    pen_text(cr, (Style){20, ink, ALIGN_RIGHT, NULL}, width - margin, BASELINE, date);

    g_auto(GStrv) subhead = wording_subhead(report->findings);
    const Style style = {22, ink, ALIGN_LEFT, NULL};
    const double room = width - margin - DATE_WIDTH - x;
    double lines = 0;
    for (GStrv line = subhead; *line != NULL; line++)
        lines += pen_height(cr, style, room, *line);
    const double height = fmax(LEAST_HEIGHT, lines + PADDING);
    pen_box(cr, paper, 0, LEAST_HEIGHT, width, height - LEAST_HEIGHT);
    double top = fmin(BASELINE - style.size, height - lines - PADDING);
    for (GStrv line = subhead; *line != NULL; line++)
        top = pen_paragraph(cr, style, x, top, room, *line);
    return height;
}

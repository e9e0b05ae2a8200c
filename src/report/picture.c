#include "picture.h"

#include "panel.h"
#include "views.h"
#include "wording.h"

enum {
    MARGIN = 20,
    BANNER_HEIGHT = 64,
    FOOTER_HEIGHT = 44,
    BODY_TOP = BANNER_HEIGHT + MARGIN,
    PANEL_LEFT = VIEWS_WIDTH + 2 * MARGIN,
    WIDTH = PANEL_LEFT + PANEL_WIDTH + MARGIN,
};

static const uint8_t ALERT_YELLOW[3] = {255, 221, 51};

static cairo_t *start_drawing(cairo_surface_t *surface, cairo_font_face_t *font)
{
    cairo_t *cr = cairo_create(surface);
    cairo_set_font_face(cr, font);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    return cr;
}

static int measure_body(const Edition *edition, cairo_font_face_t *font)
{
    g_autoptr(cairo_surface_t) nowhere = cairo_image_surface_create(CAIRO_FORMAT_RGB24, 1, 1);
    g_autoptr(cairo_t) cr = start_drawing(nowhere, font);
    if (edition->report->findings == NULL)
        return (int)ceil(panel_draw_notice(cr, edition, WIDTH - 2 * MARGIN));
    return (int)ceil(fmax(VIEWS_HEIGHT, panel_draw(cr, edition)));
}

static bool draw_body(cairo_t *cr, const Edition *edition, GError **error)
{
    if (edition->report->findings == NULL) {
        panel_draw_notice(cr, edition, WIDTH - 2 * MARGIN);
        return true;
    }
    if (!views_draw(cr, edition, error))
        return false;
    cairo_translate(cr, PANEL_LEFT - MARGIN, 0);
    panel_draw(cr, edition);
    return true;
}

static void draw_warning_sign(cairo_t *cr, double left)
{
    pen_colour(cr, BLACK);
    cairo_move_to(cr, left + 24, 10);
    cairo_rel_line_to(cr, 24, 43);
    cairo_rel_line_to(cr, -48, 0);
    cairo_fill(cr);
    pen_box(cr, ALERT_YELLOW, left + 21.5, 24, 5, 16);
    pen_box(cr, ALERT_YELLOW, left + 21.5, 44, 5, 5);
}

/* A flag turns the banner from dark to bright, which also shows on a grey monitor. */
static void draw_banner(cairo_t *cr, Verdict verdict)
{
    const bool flagged = verdict == VERDICT_FLAGGED || verdict == VERDICT_NOT_ANALYSED;
    const uint8_t *ink = flagged ? BLACK : WHITE;
    pen_box(cr, flagged ? ALERT_YELLOW : DARK_GREY, 0, 0, WIDTH, BANNER_HEIGHT);
    if (flagged)
        draw_warning_sign(cr, MARGIN);
    g_autofree char *headline = g_ascii_strup(wording_headline(verdict), -1);
    pen_text(cr, (Style){32, ink, ALIGN_LEFT, false}, flagged ? MARGIN + 64 : MARGIN, 44, headline);
    pen_text(cr, (Style){20, ink, ALIGN_RIGHT, false}, WIDTH - MARGIN, 40, "ORBITD RESEARCH");
}

static void draw_footer(cairo_t *cr, int height)
{
    pen_box(cr, DARK_GREY, 0, height - FOOTER_HEIGHT, WIDTH, FOOTER_HEIGHT);
    pen_text(cr, (Style){18, WHITE, ALIGN_CENTRE, false}, WIDTH / 2.0, height - 16,
             WORDING_DISCLAIMER);
}

cairo_surface_t *picture_draw(const Edition *edition, GError **error)
{
    g_autoptr(cairo_font_face_t) font = pen_load_font(error);
    if (font == NULL)
        return NULL;
    const int height = BODY_TOP + measure_body(edition, font) + MARGIN + FOOTER_HEIGHT;
    g_autoptr(cairo_surface_t) picture =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, height);
    g_autoptr(cairo_t) cr = start_drawing(picture, font);

    draw_banner(cr, wording_verdict(edition->report->findings));
    draw_footer(cr, height);
    cairo_translate(cr, MARGIN, BODY_TOP);
    if (!draw_body(cr, edition, error))
        return NULL;
    if (cairo_status(cr) != CAIRO_STATUS_SUCCESS) {
        error_set(error, ERROR_IO, "cannot draw the summary picture: %s",
                  cairo_status_to_string(cairo_status(cr)));
        return NULL;
    }
    cairo_surface_flush(picture);
    return g_steal_pointer(&picture);
}

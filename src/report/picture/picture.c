#include "picture.h"

#include "banner.h"
#include "cards.h"
#include "panel.h"
#include "text/wording.h"

#include "orbitd/base/vector.h"

#define BEHIND_GLOBES_MM 15.0 /* from their centres, to where the muscles are thickest */

enum {
    MARGIN = 20,
    WIDTH = PAGE_WIDTH + 2 * MARGIN,
    TOP_BAND = 140, /* left bare, since viewers write over a tenth of the height */
    FOOTER_HEIGHT = 44,
    GAP = 8,
    OVERVIEW_WIDTH = 500,
    OVERVIEW_PER_MM = 4,
    CORONAL_MM = 48,
    TABLE_LEFT = OVERVIEW_WIDTH + MARGIN,
    NOTES_LEFT = TABLE_LEFT + TABLE_WIDTH + MARGIN + GAP,
};

static cairo_t *start_drawing(cairo_surface_t *surface, cairo_font_face_t *font)
{
    cairo_t *cr = cairo_create(surface);
    cairo_set_font_face(cr, font);
    cairo_set_line_join(cr, CAIRO_LINE_JOIN_ROUND);
    return cr;
}

/* Every outline, so that a reader can check them: through both eyes, and behind them. */
static void plan_overview(const Findings *findings, GPtrArray *views)
{
    const Pose *pose = &findings->pose;
    const struct {
        Plane plane;
        double behind_mm;
        int height_mm;
    } cuts[] = {{PLANE_AXIAL, 0, VIEW_DEPTH_MM},
                {PLANE_CORONAL, 0, CORONAL_MM},
                {PLANE_CORONAL, BEHIND_GLOBES_MM, CORONAL_MM}};
    for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
        View *view = views_add(
            views, (View){cuts[i].plane,
                          .through = vec3_step(pose_middle(pose), pose->back, cuts[i].behind_mm),
                          .width = OVERVIEW_WIDTH, .height = cuts[i].height_mm * OVERVIEW_PER_MM,
                          .per_mm = OVERVIEW_PER_MM});
        g_ptr_array_extend(view->outlines, findings->outlines, NULL, NULL);
        view->with_lines = view->plane == PLANE_AXIAL;
        g_ptr_array_extend(view->measurements, findings->measurements, NULL, NULL);
    }
}

/* Three columns: the first `count` views, the numbers, and the notes. */
static double draw_details(cairo_t *cr, const Report *report, const GPtrArray *views, guint count,
                           bool with_searches)
{
    double bottom = -GAP;
    for (guint i = 0; i < count; i++) {
        const View *view = views->pdata[i];
        view_draw(cr, 0, bottom + GAP, view, report);
        bottom += GAP + view->height;
    }
    cairo_translate(cr, TABLE_LEFT, 0);
    bottom = fmax(bottom, panel_draw_under_tables(cr, tables_draw(cr, report->findings), report));
    cairo_translate(cr, NOTES_LEFT - TABLE_LEFT, 0);
    return fmax(bottom, panel_draw_notes(cr, PAGE_WIDTH - NOTES_LEFT, report, with_searches));
}

/* The answer comes first: what was found, or else what was looked for; and what has changed. */
static bool draw_body(cairo_t *cr, const Report *report, double *height, GError **error)
{
    if (report->findings == NULL) {
        *height = panel_draw_notice(cr, report);
        return true;
    }
    g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func(view_free);
    plan_overview(report->findings, views);
    const guint overview = views->len;
    g_autoptr(GArray) cards = cards_plan(report->findings, views);
    if (!views_render(views, report, error))
        return false;
    double top = cards->len > 0 ? cards_draw(cr, cards, report) : panel_draw_searches(cr, report);
    top = panel_draw_changes(cr, top, report) + 2 * GAP;
    pen_box(cr, DARK_GREY, 0, top, PAGE_WIDTH, 2);
    top += 2 * GAP;
    cairo_translate(cr, 0, top);
    *height = top + draw_details(cr, report, views, overview, cards->len > 0);
    return true;
}

static cairo_surface_t *frame(cairo_surface_t *content, double bottom, cairo_font_face_t *font)
{
    const int height = (int)ceil(bottom) + MARGIN + FOOTER_HEIGHT;
    cairo_surface_t *picture = cairo_image_surface_create(CAIRO_FORMAT_RGB24, WIDTH, height);
    g_autoptr(cairo_t) cr = start_drawing(picture, font);
    pen_text(cr, (Style){20, LIGHT_GREY, ALIGN_CENTRE, NULL}, WIDTH / 2.0, 28, "ORBITD RESEARCH");
    pen_box(cr, DARK_GREY, 0, height - FOOTER_HEIGHT, WIDTH, FOOTER_HEIGHT);
    pen_text(cr, (Style){18, WHITE, ALIGN_CENTRE, NULL}, WIDTH / 2.0, height - 16,
             WORDING_DISCLAIMER);
    cairo_set_source_surface(cr, content, 0, 0);
    cairo_paint(cr);
    cairo_surface_flush(picture);
    return picture;
}

/* The content is recorded first, since only drawing it tells its height. */
cairo_surface_t *picture_draw(const Report *report, GError **error)
{
    cairo_font_face_t *font = pen_font(error);
    if (font == NULL)
        return NULL;
    g_autoptr(cairo_surface_t) content =
        cairo_recording_surface_create(CAIRO_CONTENT_COLOR_ALPHA, NULL);
    g_autoptr(cairo_t) cr = start_drawing(content, font);
    cairo_translate(cr, 0, TOP_BAND);
    const double top = banner_draw(cr, report, WIDTH, MARGIN) + MARGIN;
    cairo_translate(cr, MARGIN, top);
    double height = 0;
    if (!draw_body(cr, report, &height, error) || !pen_check(cairo_status(cr), error))
        return NULL;
    g_autoptr(cairo_surface_t) picture = frame(content, TOP_BAND + top + height, font);
    return pen_check(cairo_surface_status(picture), error) ? g_steal_pointer(&picture) : NULL;
}

VECTORISED static void unpack(const uint32_t *pixels, int count, uint8_t *restrict rgb)
{
    for (int x = 0; x < count; x++) {
        *rgb++ = pixels[x] >> 16;
        *rgb++ = pixels[x] >> 8;
        *rgb++ = pixels[x];
    }
}

void picture_copy_row(cairo_surface_t *picture, int row, uint8_t *rgb)
{
    const uint8_t *start = cairo_image_surface_get_data(picture) +
                           (size_t)row * cairo_image_surface_get_stride(picture);
    unpack((const uint32_t *)start, cairo_image_surface_get_width(picture), rgb);
}

/* What is drawn over a view: its labels, the lines that were measured, and arrows. */
#include "views.h"

#include "text/labels.h"

#define NEAR_PLANE_MM 8.0 /* a line further from it would seem to measure something else */
#define ARROW_GAP_MM 3.5

enum {
    INSET = 6,
    SCALE_BAR_MM = 20,
    ARROW_LENGTH = 26,
    ARROW_HEAD = 11,
};

static const Style LABEL = {14, WHITE, ALIGN_LEFT, BLACK};

/* In pixels, and z in mm from the plane. */
static Vec3 place(const View *view, Vec3 point)
{
    const Vec3 index = grid_index(&view->grid, point);
    return (Vec3){index.x + 0.5, index.y + 0.5, index.z / view->per_mm};
}

/* With a dark edge, so that it shows on bone as on air. */
static void stroke_edged(cairo_t *cr, const uint8_t rgb[3], double width)
{
    pen_colour(cr, BLACK);
    cairo_set_line_width(cr, width + 2);
    cairo_stroke_preserve(cr);
    pen_colour(cr, rgb);
    cairo_set_line_width(cr, width);
    cairo_stroke(cr);
}

/* Returns whether the view shows it. */
static bool draw_line(cairo_t *cr, const View *view, Line line, const uint8_t rgb[3])
{
    const Vec3 from = place(view, line.from), to = place(view, line.to);
    if (!view->with_lines || !(hypot(to.x - from.x, to.y - from.y) > 1) ||
        fmax(fabs(from.z), fabs(to.z)) > NEAR_PLANE_MM)
        return false;
    cairo_move_to(cr, from.x, from.y);
    cairo_line_to(cr, to.x, to.y);
    stroke_edged(cr, rgb, 2);
    return true;
}

static void draw_measurement(cairo_t *cr, const View *view, const Measurement *found)
{
    const uint8_t *rgb = view->flags->len > 0 ? ALERT_YELLOW : WHITE;
    draw_line(cr, view, found->baseline, rgb);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Line line = found->line[side];
        if (isnan(found->value[side]) || !draw_line(cr, view, line, rgb) || view->flags->len == 0)
            continue;
        const Vec3 end = place(view, line.to);
        g_autofree char *value = wording_value(found, side);
        pen_text(cr, (Style){LABEL.size + 1, rgb, side == SIDE_RIGHT ? -0.2 : 1.2, BLACK}, end.x,
                 fmax(end.y - 4, 3 * LABEL.size), value);
    }
}

/* It comes from the middle of the view, where it hides least of an orbit. */
static void draw_arrow(cairo_t *cr, const View *view, Vec3 point)
{
    const Vec3 tip = place(view, point);
    cairo_save(cr);
    cairo_translate(cr, tip.x, tip.y);
    cairo_rotate(cr, tip.x < view->width / 2.0 ? G_PI / 8 : 7 * G_PI / 8);
    cairo_translate(cr, ARROW_GAP_MM * view->per_mm, 0);
    cairo_move_to(cr, ARROW_HEAD, -ARROW_HEAD / 2.0);
    cairo_line_to(cr, 0, 0);
    cairo_line_to(cr, ARROW_HEAD, ARROW_HEAD / 2.0);
    cairo_move_to(cr, 0, 0);
    cairo_line_to(cr, ARROW_LENGTH, 0);
    stroke_edged(cr, ALERT_YELLOW, 3);
    cairo_restore(cr);
}

/* The letter of a flagged side stands out, in grey too. */
static void draw_sides(cairo_t *cr, const View *view)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        bool flagged = false;
        EACH (const Flag, flag, view->flags)
            flagged |= flag->side == side;
        const Style style = {22, flagged ? BLACK : WHITE,
                             side == SIDE_RIGHT ? ALIGN_LEFT : ALIGN_RIGHT,
                             flagged ? ALERT_YELLOW : BLACK};
        pen_text(cr, style, side == SIDE_RIGHT ? INSET : view->width - INSET,
                 INSET + style.size - 2, side == SIDE_RIGHT ? "R" : "L");
    }
}

static void draw_scale(cairo_t *cr, const View *view)
{
    const double right = view->width - INSET, bottom = view->height - INSET;
    const double length = SCALE_BAR_MM * view->per_mm;
    pen_box(cr, BLACK, right - length - 2, bottom - 5, length + 4, 7);
    pen_box(cr, WHITE, right - length, bottom - 3, length, 3);
    g_autofree char *scale = g_strdup_printf("%d mm", SCALE_BAR_MM);
    pen_text(cr, (Style){LABEL.size, WHITE, ALIGN_CENTRE, BLACK}, right - length / 2, bottom - 9,
             scale);
}

/* A view of one orbit names it, since R and L at its edges would be read as two orbits. */
static void draw_legend(cairo_t *cr, const View *view, const Report *report)
{
    static const char *const PLANES[] = {
        [PLANE_AXIAL] = "Axial", [PLANE_CORONAL] = "Coronal", [PLANE_SAGITTAL] = "Sagittal"};
    static const char *const WINDOWS[] = {[WINDOW_SOFT] = "",
                                          [WINDOW_NARROW] = ", narrow window",
                                          [WINDOW_WIDE] = ", wide window",
                                          [WINDOW_BONE] = ", bone window"};
    g_autoptr(GString) legend = g_string_new(PLANES[view->plane]);
    if (view->one_side)
        g_string_append_printf(
            legend, ", %s orbit",
            findings_side_name(pose_side(&report->findings->pose, view->through)));
    else if (report->series->scan.modality == MODALITY_CT)
        g_string_append(legend, WINDOWS[view->window]);
    pen_text(cr, LABEL, INSET, view->height - INSET - 2, legend->str);
}

void view_draw(cairo_t *cr, double left, double top, const View *view, const Report *report)
{
    cairo_save(cr);
    cairo_translate(cr, left, top);
    cairo_rectangle(cr, 0, 0, view->width, view->height);
    cairo_clip(cr);
    cairo_set_source_surface(cr, view->image, 0, 0);
    cairo_paint(cr);
    EACH (const Measurement, found, view->measurements)
        draw_measurement(cr, view, found);
    EACH (const Flag, flag, view->flags) {
        for (size_t i = 0; i < G_N_ELEMENTS(flag->lines); i++)
            draw_line(cr, view, flag->lines[i], ALERT_YELLOW);
        if (flag->pointed && fabs(place(view, flag->point).z) <= VIEW_SAME_CUT_MM)
            draw_arrow(cr, view, flag->point);
    }
    if (!view->one_side) {
        draw_sides(cr, view);
        draw_scale(cr, view);
    }
    draw_legend(cr, view, report);
    cairo_restore(cr);
}

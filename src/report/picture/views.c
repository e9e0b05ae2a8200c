#include "views.h"

#include "contour.h"

#include "orbitd/base/parallel.h"
#include "orbitd/volume/resample.h"
#include "orbitd/volume/statistics.h"

enum {
    PLANE_COUNT = 2,
    PIXELS_PER_SAMPLE = 2,
    VIEW_GAP = 8,
    MASS_VIEW_WIDTH = (VIEWS_MASS_WIDTH - VIEW_GAP) / 2,
    MOST_MASSES_SHOWN = 12, /* keeps the picture to a size that viewers open */
    MOST_VIEWS = PLANE_COUNT * (1 + MOST_MASSES_SHOWN),
    SCALE_BAR_MM = 20,
};

#define AXIAL_BEHIND_EYES_MM 14.0 /* brings the orbital apex into view */
#define CT_WINDOW_LOW_HU (-135.0)
#define CT_WINDOW_HIGH_HU 215.0
#define MR_BLACK_QUANTILE 0.01
#define MR_WHITE_QUANTILE 0.995

/* All in pixels. */
typedef struct {
    int width, height[PLANE_COUNT];
    int per_mm;
    double inset, text_size, side_size, side_baseline;
} Format;

/* R and L lie in front of the face, clear of bone. */
static const Format EYES = {VIEWS_WIDTH, {480, 324}, 6, 12, 16, 28, 72};
static const Format ONE_MASS = {MASS_VIEW_WIDTH, {232, 232}, 4, 6, 14, 20, 123};

/* Where a mass's number stands. */
typedef struct {
    const Outline *outline;
    double x, y;
} Number;

/* All of a view but its text, since the font serves one thread at a time. */
typedef struct {
    cairo_surface_t *image;
    GArray *numbers;
} Drawing;

struct Views {
    const Report *report;
    int count;
    Volume *planes[MOST_VIEWS]; /* the eyes' pair, then each mass's */
    Drawing drawings[MOST_VIEWS];
    double black, white;
};

static const Format *format_of(int index)
{
    return index < PLANE_COUNT ? &EYES : &ONE_MASS;
}

/* The patient's left runs to the right of the picture, along the line between the eyes. */
static Grid view_grid(const Pose *pose, const Format *format, Plane plane, Vec3 centre)
{
    const Vec3 across = vec3_unit(vec3_sub(pose->eye[SIDE_LEFT], pose->eye[SIDE_RIGHT]));
    Vec3 down = plane == PLANE_AXIAL ? pose->back : vec3_scale(pose->up, -1);
    down = vec3_unit(vec3_step(down, across, -vec3_dot(down, across)));
    if (format == &EYES && plane == PLANE_AXIAL)
        centre = vec3_step(centre, down, AXIAL_BEHIND_EYES_MM);
    const double mm = (double)PIXELS_PER_SAMPLE / format->per_mm;
    const Vec3 steps[] = {vec3_scale(across, mm), vec3_scale(down, mm),
                          vec3_scale(vec3_cross(across, down), mm)};
    const int size[] = {format->width / PIXELS_PER_SAMPLE,
                        format->height[plane] / PIXELS_PER_SAMPLE, 1};
    return grid_centred(centre, steps, size);
}

static void choose_window(Views *views, Modality modality)
{
    const double offset = views->report->checks.hu_offset;
    views->black = CT_WINDOW_LOW_HU + offset;
    views->white = CT_WINDOW_HIGH_HU + offset;
    if (modality == MODALITY_CT)
        return;
    const Volume *axial = views->planes[PLANE_AXIAL];
    views->black = statistics_quantile(axial->voxels, grid_count(&axial->grid), MR_BLACK_QUANTILE);
    views->white = statistics_quantile(axial->voxels, grid_count(&axial->grid), MR_WHITE_QUANTILE);
}

static void draw_greys(cairo_t *cr, const Views *views, const Volume *view)
{
    const int width = view->grid.size[0];
    const int height = view->grid.size[1];
    g_autoptr(cairo_surface_t) greys =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(greys);
    const double black = views->black, range = views->white - black;
    for (size_t i = 0; i < (size_t)width * height; i++) {
        const double share = (view->voxels[i] - black) / range;
        /* What the scan does not cover fails the comparison, and is black. */
        const double grey = share > 0 ? 255 * MIN(share, 1) + 0.5 : 0;
        pixels[i] = (uint32_t)(int)grey * 0x010101;
    }
    cairo_surface_mark_dirty(greys);
    cairo_save(cr);
    cairo_scale(cr, PIXELS_PER_SAMPLE, PIXELS_PER_SAMPLE);
    cairo_set_source_surface(cr, greys, 0, 0);
    cairo_paint(cr);
    cairo_restore(cr);
}

/* A mass has a dark edge and a number, which tell it from an eye where there is no colour. */
static void draw_contour(cairo_t *cr, const Outline *outline, const Grid *plane, GArray *numbers)
{
    cairo_save(cr);
    cairo_scale(cr, PIXELS_PER_SAMPLE, PIXELS_PER_SAMPLE);
    contour_trace(cr, outline->surface, plane);
    cairo_restore(cr);
    if (!cairo_has_current_point(cr))
        return;
    double left = 0, top = 0, right = 0, bottom = 0;
    cairo_path_extents(cr, &left, &top, &right, &bottom);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    if (outline->number > 0) {
        cairo_set_line_width(cr, 4);
        pen_colour(cr, BLACK);
        cairo_stroke_preserve(cr);
    }
    cairo_set_line_width(cr, catalog_is_subject(outline->structure) ? 2 : 1.5);
    pen_colour(cr, outline_colour(outline));
    cairo_stroke(cr);
    const Number number = {outline, (left + right) / 2, top - 5};
    if (outline->number > 0)
        g_array_append_val(numbers, number);
}

/* The views of a mass outline masses alone, so that what it touches can be seen. */
static bool draw_image(void *context, int index, GError **error)
{
    Views *views = context;
    const Report *report = views->report;
    const Format *format = format_of(index);
    Drawing *drawing = &views->drawings[index];
    drawing->image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, format->width,
                                                format->height[index % PLANE_COUNT]);
    drawing->numbers = g_array_new(FALSE, FALSE, sizeof(Number));
    g_autoptr(cairo_t) cr = cairo_create(drawing->image);
    draw_greys(cr, views, views->planes[index]);
    EACH (Outline, outline, report->findings->outlines)
        if (outline->surface != NULL && !outline->structure->scattered &&
            (format == &EYES || outline->number > 0))
            draw_contour(cr, outline, &views->planes[index]->grid, drawing->numbers);
    return pen_check(cairo_status(cr), error);
}

Views *views_read(const Report *report, GError **error)
{
    const Scan *scan = &report->series->scan;
    const Findings *findings = report->findings;
    const Pose *pose = &findings->pose;
    const Vec3 between = vec3_scale(vec3_add(pose->eye[SIDE_RIGHT], pose->eye[SIDE_LEFT]), 0.5);
    g_autoptr(Views) views = g_new0(Views, 1);
    Grid grids[MOST_VIEWS];
    int count = 0;
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        grids[count++] = view_grid(pose, &EYES, plane, between);
    EACH (Outline, mass, findings->outlines)
        for (int plane = 0; mass->number > 0 && count < MOST_VIEWS && plane < PLANE_COUNT; plane++)
            grids[count++] = view_grid(pose, &ONE_MASS, plane, mass->centre);
    if (!resample_scan(scan, grids, count, views->planes, error))
        return NULL;
    views->report = report;
    views->count = count;
    choose_window(views, scan->modality);
    return parallel_for(count, draw_image, views, error) ? g_steal_pointer(&views) : NULL;
}

void views_free(Views *views)
{
    for (int i = 0; i < views->count; i++) {
        volume_free(views->planes[i]);
        g_clear_pointer(&views->drawings[i].image, cairo_surface_destroy);
        g_clear_pointer(&views->drawings[i].numbers, g_array_unref);
    }
    g_free(views);
}

static void draw_numbers(cairo_t *cr, const GArray *numbers)
{
    for (guint i = 0; i < numbers->len; i++) {
        const Number *number = &g_array_index(numbers, Number, i);
        g_autofree char *text = g_strdup_printf("%d", number->outline->number);
        pen_text(cr, (Style){18, outline_colour(number->outline), ALIGN_CENTRE, true}, number->x,
                 number->y, text);
    }
}

static void draw_labels(cairo_t *cr, const Format *format, Plane plane)
{
    const double left = format->inset, right = format->width - format->inset;
    const double bottom = format->height[plane] - format->inset;
    pen_text(cr, (Style){format->text_size, WHITE, ALIGN_LEFT, true}, left,
             format->inset + format->text_size - 2, plane == PLANE_AXIAL ? "Axial" : "Coronal");
    pen_text(cr, (Style){format->side_size, WHITE, ALIGN_LEFT, true}, left, format->side_baseline,
             "R");
    pen_text(cr, (Style){format->side_size, WHITE, ALIGN_RIGHT, true}, right, format->side_baseline,
             "L");

    const int length = SCALE_BAR_MM * format->per_mm;
    pen_box(cr, BLACK, right - length - 2, bottom - 6, length + 4, 8);
    pen_box(cr, WHITE, right - length, bottom - 4, length, 4);
    g_autofree char *scale = g_strdup_printf("%d mm", SCALE_BAR_MM);
    pen_text(cr, (Style){format->text_size, WHITE, ALIGN_CENTRE, true}, right - length / 2.0,
             bottom - 12, scale);
}

static void draw_view(cairo_t *cr, double x, double y, const Views *views, int index)
{
    const Format *format = format_of(index);
    const Plane plane = index % PLANE_COUNT;
    cairo_save(cr);
    cairo_translate(cr, x, y);
    cairo_rectangle(cr, 0, 0, format->width, format->height[plane]);
    cairo_clip(cr);
    cairo_set_source_surface(cr, views->drawings[index].image, 0, 0);
    cairo_paint(cr);
    draw_numbers(cr, views->drawings[index].numbers);
    draw_labels(cr, format, plane);
    cairo_restore(cr);
}

double views_draw_eyes(cairo_t *cr, const Views *views)
{
    const int coronal_top = EYES.height[PLANE_AXIAL] + VIEW_GAP;
    draw_view(cr, 0, 0, views, PLANE_AXIAL);
    draw_view(cr, 0, coronal_top, views, PLANE_CORONAL);
    return coronal_top + EYES.height[PLANE_CORONAL];
}

double views_draw_mass(cairo_t *cr, double top, const Views *views, const Outline *mass)
{
    const int first = PLANE_COUNT * mass->number;
    if (first >= views->count)
        return top;
    draw_view(cr, 0, top, views, first + PLANE_AXIAL);
    draw_view(cr, MASS_VIEW_WIDTH + VIEW_GAP, top, views, first + PLANE_CORONAL);
    return top + ONE_MASS.height[PLANE_AXIAL];
}

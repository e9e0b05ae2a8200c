#include "views.h"

#include "contour.h"

#include "orbitd/volume/resample.h"
#include "orbitd/volume/statistics.h"

enum {
    AXIAL,
    CORONAL,
    VIEW_COUNT
};

enum {
    PIXELS_PER_MM = 6,
    PIXELS_PER_SAMPLE = 2,
    AXIAL_HEIGHT = 480,
    VIEW_GAP = 8,
    CORONAL_HEIGHT = VIEWS_HEIGHT - AXIAL_HEIGHT - VIEW_GAP,
    SCALE_BAR_MM = 20,
    INSET = 12,
    SIDE_LABEL_Y = 72, /* in front of the face, clear of bone */
};

#define AXIAL_BEHIND_EYES_MM 14.0 /* brings the orbital apex into view */
#define CT_WINDOW_LOW_HU (-135.0)
#define CT_WINDOW_HIGH_HU 215.0
#define MR_WHITE_QUANTILE 0.995

typedef struct {
    double low, high;
} GreyRange;

/* The patient's left runs to the right of the picture, and the plane holds both eyes. */
static Grid view_grid(const Pose *pose, Vec3 down, double shift_mm, int height)
{
    const Vec3 between = vec3_sub(pose->eye[SIDE_LEFT], pose->eye[SIDE_RIGHT]);
    const Vec3 across = vec3_unit(between);
    down = vec3_unit(vec3_step(down, across, -vec3_dot(down, across)));
    const Vec3 centre = vec3_step(vec3_step(pose->eye[SIDE_RIGHT], between, 0.5), down, shift_mm);
    const double mm = (double)PIXELS_PER_SAMPLE / PIXELS_PER_MM;
    const Vec3 steps[] = {vec3_scale(across, mm), vec3_scale(down, mm),
                          vec3_scale(vec3_cross(across, down), mm)};
    const int size[] = {VIEWS_WIDTH / PIXELS_PER_SAMPLE, height / PIXELS_PER_SAMPLE, 1};
    return grid_centred(centre, steps, size);
}

static GreyRange choose_window(Modality modality, const Volume *view)
{
    if (modality == MODALITY_CT)
        return (GreyRange){CT_WINDOW_LOW_HU, CT_WINDOW_HIGH_HU};
    const double white =
        statistics_quantile(view->voxels, grid_count(&view->grid), MR_WHITE_QUANTILE);
    return (GreyRange){0, fmax(white, FLT_MIN)};
}

static void draw_greys(cairo_t *cr, const Volume *view, GreyRange window)
{
    const int width = view->grid.size[0];
    const int height = view->grid.size[1];
    g_autoptr(cairo_surface_t) greys =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(greys);
    for (size_t i = 0; i < grid_count(&view->grid); i++) {
        /* fmax() also turns what the scan does not cover into black. */
        const double share = fmax((view->voxels[i] - window.low) / (window.high - window.low), 0);
        pixels[i] = (uint32_t)lround(255 * fmin(share, 1)) * 0x010101;
    }
    cairo_surface_mark_dirty(greys);
    cairo_set_source_surface(cr, greys, 0, 0);
    cairo_paint(cr);
}

static void draw_anatomy(cairo_t *cr, const Edition *edition, const Volume *view, GreyRange window)
{
    cairo_save(cr);
    cairo_scale(cr, PIXELS_PER_SAMPLE, PIXELS_PER_SAMPLE);
    draw_greys(cr, view, window);
    cairo_set_line_width(cr, 2.0 / PIXELS_PER_SAMPLE);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_ROUND);
    for (guint i = 0; i < edition->segments->len; i++) {
        const Segment *segment = edition_segment(edition, i);
        contour_trace(cr, &edition->report->series->scan, segment->mask, &view->grid);
        pen_colour(cr, segment->rgb);
        cairo_stroke(cr);
    }
    cairo_restore(cr);
}

static void draw_labels(cairo_t *cr, const char *title, int height)
{
    pen_text(cr, (Style){16, WHITE, ALIGN_LEFT, true}, INSET, INSET + 14, title);
    pen_text(cr, (Style){28, WHITE, ALIGN_LEFT, true}, INSET, SIDE_LABEL_Y, "R");
    pen_text(cr, (Style){28, WHITE, ALIGN_RIGHT, true}, VIEWS_WIDTH - INSET, SIDE_LABEL_Y, "L");

    const int length = SCALE_BAR_MM * PIXELS_PER_MM;
    const int left = VIEWS_WIDTH - INSET - length;
    pen_box(cr, BLACK, left - 2, height - INSET - 6, length + 4, 8);
    pen_box(cr, WHITE, left, height - INSET - 4, length, 4);
    g_autofree char *scale = g_strdup_printf("%d mm", SCALE_BAR_MM);
    pen_text(cr, (Style){16, WHITE, ALIGN_CENTRE, true}, left + length / 2.0, height - INSET - 12,
             scale);
}

bool views_draw(cairo_t *cr, const Edition *edition, GError **error)
{
    const Scan *scan = &edition->report->series->scan;
    const Pose *pose = &edition->report->findings->pose;
    const Grid grids[VIEW_COUNT] = {
        [AXIAL] = view_grid(pose, pose->back, AXIAL_BEHIND_EYES_MM, AXIAL_HEIGHT),
        [CORONAL] = view_grid(pose, vec3_scale(pose->up, -1), 0, CORONAL_HEIGHT),
    };
    Volume *views[VIEW_COUNT];
    if (!resample_scan(scan, grids, VIEW_COUNT, views, error))
        return false;
    g_autoptr(Volume) axial = views[AXIAL];
    g_autoptr(Volume) coronal = views[CORONAL];
    const GreyRange window = choose_window(scan->modality, axial);

    cairo_save(cr);
    draw_anatomy(cr, edition, axial, window);
    draw_labels(cr, "Axial", AXIAL_HEIGHT);
    cairo_translate(cr, 0, AXIAL_HEIGHT + VIEW_GAP);
    draw_anatomy(cr, edition, coronal, window);
    draw_labels(cr, "Coronal", CORONAL_HEIGHT);
    cairo_restore(cr);
    return true;
}

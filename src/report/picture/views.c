#include "views.h"

#include "contour.h"

#include "orbitd/base/parallel.h"
#include "orbitd/volume/resample.h"
#include "orbitd/volume/statistics.h"

#define SAMPLE_MM 0.4
#define BEHIND_EYES_MM 14.0 /* the middle of a view, which brings the orbital apex into it */
#define EDGE_MM 10.0
#define MR_BLACK_QUANTILE 0.01
#define MR_WHITE_QUANTILE 0.995

typedef struct {
    double black, white;
} Greys;

static const Greys CT_WINDOWS[] = {
    [WINDOW_SOFT] = {-135, 215},
    [WINDOW_NARROW] = {-40, 110},
    [WINDOW_WIDE] = {-800, 400},
    [WINDOW_BONE] = {-600, 1400},
};

typedef struct {
    GPtrArray *views;
    const Report *report;
    Volume **samples;
    Greys mr_window;
} Rendering;

View *views_add(GPtrArray *views, View view)
{
    view.outlines = g_ptr_array_new();
    view.flags = g_ptr_array_new();
    view.measurements = g_ptr_array_new();
    g_ptr_array_add(views, g_memdup2(&view, sizeof view));
    return views->pdata[views->len - 1];
}

void view_free(void *view)
{
    View *own = view;
    g_ptr_array_unref(own->outlines);
    g_ptr_array_unref(own->flags);
    g_ptr_array_unref(own->measurements);
    cairo_surface_destroy(own->image);
    g_free(own);
}

/* The patient's left runs to the right of the picture, along the line between the eyes. In a
 * sagittal view the face looks to the left. */
static void find_axes(const Pose *pose, Plane plane, Vec3 *across, Vec3 *down)
{
    const Vec3 left = vec3_unit(vec3_sub(pose->eye[SIDE_LEFT], pose->eye[SIDE_RIGHT]));
    const Vec3 back = vec3_unit(vec3_step(pose->back, left, -vec3_dot(pose->back, left)));
    *across = plane == PLANE_SAGITTAL ? back : left;
    *down = plane == PLANE_AXIAL ? back : vec3_cross(back, left);
}

Vec3 views_normal(const Pose *pose, Plane plane)
{
    Vec3 across, down;
    find_axes(pose, plane, &across, &down);
    return vec3_cross(across, down);
}

/* Moves the centre along an axis, no further than brings the point within reach. */
static Vec3 approach(Vec3 centre, Vec3 point, Vec3 axis, double reach)
{
    const double way = vec3_dot(vec3_sub(point, centre), axis);
    return vec3_step(centre, axis, way - CLAMP(way, -reach, reach));
}

static Grid view_grid(const View *view, const Pose *pose)
{
    Vec3 across, down;
    find_axes(pose, view->plane, &across, &down);
    const Vec3 normal = vec3_cross(across, down);
    Vec3 centre = view->one_side ? pose->eye[pose_side(pose, view->through)] : pose_middle(pose);
    centre = approach(vec3_step(centre, pose->back, BEHIND_EYES_MM), view->through, normal, 0);
    const double mm = 1 / view->per_mm;
    centre = approach(centre, view->through, across, view->width * mm / 2 - EDGE_MM);
    centre = approach(centre, view->through, down, view->height * mm / 2 - EDGE_MM);
    const Vec3 steps[] = {vec3_scale(across, mm), vec3_scale(down, mm), vec3_scale(normal, mm)};
    return grid_centred(centre, steps, (const int[]){view->width, view->height, 1});
}

/* Coarser than the pixels, from the same corner, and reaching at least as far. */
static Grid sample_grid(const View *view)
{
    const double pixels = view->per_mm * SAMPLE_MM, first = (pixels - 1) / 2;
    Grid grid = {{(int)ceil(view->width / pixels), (int)ceil(view->height / pixels), 1},
                 .origin = grid_point(&view->grid, first, first, 0)};
    for (int axis = 0; axis < 3; axis++)
        grid.step[axis] = vec3_scale(view->grid.step[axis], pixels);
    return grid;
}

static void draw_greys(cairo_t *cr, const Volume *samples, Greys window)
{
    g_autoptr(cairo_surface_t) greys = cairo_image_surface_create(
        CAIRO_FORMAT_RGB24, samples->grid.size[0], samples->grid.size[1]);
    uint32_t *pixels = (uint32_t *)cairo_image_surface_get_data(greys);
    const double gain = 255 / (window.white - window.black);
    for (size_t i = 0, count = grid_count(&samples->grid); i < count; i++) {
        const double grey = (samples->voxels[i] - window.black) * gain;
        /* What the scan does not cover fails the comparison, and is black. */
        pixels[i] = (uint32_t)(int)(grey > 0 ? MIN(grey, 255) + 0.5 : 0) * 0x010101;
    }
    cairo_surface_mark_dirty(greys);
    cairo_set_source_surface(cr, greys, 0, 0);
    cairo_pattern_set_extend(cairo_get_source(cr), CAIRO_EXTEND_PAD);
    cairo_pattern_set_filter(cairo_get_source(cr), CAIRO_FILTER_BILINEAR);
    cairo_paint(cr);
}

/* A mass has a dark edge, which tells it from an eye where there is no colour. */
static void draw_contour(cairo_t *cr, const Outline *outline, const Grid *plane, double pixel)
{
    contour_trace(cr, outline->surface, plane);
    if (outline->number > 0) {
        cairo_set_line_width(cr, 4 * pixel);
        pen_colour(cr, BLACK);
        cairo_stroke_preserve(cr);
    }
    cairo_set_line_width(cr, (catalog_is_subject(outline->structure) ? 2 : 1.5) * pixel);
    pen_colour(cr, outline_colour(outline));
    cairo_stroke(cr);
}

/* All of a view but its text, since the font serves one thread at a time. */
static bool render(void *context, int index, GError **error)
{
    const Rendering *all = context;
    View *view = all->views->pdata[index];
    const double offset = all->report->checks.hu_offset, pixels = view->per_mm * SAMPLE_MM;
    const Greys ct = CT_WINDOWS[view->window];
    view->image = cairo_image_surface_create(CAIRO_FORMAT_RGB24, view->width, view->height);
    g_autoptr(cairo_t) cr = cairo_create(view->image);
    cairo_scale(cr, pixels, pixels);
    draw_greys(cr, all->samples[index],
               all->report->series->scan.modality == MODALITY_CT
                   ? (Greys){ct.black + offset, ct.white + offset}
                   : all->mr_window);
    cairo_set_antialias(cr, CAIRO_ANTIALIAS_FAST);
    cairo_set_line_cap(cr, CAIRO_LINE_CAP_SQUARE);
    EACH (const Outline, outline, view->outlines)
        if (outline->surface != NULL && !outline->structure->scattered)
            draw_contour(cr, outline, &all->samples[index]->grid, 1 / pixels);
    return pen_check(cairo_status(cr), error);
}

bool views_render(GPtrArray *views, const Report *report, GError **error)
{
    const Scan *scan = &report->series->scan;
    const int count = (int)views->len;
    g_autofree Grid *grids = g_new(Grid, count);
    g_autofree Volume **samples = g_new(Volume *, count);
    for (int i = 0; i < count; i++) {
        View *view = views->pdata[i];
        view->grid = view_grid(view, &report->findings->pose);
        grids[i] = sample_grid(view);
    }
    if (!resample_scan(scan, grids, count, samples, error))
        return false;
    Rendering all = {views, report, .samples = samples};
    if (scan->modality != MODALITY_CT)
        all.mr_window =
            (Greys){statistics_quantile(samples[0]->voxels, grid_count(grids), MR_BLACK_QUANTILE),
                    statistics_quantile(samples[0]->voxels, grid_count(grids), MR_WHITE_QUANTILE)};
    const bool done = parallel_for(count, render, &all, error);
    for (int i = 0; i < count; i++)
        volume_free(samples[i]);
    return done;
}

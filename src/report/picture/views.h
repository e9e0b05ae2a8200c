/* Cuts through the head, in grey and with outlines. */
#pragma once

#include "pen.h"

#include "orbitd/report/report.h"

#define VIEW_DEPTH_MM 72     /* from a protruding eye to the apex */
#define VIEW_SAME_CUT_MM 1.0 /* a point this near to a plane shows in it */

typedef struct {
    Plane plane;
    ViewWindow window;
    Vec3 through;      /* a point of the plane, which is kept in sight */
    bool one_side;     /* it shows that point's orbit, and not both */
    int width, height; /* in pixels */
    double per_mm;
    bool with_lines; /* in any other plane than their own, they would mislead */
    /* What it is about, each a list that the view frees. Flags bring their lines and arrows. */
    GPtrArray *outlines, *flags, *measurements;

    /* From views_render() */
    Grid grid; /* with a voxel for each pixel */
    cairo_surface_t *image;
} View;

/* Adds one to a list that frees it with view_free(). Its own lists start empty. */
View *views_add(GPtrArray *views, View view);
void view_free(void *view);

/* It reads slices of the scan, and fails as they do. On MRI the first view sets the window. */
bool views_render(GPtrArray *views, const Report *report, GError **error);

/* Of a plane of the head: a unit vector at right angles to it. */
Vec3 views_normal(const Pose *pose, Plane plane);

/* With its labels and marks. */
void view_draw(cairo_t *cr, double left, double top, const View *view, const Report *report);

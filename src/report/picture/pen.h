/* Text and colour on a cairo context, in the font that ships with the program. */
#pragma once

#include "orbitd/base/error.h"

#include <cairo.h>
#include <stdint.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_t, cairo_destroy)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(cairo_surface_t, cairo_surface_destroy)

static const uint8_t BLACK[3] = {0, 0, 0};
static const uint8_t WHITE[3] = {255, 255, 255};
static const uint8_t LIGHT_GREY[3] = {200, 200, 200};
static const uint8_t DARK_GREY[3] = {62, 62, 62};
static const uint8_t ALERT_YELLOW[3] = {255, 221, 51};

/* The share of a text's width that lies before its x. */
#define ALIGN_LEFT 0.0
#define ALIGN_CENTRE 0.5
#define ALIGN_RIGHT 1.0

typedef struct {
    double size; /* in pixels */
    const uint8_t *rgb;
    double align;
    const uint8_t *paper; /* of a box behind it, or NULL */
} Style;

static const Style SMALL_PRINT = {15, LIGHT_GREY, ALIGN_LEFT, NULL};

/* Loaded once and kept, so that each picture finds the glyphs that earlier ones rendered. For one
 * thread at a time. Fails with ERROR_CONFIG. */
cairo_font_face_t *pen_font(GError **error);

/* Turns a failure of cairo into ERROR_IO. */
bool pen_check(cairo_status_t status, GError **error);

void pen_colour(cairo_t *cr, const uint8_t rgb[3]);
void pen_box(cairo_t *cr, const uint8_t rgb[3], double x, double y, double width, double height);

/* A copy of a source's text in which "…" stands for each stretch that would come out wrong: what
 * the font lacks, and scripts that run from right to left. The caller frees it. */
char *pen_legible(cairo_t *cr, const char *text);

/* One line of valid UTF-8, whose baseline is at y. Returns the x at which it ends. */
double pen_text(cairo_t *cr, Style style, double x, double y, const char *text);

/* How high pen_paragraph() would make it. */
double pen_height(cairo_t *cr, Style style, double width, const char *text);

/* Wraps the text into lines that start at x, below `top`. Returns the y under the last line. */
double pen_paragraph(cairo_t *cr, Style style, double x, double top, double width,
                     const char *text);

/* A rule unless `top` is 0, a heading, and a paragraph for each of `lines`, which it takes; nothing
 * if there are none. Returns the y under it. */
double pen_section(cairo_t *cr, double top, double width, const char *heading, Style style,
                   GStrv lines);

#include "pen.h"

#include "orbitd/base/paths.h"
#include "orbitd/base/text.h"

#include <cairo-ft.h>
#include <math.h>

#define LINE_HEIGHT 1.32

enum {
    PAPER_MARGIN = 3,
    PARAGRAPH_GAP = 5,
    SECTION_GAP = 14,
};

static const Style HEADING = {16, WHITE, ALIGN_LEFT, NULL};

cairo_font_face_t *pen_font(GError **error)
{
    static FT_Library library;
    static cairo_font_face_t *font;
    if (font != NULL)
        return font;
    g_autofree char *path = paths_data("DejaVuSans.ttf");
    FT_Face face = NULL;
    if ((library != NULL || FT_Init_FreeType(&library) == 0) &&
        FT_New_Face(library, path, 0, &face) == 0)
        font = cairo_ft_font_face_create_for_ft_face(face, FT_LOAD_NO_HINTING);
    else
        error_set(error, ERROR_CONFIG, "the font %s is missing or damaged", path);
    return font;
}

bool pen_check(cairo_status_t status, GError **error)
{
    return status == CAIRO_STATUS_SUCCESS ||
           error_set(error, ERROR_IO, "cannot draw the summary picture: %s",
                     cairo_status_to_string(status));
}

void pen_colour(cairo_t *cr, const uint8_t rgb[3])
{
    cairo_set_source_rgb(cr, rgb[0] / 255.0, rgb[1] / 255.0, rgb[2] / 255.0);
}

void pen_box(cairo_t *cr, const uint8_t rgb[3], double x, double y, double width, double height)
{
    pen_colour(cr, rgb);
    cairo_rectangle(cr, x, y, width, height);
    cairo_fill(cr);
}

static bool is_legible(FT_Face face, gunichar character)
{
    const GUnicodeScript script = g_unichar_get_script(character);
    return script != G_UNICODE_SCRIPT_ARABIC && script != G_UNICODE_SCRIPT_HEBREW &&
           FT_Get_Char_Index(face, character) != 0;
}

char *pen_legible(cairo_t *cr, const char *text)
{
    g_autofree char *printable = text_printable(text);
    cairo_scaled_font_t *font = cairo_get_scaled_font(cr);
    FT_Face face = cairo_ft_scaled_font_lock_face(font);
    GString *legible = g_string_new(NULL);
    for (const char *at = printable; *at != '\0'; at = g_utf8_next_char(at)) {
        if (is_legible(face, g_utf8_get_char(at)))
            g_string_append_unichar(legible, g_utf8_get_char(at));
        else if (g_str_has_suffix(legible->str, "… "))
            g_string_truncate(legible, legible->len - 1);
        else if (!g_str_has_suffix(legible->str, "…"))
            g_string_append(legible, "…");
    }
    cairo_ft_scaled_font_unlock_face(font);
    return g_string_free_and_steal(legible);
}

static double text_width(cairo_t *cr, Style style, const char *text)
{
    cairo_text_extents_t extents;
    cairo_set_font_size(cr, style.size);
    cairo_text_extents(cr, text, &extents);
    return extents.x_advance;
}

double pen_text(cairo_t *cr, Style style, double x, double y, const char *text)
{
    const double width = text_width(cr, style, text);
    x = round(x - style.align * width);
    if (style.paper != NULL)
        pen_box(cr, style.paper, x - PAPER_MARGIN, round(y - style.size * 0.9),
                ceil(width) + 2 * PAPER_MARGIN, round(style.size * 1.15));
    pen_colour(cr, style.rgb);
    cairo_move_to(cr, x, y);
    cairo_show_text(cr, text);
    cairo_new_path(cr);
    return x + width;
}

static double part_width(cairo_t *cr, Style style, const char *text, const char *end)
{
    g_autofree char *part = g_strndup(text, end - text);
    return text_width(cr, style, part);
}

/* A number keeps the next word, which is most often its unit. */
static const char *after_word(const char *text)
{
    const char *end = strchrnul(g_utf8_next_char(text), ' ');
    return *end != '\0' && g_ascii_isdigit(end[-1]) ? strchrnul(end + 1, ' ') : end;
}

static const char *after_character(const char *text)
{
    return g_utf8_next_char(text);
}

/* The end of as many pieces as fit. With no kerning, their widths add up. */
static const char *fit(cairo_t *cr, Style style, double width, const char *text,
                       const char *(*after)(const char *text))
{
    while (*text != '\0' && (width -= part_width(cr, style, text, after(text))) >= 0)
        text = after(text);
    return text;
}

/* Takes as many whole words as fit, or as much of one long word, from the start of *text. */
static char *take_line(cairo_t *cr, Style style, double width, const char **text)
{
    const char *start = *text, *end = fit(cr, style, width, start, after_word);
    if (end == start)
        end = MAX(fit(cr, style, width, start, after_character), after_character(start));
    *text = end + strspn(end, " ");
    return g_strndup(start, end - start);
}

double pen_height(cairo_t *cr, Style style, double width, const char *text)
{
    double height = 0;
    for (; *text != '\0'; height += floor(style.size * LINE_HEIGHT))
        g_free(take_line(cr, style, width, &text));
    return height;
}

double pen_paragraph(cairo_t *cr, Style style, double x, double top, double width, const char *text)
{
    for (; *text != '\0'; top += floor(style.size * LINE_HEIGHT)) {
        g_autofree char *line = take_line(cr, style, width, &text);
        pen_text(cr, style, x, top + style.size, line);
    }
    return top;
}

double pen_section(cairo_t *cr, double top, double width, const char *heading, Style style,
                   GStrv lines)
{
    if (lines[0] != NULL && top > 0) {
        pen_box(cr, DARK_GREY, 0, top + SECTION_GAP, width, 1);
        top += SECTION_GAP + 8;
    }
    if (lines[0] != NULL)
        top = pen_paragraph(cr, HEADING, 0, top, width, heading);
    for (GStrv line = lines; *line != NULL; line++)
        top = pen_paragraph(cr, style, 0, top + PARAGRAPH_GAP, width, *line);
    g_strfreev(lines);
    return top;
}

#include "cards.h"

#include "panel.h"
#include "text/flags.h"
#include "text/wording.h"

/* A flag with no arrow is about a whole structure, which a cut this near shows as well. */
#define NEARLY_SAME_CUT_MM 6.0

enum {
    CARD_GAP = 12,
    VIEW_GAP = 6,
    TEXT_GAP = 4,
    MOST_WITH_VIEWS = 12, /* keeps the picture to a size that viewers open */
};

/* Flags that one view shows, or one mass. */
typedef struct {
    GPtrArray *flags;
    const Outline *mass;
    Plane plane;
    ViewWindow window;
    Vec3 through;
    View *view, *second; /* either may be NULL */
} Card;

/* The more cards there are, the smaller is each. */
typedef struct {
    int columns;
    int view_width;
    double per_mm, text_size;
    double numbers_size; /* 0 leaves the numbers to the table */
} Format;

static Format format_for(guint cards)
{
    static const Format FORMATS[] = {{2, 500, 4, 30, 22}, {2, 500, 4, 22, 16}, {3, 500, 4, 22, 16}};
    return cards <= G_N_ELEMENTS(FORMATS) ? FORMATS[cards - 1] : (Format){4, 372, 3, 19, 0};
}

static int card_width(Format format)
{
    return (PAGE_WIDTH + CARD_GAP) / format.columns - CARD_GAP;
}

static Vec3 point_of(const Findings *findings, const Flag *flag)
{
    const Outline *outline = findings_outline(findings, flag->structure, flag->side);
    return !isnan(flag->point.x)      ? flag->point
           : outline->surface != NULL ? outline->centre
                                      : findings->pose.eye[flag->side];
}

static bool is_shown_by(const Card *card, const Flag *flag, const Findings *findings)
{
    const double away = vec3_dot(vec3_sub(point_of(findings, flag), card->through),
                                 views_normal(&findings->pose, card->plane));
    return card->plane == flag->plane && card->window == flag->row->window &&
           fabs(away) <= (flag->pointed ? VIEW_SAME_CUT_MM : NEARLY_SAME_CUT_MM);
}

static void add_flag(GArray *cards, const Flag *flag, const Findings *findings)
{
    guint i = 0;
    while (i < cards->len && !is_shown_by(&g_array_index(cards, Card, i), flag, findings))
        i++;
    if (i == cards->len) {
        const Card card = {g_ptr_array_new(), NULL, flag->plane, flag->row->window,
                           .through = point_of(findings, flag)};
        g_array_append_val(cards, card);
    }
    g_ptr_array_add(g_array_index(cards, Card, i).flags, (void *)flag);
}

static void add_once(GPtrArray *list, void *item)
{
    if (item != NULL && !g_ptr_array_find(list, item, NULL))
        g_ptr_array_add(list, item);
}

/* Only what the card is about is outlined, and not even that beside an arrow or a flag's own lines:
 * an outline would hide a thin wall, a splinter or a tented sclera. */
static View *add_view(GPtrArray *views, View wanted, const Card *card, const Findings *findings)
{
    View *view = views_add(views, wanted);
    view->with_lines = wanted.plane == card->plane;
    g_ptr_array_extend(view->flags, card->flags, NULL, NULL);
    if (card->mass != NULL) {
        g_ptr_array_add(view->outlines, (void *)card->mass);
        return view;
    }
    bool marked = false;
    EACH (const Flag, flag, card->flags)
        marked |= flag->pointed || vec3_length(flag->lines[0].to) > 0;
    EACH (const Flag, flag, card->flags) {
        Measurement *behind = findings_behind(findings, flag);
        const Structure *shown =
            behind != NULL ? catalog_structure(behind->measure->structure) : flag->structure;
        add_once(view->measurements, behind);
        for (Side side = 0; !marked && side < SIDE_COUNT; side++)
            add_once(view->outlines, findings_outline(findings, shown, side));
    }
    return view;
}

/* Across a coronal view, what lies above or below the eye is best followed in a sagittal one. */
static Plane second_plane(const Card *card, const Pose *pose)
{
    const Vec3 way = vec3_sub(card->through, pose->eye[pose_side(pose, card->through)]);
    const bool upright = fabs(vec3_dot(way, pose->up)) > fabs(vec3_dot(way, pose->left));
    return card->plane == PLANE_AXIAL                ? PLANE_CORONAL
           : card->plane == PLANE_CORONAL && upright ? PLANE_SAGITTAL
                                                     : PLANE_AXIAL;
}

static void add_views(Card *card, Format format, const Findings *findings, GPtrArray *views)
{
    View view = {card->plane,
                 card->window,
                 card->through,
                 card->plane == PLANE_SAGITTAL,
                 format.view_width,
                 (int)(VIEW_DEPTH_MM * format.per_mm),
                 .per_mm = format.per_mm};
    card->view = add_view(views, view, card, findings);
    view.plane = second_plane(card, &findings->pose);
    view.one_side = true;
    view.width = card_width(format) - format.view_width - VIEW_GAP;
    if (view.width > 0)
        card->second = add_view(views, view, card, findings);
}

static void card_clear(void *card)
{
    g_ptr_array_unref(((Card *)card)->flags);
}

GArray *cards_plan(const Findings *findings, GPtrArray *views)
{
    GArray *cards = g_array_new(FALSE, FALSE, sizeof(Card));
    g_array_set_clear_func(cards, card_clear);
    g_autoptr(GPtrArray) flags = flags_by_urgency(findings);
    EACH (const Flag, flag, flags)
        if (flag->structure->paired)
            add_flag(cards, flag, findings);
    EACH (const Outline, mass, findings->outlines) {
        if (mass->number == 0)
            continue;
        const Card card = {g_ptr_array_new(), mass, .through = mass->centre};
        EACH (Flag, flag, flags)
            if (flag->structure == mass->structure && flag->side == mass->side &&
                card.flags->len == 0)
                g_ptr_array_add(card.flags, flag);
        g_array_append_val(cards, card);
    }
    for (guint i = 0; i < MIN(cards->len, MOST_WITH_VIEWS); i++)
        add_views(&g_array_index(cards, Card, i), format_for(cards->len), findings, views);
    return cards;
}

/* The sentences, and then the numbers behind them. */
static double draw_words(cairo_t *cr, double top, const Card *card, Format format,
                         const Findings *findings)
{
    const int width = card_width(format) - CARD_GAP;
    if (card->mass != NULL)
        return mass_panel_draw(cr, top, width, format.text_size, findings, card->mass);
    const Style sentence = {format.text_size, WHITE, ALIGN_LEFT, NULL};
    const Style numbers = {format.numbers_size, LIGHT_GREY, ALIGN_LEFT, NULL};
    g_autoptr(GPtrArray) behind = g_ptr_array_new();
    EACH (const Flag, flag, card->flags) {
        top = pen_paragraph(cr, sentence, 0, top, width, flag->text) + TEXT_GAP;
        add_once(behind, findings_behind(findings, flag));
    }
    EACH (const Measurement, found, behind) {
        g_autofree char *line = wording_measurement(found);
        if (line != NULL && numbers.size > 0)
            top = pen_paragraph(cr, numbers, 0, top, width, line);
    }
    return top;
}

static double draw_views(cairo_t *cr, const Card *card, const Report *report)
{
    if (card->view == NULL)
        return 0;
    view_draw(cr, 0, 0, card->view, report);
    if (card->second != NULL)
        view_draw(cr, card->view->width + VIEW_GAP, 0, card->second, report);
    return card->view->height;
}

/* The words of a lone card stand beside its views, and otherwise under them. */
double cards_draw(cairo_t *cr, const GArray *cards, const Report *report)
{
    const Format format = format_for(cards->len);
    const int pitch = card_width(format) + CARD_GAP;
    double top = 0, bottom = -CARD_GAP;
    for (guint i = 0; i < cards->len; i++) {
        const Card *card = &g_array_index(cards, Card, i);
        const int column = (int)i % format.columns;
        top = column == 0 ? bottom + CARD_GAP : top;
        cairo_save(cr);
        cairo_translate(cr, column * pitch, top);
        const double under = draw_views(cr, card, report);
        cairo_translate(cr, cards->len == 1 ? pitch + CARD_GAP : 0, 0);
        const double words =
            draw_words(cr, cards->len == 1 ? 0 : under + TEXT_GAP, card, format, report->findings);
        bottom = fmax(bottom, top + ceil(fmax(under, words)));
        cairo_restore(cr);
    }
    return bottom;
}

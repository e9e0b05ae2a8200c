#include "swelling.h"

#include "measure/bellies.h"
#include "measure/limit.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "sides.h"

#define OR_IN_MASS "(or it lies in the mass)"
#define LEAST_SHARE_IN_MASS 0.3 /* of a part's usual place */
#define MASS_MARGIN_MM 1.0

/* A part is enlarged if it reaches the first limit, or exceeds its fellow by the second and reaches
 * the third: the fellow may have wasted, or be drawn too small. */
typedef struct {
    double from, differs_by, differs_from;
} Limit;

typedef struct {
    const char *structure;
    Limit outline, ball; /* in mm */
} Muscle;

/* The flag counts as looked for if the first three are measured, as they are on slices to 3 mm.
 * The last is too slender for a ball. */
enum {
    RECTI = 3,
    WITH_BALL = 4,
    MUSCLE_COUNT = 5
};

static const Muscle MUSCLES[MUSCLE_COUNT] = {
    {"medial_rectus", {6.5, 1.4, 5.5}, {7.5, 2.5, 6.5}},
    {"inferior_rectus", {6.6, 1.4, 5.3}, {8.5, 2.5, 7}},
    {"lateral_rectus", {6.1, 1.4, 4.9}, {7.5, 2.5, 6.5}},
    {"superior_group", {6.3, 1.4, 5.2}, {9, 2.5, 7}},
    {"superior_oblique", .outline = {5.0, 1.4, 3.6}},
};
static const Limit GLAND_ML = {1.0, 0.25, 0.67};

static bool is_past(const Limit *limit, const char *name, const char *unit, double size,
                    double over_fellow)
{
    g_autofree char *own = g_strdup_printf("%s, %s", name, unit);
    g_autofree char *over = g_strdup_printf("%s over its fellow, %s", name, unit);
    return limit_reached(own, size, limit->from) ||
           (limit_reached(over, over_fellow, limit->differs_by) && size >= limit->differs_from);
}

static bool is_enlarged(const Measurement *size, const Outline *part, const Limit *limit)
{
    return is_past(limit, part->structure->noun, size->measure->unit->name, size->value[part->side],
                   excess(size, part->side));
}

static const Outline *outline_of(const Findings *findings, int muscle, Side side)
{
    return findings_outline(findings, catalog_structure(MUSCLES[muscle].structure), side);
}

static bool takes_place(const Findings *findings, const Outline *mass, const Outline *part,
                        const Drawing *orbits)
{
    g_autoptr(GArray) place = bellies_usual_place(findings, part, orbits);
    int covered = 0;
    for (guint i = 0; i < place->len; i++) {
        const Vec3 point = g_array_index(place, Vec3, i);
        const Vec3 inward = vec3_unit(vec3_sub(mass->centre, point));
        covered += region_contains(mass->surface, vec3_step(point, inward, MASS_MARGIN_MM));
    }
    return covered > LEAST_SHARE_IN_MASS * place->len;
}

/* A mass that takes the place of several muscles is none of them. A large gland may reach one. */
static bool takes_place_alone(const Findings *findings, const Outline *mass, const Outline *part,
                              const Drawing *orbits)
{
    if (!takes_place(findings, mass, part, orbits))
        return false;
    const bool is_gland = part->structure == catalog_structure("lacrimal_gland");
    for (int i = 0; !is_gland && i < WITH_BALL; i++) {
        const Outline *muscle = outline_of(findings, i, part->side);
        if (muscle != part && takes_place(findings, mass, muscle, orbits))
            return false;
    }
    return true;
}

/* A part that is much enlarged is found as a mass, and then has no size. The mass lies around its
 * middle, unless it is on the orbit's axis and has pressed the parts aside; or it takes up the
 * place that the part's fellow shows. */
static bool is_lost_in_mass(const Findings *findings, const Outline *part, const Drawing *orbits)
{
    EACH (const Outline, mass, findings->outlines) {
        if (mass->structure != catalog_subject(OF_MASSES) || mass->side != part->side)
            continue;
        if (mass->description->quadrant != QUADRANT_CENTRAL && vec3_length(part->centre) > 0 &&
            region_contains(mass->surface, part->centre))
            return true;
        if (orbits != NULL && isnan(findings_value(findings, part, "volume")) &&
            takes_place_alone(findings, mass, part, orbits))
            return true;
    }
    return false;
}

typedef struct {
    const Findings *findings;
    const Drawing *orbits;
    Belly of[SIDE_COUNT][WITH_BALL];
} Bellies;

static bool measure_bellies(void *context, int side, G_GNUC_UNUSED GError **error)
{
    Bellies *bellies = context;
    for (int i = 0; i < WITH_BALL; i++)
        bellies->of[side][i] = bellies_measure(
            bellies->findings, outline_of(bellies->findings, i, side), bellies->orbits);
    return true;
}

/* A ball that reaches into a neighbour's thicker belly is that muscle's. */
static bool is_swollen(const Bellies *bellies, int muscle, Side side)
{
    const Belly *own = &bellies->of[side][muscle];
    for (const Belly *other = bellies->of[side]; other < bellies->of[side] + WITH_BALL; other++)
        if (other->mm > own->mm && vec3_length(vec3_sub(other->centre, own->centre)) < other->mm)
            return false;
    g_autofree char *name =
        g_strdup_printf("%s by the image", catalog_structure(MUSCLES[muscle].structure)->noun);
    return is_past(&MUSCLES[muscle].ball, name, "mm", own->mm,
                   own->mm - bellies->of[SIDE_LEFT - side][muscle].mm);
}

/* Their outlines are too thin, so the thickness of those is withheld. */
static void find_swollen(Findings *findings, const Drawing *orbits,
                         bool swollen[SIDE_COUNT][MUSCLE_COUNT])
{
    Bellies bellies = {findings, .orbits = orbits};
    parallel_for(SIDE_COUNT, measure_bellies, &bellies, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (int i = 0; i < WITH_BALL; i++) {
            Measurement *thickness = measurement_of(findings, MUSCLES[i].structure, "thickness");
            if (thickness->value[side] >= MUSCLES[i].outline.from || !is_swollen(&bellies, i, side))
                continue;
            swollen[side][i] = true;
            thickness->value[side] = NAN;
            g_set_str(&thickness->reason, "The muscle is thicker than its outline.");
        }
}

/* The view goes through the muscle that is furthest past its limit. */
static void judge_muscles(Findings *findings, const Drawing *orbits,
                          const bool swollen[MUSCLE_COUNT], Side side)
{
    g_autoptr(GString) named = g_string_new(NULL);
    const Structure *worst = NULL;
    double most = -INFINITY;
    int measured = 0;
    for (int i = 0; i < MUSCLE_COUNT; i++) {
        const Measurement *size = measurement_of(findings, MUSCLES[i].structure, "thickness");
        const Outline *muscle = outline_of(findings, i, side);
        measured += i < RECTI && !isnan(size->value[side]);
        const bool lost = is_lost_in_mass(findings, muscle, orbits);
        const bool thick = is_enlarged(size, muscle, &MUSCLES[i].outline);
        if (!lost && !thick && !swollen[i])
            continue;
        g_string_append_printf(named, "%s%s", named->len > 0 ? ", " : "", muscle->structure->noun);
        if (thick)
            g_string_append_printf(named, " %.1f mm", size->value[side]);
        else if (lost)
            g_string_append(named, " " OR_IN_MASS);
        const double past = thick ? size->value[side] - MUSCLES[i].outline.from : INFINITY;
        if (past > most)
            most = past, worst = muscle->structure;
    }
    if (worst != NULL)
        findings_raise(findings, "muscle_enlarged", side, named->str, NULL)->structure = worst;
    else if (measured > 0)
        findings_sought(findings, "muscle_enlarged", side,
                        measured == RECTI ? NULL : "not all measured");
}

static void judge_gland(Findings *findings, const Drawing *orbits, Side side)
{
    const Outline *gland = findings_outline(findings, catalog_structure("lacrimal_gland"), side);
    const Measurement *size = findings_measurement(findings, gland, "volume");
    if (is_lost_in_mass(findings, gland, orbits))
        findings_raise(findings, "gland_enlarged", side, " " OR_IN_MASS, NULL);
    else if (is_enlarged(size, gland, &GLAND_ML))
        findings_raise(findings, "gland_enlarged", side, "", NULL);
    else if (!isnan(size->value[side]))
        findings_sought(findings, "gland_enlarged", side, NULL);
}

void judge_swelling(Findings *findings, const Drawing *orbits)
{
    bool swollen[SIDE_COUNT][MUSCLE_COUNT] = {0};
    if (orbits != NULL)
        find_swollen(findings, orbits, swollen);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        judge_muscles(findings, orbits, swollen[side], side);
        judge_gland(findings, orbits, side);
    }
}

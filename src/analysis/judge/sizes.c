#include "sizes.h"

#include "measure/bellies.h"
#include "measure/chamber.h"
#include "measure/limit.h"
#include "measure/tenting.h"
#include "orbitd/volume/region.h"

/* The second is for slices over this thickness, CT or MRI. */
#define THIN_MM SCAN_THIN_MR_MM
static const double PROTRUSION_DIFFERS_MM[] = {3.0, 3.5};
static const double PROTRUSION_SEVERE_MM[] = {25.0, 26.0};

/* The eye that lies further back is the one named if it has shrunk, or if its orbit is larger, as
 * after a fracture or an operation. */
#define LARGER_ORBIT_ML 1.5
#define HIGHEST_USUAL_MM 21.0 /* an eye that stands further out has moved itself */
#define LONGER_EYE_MM 1.5

/* A myopic eye is pointed too, but its centre has not been pushed forward. */
#define TENTED_DEG 126.0
#define SHARPER_THAN_FELLOW_DEG 6.0
#define PUSHED_FURTHER_MM 4.0
#define PUSHED_PAST_RIMS_MM 12.0

#define CHAMBERS_DIFFER_MM 1.0
#define USUAL_CHAMBER_MM 3.0

#define OR_IN_MASS "(or it lies in the mass)"

/* A part is enlarged if it reaches the first limit, or exceeds its fellow by the second and reaches
 * the third: the fellow may have wasted, or be drawn too small. */
typedef struct {
    const char *structure;
    double from, differs_by, differs_from;
} SizeLimit;

/* The first three lie in fat, so the image shows their edges. The flag counts as looked for if they
 * are measured, as they are on slices to 3 mm. */
enum {
    RECTI = 3
};

static const SizeLimit MUSCLES_MM[] = {
    {"medial_rectus", 6.5, 1.4, 5.5},    {"inferior_rectus", 6.6, 1.4, 5.3},
    {"lateral_rectus", 6.1, 1.4, 4.9},   {"superior_group", 6.3, 1.4, 5.2},
    {"superior_oblique", 5.0, 1.4, 3.6},
};
static const SizeLimit GLAND_ML = {"lacrimal_gland", 1.0, 0.25, 0.67};
#define SWOLLEN_BELLY_MM 7.0

static const Measurement *measurement_of(const Findings *findings, const char *structure,
                                         const char *measure)
{
    return findings_measurement(
        findings, findings_outline(findings, catalog_structure(structure), SIDE_RIGHT), measure);
}

/* Over the other side. */
static double excess(const Measurement *measurement, Side side)
{
    return measurement_difference(measurement) * (side == SIDE_LEFT ? 1 : -1);
}

static Side greater_side(const Measurement *measurement)
{
    return measurement_difference(measurement) > 0 ? SIDE_LEFT : SIDE_RIGHT;
}

/* Records whether the flag can be looked for, which takes a value. */
static bool seek(Findings *findings, const char *flag, Side side, double value)
{
    findings_sought(findings, flag, side, isnan(value) ? UNSOUGHT_UNMEASURED : NULL);
    return !isnan(value);
}

static bool sides_differ(Findings *findings, const char *flag, const Measurement *measurement,
                         const char *name, double limit)
{
    const double difference = fabs(measurement_difference(measurement));
    seek(findings, flag, SIDE_RIGHT, difference);
    return seek(findings, flag, SIDE_LEFT, difference) && limit_reached(name, difference, limit);
}

/* It is measured on the globe, but tells of the orbit, and leaves `globes.flagged` alone. */
static Flag *of_orbit(Flag *flag, const Findings *findings)
{
    flag->point = findings_outline(findings, flag->structure, flag->side)->centre;
    flag->structure = catalog_subject(OF_ORBITS);
    return flag;
}

static void judge_protrusions(Findings *findings, bool thick)
{
    const Measurement *protrusion = measurement_of(findings, "globe", "protrusion");
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autofree char *mm = g_strdup_printf("%.1f", protrusion->value[side]);
        if (seek(findings, "protrusion_severe", side, protrusion->value[side]) &&
            limit_reached("protrusion, mm", protrusion->value[side], PROTRUSION_SEVERE_MM[thick]))
            of_orbit(findings_raise(findings, "protrusion_severe", side, mm, NULL), findings);
    }
    if (!sides_differ(findings, "protrusion_differs", protrusion, "difference of protrusion, mm",
                      PROTRUSION_DIFFERS_MM[thick]))
        return;
    const Side ahead = greater_side(protrusion), behind = SIDE_LEFT - ahead;
    const double longer = excess(measurement_of(findings, "globe", "diameter"), ahead);
    const bool is_longer = longer >= fmax(LONGER_EYE_MM, excess(protrusion, ahead) / 2);
    const bool sunken =
        (excess(measurement_of(findings, "orbit", "volume"), behind) >= LARGER_ORBIT_ML &&
         protrusion->value[ahead] < HIGHEST_USUAL_MM) ||
        (is_longer && findings_has(findings, "volumes_differ", behind));
    g_autofree char *mm = g_strdup_printf("%.1f", excess(protrusion, ahead));
    g_autofree char *why =
        !is_longer ? g_strdup("")
                   : g_strdup_printf(", and is %.1f mm %s", longer, sunken ? "shorter" : "longer");
    of_orbit(findings_raise(findings, "protrusion_differs", sunken ? behind : ahead, mm,
                            sunken ? "less" : "more", why, NULL),
             findings);
}

static double centre_past_rims(const Findings *findings, Side side)
{
    return measurement_of(findings, "globe", "protrusion")->value[side] -
           measurement_of(findings, "globe", "diameter")->value[side] / 2;
}

static Tent tent_of(const Findings *findings, const Drawing *globes, Side side)
{
    if (isnan(centre_past_rims(findings, side)))
        return (Tent){.degrees = NAN};
    return tenting_measure(&globes[side], measurement_of(findings, "globe", "density")->value[side],
                           &findings->pose);
}

static void judge_tenting(Findings *findings, const Drawing *globes, Side side)
{
    const double ahead = centre_past_rims(findings, side);
    if (!seek(findings, "globe_tented", side, ahead))
        return;
    const bool pushed = ahead >= PUSHED_PAST_RIMS_MM ||
                        ahead - centre_past_rims(findings, SIDE_LEFT - side) >= PUSHED_FURTHER_MM;
    if (!pushed && !limits_are_logged())
        return;
    const Tent tent = tent_of(findings, globes, side);
    const bool pointed =
        limit_reached("back of the globe, degrees under 180", 180 - tent.degrees,
                      180 - TENTED_DEG) ||
        limit_reached("back of the globe, degrees under its fellow",
                      tent_of(findings, globes, SIDE_LEFT - side).degrees - tent.degrees,
                      SHARPER_THAN_FELLOW_DEG);
    if (!pointed || !pushed)
        return;
    Flag *flag = of_orbit(findings_raise(findings, "globe_tented", side, NULL), findings);
    flag->point = tent.tip;
    for (int arm = 0; arm < 2; arm++)
        flag->lines[arm] = (Line){tent.tip, tent.feet[arm]};
}

/* A rupture in front makes the chamber shallow, and one behind makes it deep. Only a natural lens
 * in its place has a depth. */
static void judge_chambers(Findings *findings, Modality modality, double slices_mm)
{
    const Measurement *depth = measurement_of(findings, "globe", "chamber_depth");
    if (modality != MODALITY_CT)
        return;
    if (sides_differ(findings, "chamber_depths_differ", depth, "difference of chambers, mm",
                     CHAMBERS_DIFFER_MM)) {
        const Side deeper = greater_side(depth);
        const bool too_deep =
            depth->value[SIDE_RIGHT] + depth->value[SIDE_LEFT] > 2 * USUAL_CHAMBER_MM;
        const Side side = too_deep ? deeper : SIDE_LEFT - deeper;
        g_autofree char *mm = g_strdup_printf("%.1f", excess(depth, deeper));
        findings_raise(findings, "chamber_depths_differ", side, mm,
                       too_deep ? "deeper" : "shallower", NULL)
            ->point = findings_outline(findings, catalog_structure("lens"), side)->centre;
    }
    bool lens_lacking = false;
    for (Side side = 0; side < SIDE_COUNT; side++)
        lens_lacking |=
            findings->lens_unseen[side] || findings_has(findings, "lens_displaced", side);
    const bool thick = slices_mm > CHAMBER_THICKEST_MM;
    for (Side side = 0; (thick || lens_lacking) && side < SIDE_COUNT; side++)
        findings_sought(findings, "chamber_depths_differ", side,
                        thick ? UNSOUGHT_THICK : "only with two natural lenses");
}

static bool is_enlarged(const Measurement *size, const SizeLimit *limit, Side side)
{
    const char *noun = catalog_structure(limit->structure)->noun, *unit = size->measure->unit->name;
    g_autofree char *own = g_strdup_printf("%s, %s", noun, unit);
    g_autofree char *over = g_strdup_printf("%s over its fellow, %s", noun, unit);
    return limit_reached(own, size->value[side], limit->from) ||
           (limit_reached(over, excess(size, side), limit->differs_by) &&
            size->value[side] >= limit->differs_from);
}

/* One on the orbit's axis has pressed the parts aside, and is none of them. */
static bool lies_in_mass(const Findings *findings, Side side, Vec3 point)
{
    EACH (Outline, mass, findings->outlines)
        if (mass->structure == catalog_subject(OF_MASSES) && mass->side == side &&
            mass->description->quadrant != QUADRANT_CENTRAL &&
            region_contains(mass->surface, point))
            return true;
    return false;
}

/* A part that is much enlarged is found as a mass around its own middle, and has no size. If little
 * or none of it is then outlined, its fellow shows where that middle is. */
static bool is_lost_in_mass(const Findings *findings, const char *structure, Side side)
{
    const Outline *part = findings_outline(findings, catalog_structure(structure), side);
    const Outline *fellow = findings_outline(findings, part->structure, SIDE_LEFT - side);
    const Pose *pose = &findings->pose;
    const Vec3 usual = vec3_mirrored(fellow->centre, pose_middle(pose), pose->left);
    return (vec3_length(part->centre) > 0 && lies_in_mass(findings, side, part->centre)) ||
           (part->surface == NULL && fellow->surface != NULL &&
            lies_in_mass(findings, side, usual));
}

/* Then its outline is too thin, and the thickness of that is withheld. */
static bool is_swollen(Findings *findings, const SizeLimit *limit, const Drawing *orbit,
                       Modality modality, Side side)
{
    const Outline *muscle = findings_outline(findings, catalog_structure(limit->structure), side);
    /* On MRI the sinus below darkens the fat around the inferior rectus. */
    if ((modality == MODALITY_MR && muscle->structure == catalog_structure("inferior_rectus")) ||
        findings_value(findings, muscle, "thickness") >= limit->from ||
        !limit_reached("a rectus by the image, mm", bellies_thickness(findings, muscle, orbit),
                       SWOLLEN_BELLY_MM))
        return false;
    Measurement *thickness = findings_measurement(findings, muscle, "thickness");
    thickness->value[side] = NAN;
    g_set_str(&thickness->reason, "The muscle is thicker than its outline.");
    return true;
}

/* The view goes through the muscle that is furthest past its limit. */
static void judge_muscles(Findings *findings, const bool swollen[RECTI], Side side)
{
    g_autoptr(GString) named = g_string_new(NULL);
    const Structure *worst = NULL;
    double most = -INFINITY;
    int measured = 0;
    for (const SizeLimit *limit = MUSCLES_MM; limit < MUSCLES_MM + G_N_ELEMENTS(MUSCLES_MM);
         limit++) {
        const Measurement *size = measurement_of(findings, limit->structure, "thickness");
        const Structure *muscle = catalog_structure(limit->structure);
        const bool is_rectus = limit < MUSCLES_MM + RECTI;
        measured += is_rectus && !isnan(size->value[side]);
        const bool lost = is_lost_in_mass(findings, limit->structure, side);
        const bool thick = is_enlarged(size, limit, side);
        if (!lost && !thick && !(is_rectus && swollen[limit - MUSCLES_MM]))
            continue;
        g_string_append_printf(named, "%s%s", named->len > 0 ? ", " : "", muscle->noun);
        if (thick)
            g_string_append_printf(named, " %.1f mm", size->value[side]);
        else if (lost)
            g_string_append(named, " " OR_IN_MASS);
        const double past = thick ? size->value[side] - limit->from : INFINITY;
        if (past > most)
            most = past, worst = muscle;
    }
    if (worst != NULL)
        findings_raise(findings, "muscle_enlarged", side, named->str, NULL)->structure = worst;
    else if (measured > 0)
        findings_sought(findings, "muscle_enlarged", side,
                        measured == RECTI ? NULL : "not all measured");
}

static void judge_gland(Findings *findings, Side side)
{
    const Measurement *size = measurement_of(findings, GLAND_ML.structure, "volume");
    if (is_lost_in_mass(findings, GLAND_ML.structure, side))
        findings_raise(findings, "gland_enlarged", side, " " OR_IN_MASS, NULL);
    else if (is_enlarged(size, &GLAND_ML, side))
        findings_raise(findings, "gland_enlarged", side, "", NULL);
    else if (!isnan(size->value[side]))
        findings_sought(findings, "gland_enlarged", side, NULL);
}

void judge_sizes(Findings *findings, const Drawing *globes, const Drawing *orbits,
                 Modality modality, double slices_mm)
{
    judge_protrusions(findings, slices_mm > THIN_MM);
    judge_chambers(findings, modality, slices_mm);
    bool swollen[SIDE_COUNT][RECTI] = {
        0}; /* known of both sides before one is held against the other */
    for (Side side = 0; orbits != NULL && side < SIDE_COUNT; side++)
        for (int i = 0; i < RECTI; i++)
            swollen[side][i] = is_swollen(findings, &MUSCLES_MM[i], &orbits[side], modality, side);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (modality == MODALITY_CT && slices_mm > THIN_MM)
            findings_sought(findings, "globe_tented", side, UNSOUGHT_THICK);
        else if (modality == MODALITY_CT)
            judge_tenting(findings, globes, side);
        judge_muscles(findings, swollen[side], side);
        judge_gland(findings, side);
    }
}

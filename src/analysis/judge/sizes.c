#include "sizes.h"

#include "measure/chamber.h"
#include "measure/limit.h"
#include "measure/tenting.h"
#include "sides.h"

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
#define USUAL_CHAMBER 0.135 /* of the globe's length, in the training heads */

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
        const double *length = measurement_of(findings, "globe", "diameter")->value;
        const bool too_deep = depth->value[SIDE_RIGHT] + depth->value[SIDE_LEFT] >
                              USUAL_CHAMBER * (length[SIDE_RIGHT] + length[SIDE_LEFT]);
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

void judge_sizes(Findings *findings, const Drawing *globes, Modality modality, double slices_mm)
{
    judge_protrusions(findings, slices_mm > THIN_MM);
    judge_chambers(findings, modality, slices_mm);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (modality == MODALITY_CT && slices_mm > THIN_MM)
            findings_sought(findings, "globe_tented", side, UNSOUGHT_THICK);
        else if (modality == MODALITY_CT)
            judge_tenting(findings, globes, side);
    }
}

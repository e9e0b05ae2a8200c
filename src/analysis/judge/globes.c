#include "globes.h"

#include "measure/limit.h"
#include "norms.h"

/* A cornea stands about 1 mm proud of the ellipsoid, and a myopic eye is long but not flat. */
#define MOST_DEVIATION_MM 1.8
#define MOST_DEVIATION_SLICES 0.5 /* air by the globe dents its outline on thick slices */
#define LEAST_ROUNDNESS 0.80      /* the shortest radius over the middle one */
#define MOST_ELONGATION 1.45      /* the longest radius over the middle one */

/* A move across the slices changes a globe's height and leaves its width. Of a difference in
 * volume, the cross-section accounts for two thirds when a globe shrinks evenly. */
#define LEAST_SHARE_OF_SECTION 0.4
#define LEAST_SHARE_IF_MOVED 0.55

/* A roll of the head takes from one orbit what it takes from the globe in it, times the ratio of
 * their cross-sections, which is near 1.5. An injury leaves the bone as it is, or widens it. */
#define ORBITS_FOLLOW 0.8
#define ORBITS_STAY 0.5

/* The vitreous reads 5 to 30 HU. Shields raise it in both eyes alike. */
#define DENSE_HU 45.0
#define DENSER_HU 12.0
#define DENSER_IF_SHIELDED_HU 25.0
#define LEAST_VITREOUS_HU (-5.0)

/* Nearly all sound globes lie between these shares of the two ends of the range for the age. */
#define USUAL_OVER_LOWEST 1.15
#define USUAL_UNDER_HIGHEST 0.75

/* Of length over breadth. Myopia raises it, and a globe that has lost its chamber is short. */
#define LONG_EYE 1.07
#define SHORT_EYE 0.97
#define LONGER_EYE 0.05

#define SAME_WIDTH 0.035
#define OTHER_WIDTH 0.14
#define STRETCHED 0.04
#define OUT_OF_PROPORTION 0.09

/* Why volumes that were outlined are not reported. */
typedef enum {
    DOUBT_NONE,
    DOUBT_MOVED,
    DOUBT_ROLLED,
    DOUBT_HEIGHTS, /* what is seen could be an injury as well as a move */
} Doubt;

static const char *const doubt_reasons[] = {
    [DOUBT_MOVED] = "The head seems to have moved while the eyes were scanned, which falsifies "
                    "their volumes. Repeat the scan, or send another series.",
    [DOUBT_ROLLED] =
        "The head seems to have moved while the eyes were scanned: one globe and its bony orbit "
        "are both flatter than the others, as after a roll. That falsifies their volumes, and "
        "an injury is not excluded. Repeat the scan, or send another series.",
    [DOUBT_HEIGHTS] =
        "The globes differ mainly in height, as they also do if the head rolls during "
        "the scan, so their volumes are unsure.",
};

static double hundredths(double value)
{
    return findings_round(value, 2);
}

static bool is_deformed(const Evidence *evidence, const GlobeEvidence *globe)
{
    const double *radii = globe->shape.radii;
    const double most_mm = fmax(MOST_DEVIATION_MM, MOST_DEVIATION_SLICES * evidence->coarseness_mm);
    return globe->shape.deviation_mm > most_mm || radii[0] < LEAST_ROUNDNESS * radii[1] ||
           radii[2] > MOST_ELONGATION * radii[1];
}

static double igvd_of(const Evidence *evidence)
{
    return hundredths(hundredths(evidence->side[SIDE_LEFT].volume_ml) -
                      hundredths(evidence->side[SIDE_RIGHT].volume_ml));
}

static bool volumes_differ(const Evidence *evidence, DifferenceNorm norm)
{
    double expected = norm.cohort != NULL ? norm.cohort->mean_ml : 0;
    return fabs(igvd_of(evidence) - expected) >= norm.limit_ml - 1e-9;
}

static bool both_outlined(const Evidence *evidence)
{
    return evidence->side[SIDE_RIGHT].state == GLOBE_MEASURED &&
           evidence->side[SIDE_LEFT].state == GLOBE_MEASURED;
}

/* The logarithm of left over right. */
static double widening(const Evidence *evidence)
{
    return log(evidence->side[SIDE_LEFT].width_mm / evidence->side[SIDE_RIGHT].width_mm);
}

static double stretch(const GlobeEvidence *globe)
{
    return log(globe->height_mm / globe->width_mm);
}

static bool is_distorted(const Evidence *evidence, const GlobeEvidence *globe)
{
    return is_deformed(evidence, globe) || fabs(stretch(globe)) > OUT_OF_PROPORTION;
}

static double least_width(const Evidence *evidence)
{
    return 2 * ellipsoid_ball_radius(norms_globe_volume(evidence->age_years).low_ml);
}

/* Whether the head may have rolled, given that the volumes differ. */
static Doubt doubt_difference(const Evidence *evidence)
{
    const GlobeEvidence *right = &evidence->side[SIDE_RIGHT], *left = &evidence->side[SIDE_LEFT];
    const double share = 2 * widening(evidence) / log(left->volume_ml / right->volume_ml);
    const double orbits = evidence->orbit_difference_ml / igvd_of(evidence);
    if (share > LEAST_SHARE_IF_MOVED)
        return DOUBT_NONE;
    if (orbits >= ORBITS_FOLLOW)
        return DOUBT_ROLLED;
    if (evidence->motion == MOTION_POSSIBLE)
        return share > LEAST_SHARE_OF_SECTION ? DOUBT_HEIGHTS : DOUBT_MOVED;
    if (share > LEAST_SHARE_OF_SECTION || orbits <= ORBITS_STAY)
        return DOUBT_NONE;
    /* A slow roll stretches the other globe, which thick slices may not show. */
    const GlobeEvidence *larger = left->volume_ml > right->volume_ml ? left : right;
    bool rolled = stretch(larger) > STRETCHED || evidence->coarseness_mm > NORMS_THIN_SLICE_MM;
    return rolled ? DOUBT_HEIGHTS : DOUBT_NONE;
}

/* Weak signs of motion count only where motion would explain what is odd: globes of one sound
 * width whose heights or outlines are off. */
static Doubt find_doubt(const Evidence *evidence, DifferenceNorm norm)
{
    if (evidence->motion == MOTION_CERTAIN)
        return DOUBT_MOVED;
    const GlobeEvidence *right = &evidence->side[SIDE_RIGHT], *left = &evidence->side[SIDE_LEFT];
    if (!both_outlined(evidence) || fmin(left->width_mm, right->width_mm) < least_width(evidence))
        return DOUBT_NONE;
    if (volumes_differ(evidence, norm))
        return doubt_difference(evidence);
    bool odd = fabs(widening(evidence)) < SAME_WIDTH &&
               (is_distorted(evidence, right) || is_distorted(evidence, left));
    return evidence->motion == MOTION_POSSIBLE && odd ? DOUBT_MOVED : DOUBT_NONE;
}

/* Doubt must not hide an injury. No move makes a globe much narrower. */
static void judge_without_volume(const Evidence *evidence, Side side, Doubt doubt,
                                 Findings *findings)
{
    const GlobeEvidence *globe = &evidence->side[side], *other = &evidence->side[SIDE_LEFT - side];
    double expected =
        fmax(least_width(evidence) * (1 - SAME_WIDTH), other->width_mm * (1 - OTHER_WIDTH));
    if (globe->width_mm < expected)
        findings_raise(findings, "globe_narrow", side, NULL);
    if (doubt == DOUBT_HEIGHTS && globe->volume_ml < other->volume_ml)
        findings_raise(findings, "heights_differ", side, NULL);
}

static void judge_size_and_shape(const Evidence *evidence, Side side, Findings *findings)
{
    const VolumeRange range = norms_globe_volume(evidence->age_years);
    const double volume = hundredths(evidence->side[side].volume_ml);
    g_autofree char *usual = g_strdup_printf("%.1f to %.1f", range.low_ml, range.high_ml);
    if (volume < range.low_ml || volume > range.high_ml)
        findings_raise(findings, "volume_out_of_range", side,
                       volume < range.low_ml ? "smaller" : "larger", usual, NULL);
    if (is_deformed(evidence, &evidence->side[side]))
        findings_raise(findings, "contour_deformed", side, NULL);
}

static bool is_dense(const Evidence *evidence, Side side)
{
    const double hu = round(evidence->side[side].median_hu);
    const double other = evidence->side[SIDE_LEFT - side].median_hu;
    if (evidence->shielded)
        return hu >= DENSE_HU && both_outlined(evidence) && hu - other >= DENSER_IF_SHIELDED_HU;
    return limit_reached("globe, HU", hu, DENSE_HU) ||
           (both_outlined(evidence) && other > LEAST_VITREOUS_HU &&
            limit_reached("globe over its fellow, HU", hu - other, DENSER_HU));
}

/* The flags that stand in for those of volume, where it is in doubt, go with them. */
static void record_searches(const Evidence *evidence, Side side, Doubt doubt, Findings *findings)
{
    const GlobeState state = evidence->side[side].state;
    const char *unseen = evidence_why_unseen(&evidence->side[side]);
    const char *unsure = doubt != DOUBT_NONE ? UNSOUGHT_MOVED : unseen;
    const char *unpaired = both_outlined(evidence) ? unsure : "only with both globes";
    const struct {
        const char *flag, *why_not;
    } searches[] = {
        {"globe_not_found", state == GLOBE_UNSEEN ? unseen : NULL},
        {"gas_inside", unseen},
        {"metal_inside", unseen},
        {"dense_inside", unseen
                             ?: evidence->shielded && !both_outlined(evidence) ? "eye shields"
                                                                               : NULL},
        {"contour_deformed", unsure},
        {"volume_out_of_range", unsure},
        {"globe_narrow", unsure},
        {"volumes_differ", unpaired},
        {"heights_differ", unpaired},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(searches); i++)
        if (evidence->modality == MODALITY_CT || !catalog_flag(searches[i].flag)->ct_only)
            findings_sought(findings, searches[i].flag, side, searches[i].why_not);
    if (unsure == NULL && evidence->side[side].shape.radii[0] == 0)
        findings_sought(findings, "contour_deformed", side, "outline too rough");
}

/* Gives why the globe has no volume, or NULL. */
static char *judge_side(const Evidence *evidence, Side side, Doubt doubt, Findings *findings)
{
    const GlobeEvidence *globe = &evidence->side[side];
    const char *name = findings_side_name(side);
    record_searches(evidence, side, doubt, findings);
    if (globe->contents.gas.found)
        flag_point_at(findings_raise(findings, "gas_inside", side, NULL),
                      globe->contents.gas.point);
    if (globe->contents.dense.found)
        flag_point_at(findings_raise(findings, "metal_inside", side, NULL),
                      globe->contents.dense.point);
    if (is_dense(evidence, side))
        findings_raise(findings, "dense_inside", side, "The", NULL);
    switch (globe->state) {
    case GLOBE_ABSENT:
        return g_strdup(findings_raise(findings, "globe_not_found", side, NULL)->text);
    case GLOBE_UNSEEN:
        return coverage_reason(globe->coverage, name, "globe");
    case GLOBE_UNBOUNDED:
        return g_strdup_printf("The outline of the %s globe could not be closed.", name);
    case GLOBE_MEASURED:
        break;
    }
    if (doubt == DOUBT_NONE)
        judge_size_and_shape(evidence, side, findings);
    else
        judge_without_volume(evidence, side, doubt, findings);
    return g_strdup(doubt_reasons[doubt]);
}

static double elongation(const GlobeEvidence *globe)
{
    return globe->length_mm / globe->equator_mm;
}

/* The larger globe is named only where the smaller looks sound, and it is itself long or further
 * from the usual: the norm is so broad that a large eye can lose a fifth and lie in its middle. */
static void raise_difference(const Evidence *evidence, Side smaller, Findings *findings)
{
    const Side larger = SIDE_LEFT - smaller;
    const GlobeEvidence *small = &evidence->side[smaller], *large = &evidence->side[larger];
    const VolumeRange range = norms_globe_volume(evidence->age_years);
    const double under = USUAL_OVER_LOWEST * range.low_ml - small->volume_ml;
    const double over = large->volume_ml - USUAL_UNDER_HIGHEST * range.high_ml;
    const bool sound = !is_deformed(evidence, small) && !(elongation(small) < SHORT_EYE);
    if (sound && small->volume_ml >= range.low_ml && elongation(large) >= LONG_EYE &&
        elongation(large) - elongation(small) >= LONGER_EYE)
        findings_raise(findings, "volumes_differ", larger, "mainly longer, as in myopia", NULL);
    else if (sound && over > fmax(under, 0))
        findings_raise(findings, "volumes_differ", larger, "larger", NULL);
    else
        findings_raise(findings, "volumes_differ", smaller, "smaller", NULL);
}

static void judge_difference(const Evidence *evidence, DifferenceNorm norm, Measurement *volume,
                             Findings *findings)
{
    const double igvd = igvd_of(evidence);
    volume->no_z_reason = g_strdup(norm.no_z_reason);
    volume->cohort = norm.cohort;
    if (norm.cohort != NULL)
        volume->z = hundredths((igvd - norm.cohort->mean_ml) / norm.cohort->sd_ml);
    if (volumes_differ(evidence, norm))
        raise_difference(evidence, igvd < 0 ? SIDE_LEFT : SIDE_RIGHT, findings);
}

bool judge_globes(const Evidence *evidence, Findings *findings)
{
    const Structure *globe = catalog_subject(OF_GLOBES);
    const DifferenceNorm norm = norms_difference(evidence->site_cohort, evidence->modality,
                                                 evidence->coarseness_mm, evidence->age_years);
    const Doubt doubt = find_doubt(evidence, norm);
    Measurement *volume =
        findings_measurement(findings, findings_outline(findings, globe, SIDE_RIGHT), "volume");
    volume->limit = hundredths(norm.limit_ml);
    findings->adult_assumed = isnan(evidence->age_years);
    if (doubt == DOUBT_NONE && both_outlined(evidence))
        judge_difference(evidence, norm, volume, findings);
    findings->completion[OF_GLOBES].status = STATUS_DONE;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Outline *outline = findings_outline(findings, globe, side);
        outline->reason = judge_side(evidence, side, doubt, findings);
        if (outline->reason != NULL && evidence->side[side].state != GLOBE_ABSENT)
            findings_fail(&findings->completion[OF_GLOBES], outline->reason);
    }
    return doubt == DOUBT_MOVED || doubt == DOUBT_ROLLED;
}

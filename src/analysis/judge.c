#include "judge.h"

#include "norms.h"

/* A cornea stands about 1 mm proud of the ellipsoid, and a myopic eye is long but not flat. */
#define MOST_DEVIATION_MM 1.8
#define LEAST_ROUNDNESS 0.80 /* the shortest radius over the middle one */
#define MOST_ELONGATION 1.45 /* the longest radius over the middle one */

/* A move across the slices changes a globe's height and leaves its width. */
#define SAME_WIDTH 0.035
#define STRETCHED 1.06

static const char moved[] = "The head moved while the eyes were scanned, which falsifies their "
                            "volumes. Repeat the scan, or send another series.";

static double hundredths(double value)
{
    return round(value * 100) / 100 + 0.0;
}

static void raise_flag(GlobeFindings *findings, const char *code, char *text)
{
    Flag flag = {code, text};
    g_array_append_val(findings->flags, flag);
}

static bool is_deformed(const GlobeEvidence *globe)
{
    const double *radii = globe->shape.radii;
    return globe->shape.deviation_mm > MOST_DEVIATION_MM || radii[0] < LEAST_ROUNDNESS * radii[1] ||
           radii[2] > MOST_ELONGATION * radii[1];
}

static double igvd_of(const Evidence *evidence)
{
    return hundredths(hundredths(evidence->side[SIDE_LEFT].volume_ml) -
                      hundredths(evidence->side[SIDE_RIGHT].volume_ml));
}

static bool volumes_differ(const Evidence *evidence, DifferenceNorm norm)
{
    double expected = norm.no_z_reason == NULL ? IGVD_NORMAL_MEAN_ML : 0;
    return fabs(igvd_of(evidence) - expected) >= norm.limit_ml - 1e-9;
}

/* Weak signs of motion count only where motion would explain the flag that is about to be raised:
 * globes of one sound width that differ in height or outline. */
static bool motion_spoils(const Evidence *evidence, DifferenceNorm norm)
{
    const GlobeEvidence *right = &evidence->side[SIDE_RIGHT], *left = &evidence->side[SIDE_LEFT];
    if (evidence->motion == MOTION_CERTAIN)
        return true;
    if (right->state != GLOBE_MEASURED || left->state != GLOBE_MEASURED)
        return false;
    double least_width = cbrt(norms_globe_volume(evidence->age_years).low_ml * 6000 / G_PI);
    if (fabs(log(left->width_mm / right->width_mm)) > SAME_WIDTH || left->width_mm < least_width)
        return false;
    const GlobeEvidence *larger = left->volume_ml > right->volume_ml ? left : right;
    if (volumes_differ(evidence, norm))
        return evidence->motion == MOTION_POSSIBLE ||
               larger->height_mm > STRETCHED * larger->width_mm;
    return evidence->motion == MOTION_POSSIBLE && (is_deformed(right) || is_deformed(left));
}

static void judge_contents(Contents contents, const char *side, GlobeFindings *findings)
{
    if (contents.gas)
        raise_flag(findings, "gas_inside",
                   g_strdup_printf("Gas density lies within the %s globe.", side));
    if (contents.dense)
        raise_flag(
            findings, "metal_inside",
            g_strdup_printf("Metal or other dense material lies within the %s globe.", side));
}

static void judge_size_and_shape(const GlobeEvidence *globe, double age_years, const char *side,
                                 GlobeFindings *findings)
{
    VolumeRange range = norms_globe_volume(age_years);
    double volume = hundredths(globe->volume_ml);
    if (volume < range.low_ml || volume > range.high_ml)
        raise_flag(findings, "volume_out_of_range",
                   g_strdup_printf(
                       "The %s globe is %s than expected for the age (%.1f to %.1f mL).", side,
                       volume < range.low_ml ? "smaller" : "larger", range.low_ml, range.high_ml));
    if (is_deformed(globe))
        raise_flag(findings, "contour_deformed",
                   g_strdup_printf("The contour of the %s globe is deformed.", side));
}

/* Gives whether the side could be judged. */
static bool judge_side(const Evidence *evidence, Side side, bool spoiled, GlobeFindings *findings)
{
    const GlobeEvidence *globe = &evidence->side[side];
    const char *name = findings_side_name(side);
    Globe *found = &findings->side[side];
    judge_contents(globe->contents, name, findings);
    switch (globe->state) {
    case GLOBE_ABSENT:
        found->reason =
            g_strdup_printf("No %s globe was found: it may be absent or collapsed.", name);
        raise_flag(findings, "globe_not_found", g_strdup(found->reason));
        return true;
    case GLOBE_UNSEEN:
        found->reason = coverage_reason(globe->coverage, name, "globe");
        return false;
    case GLOBE_UNBOUNDED:
        found->reason = g_strdup_printf("The outline of the %s globe could not be closed.", name);
        return false;
    case GLOBE_MEASURED:
        break;
    }
    if (spoiled) {
        found->reason = g_strdup(moved);
        return false;
    }
    found->volume_ml = hundredths(globe->volume_ml);
    judge_size_and_shape(globe, evidence->age_years, name, findings);
    return true;
}

static void judge_difference(const Evidence *evidence, DifferenceNorm norm, GlobeFindings *findings)
{
    findings->igvd_ml = igvd_of(evidence);
    findings->no_z_reason = g_strdup(norm.no_z_reason);
    if (norm.no_z_reason == NULL)
        findings->z = hundredths((findings->igvd_ml - IGVD_NORMAL_MEAN_ML) / IGVD_NORMAL_SD_ML);
    if (!volumes_differ(evidence, norm))
        return;
    Side smaller = findings->igvd_ml < 0 ? SIDE_LEFT : SIDE_RIGHT;
    Flag flag = {"volumes_differ", g_strdup_printf("The globe volumes differ; the %s is smaller.",
                                                   findings_side_name(smaller))};
    g_array_prepend_val(findings->flags, flag);
}

void judge_globes(const Evidence *evidence, GlobeFindings *findings)
{
    DifferenceNorm norm =
        norms_difference(evidence->modality, evidence->coarseness_mm, evidence->age_years);
    bool spoiled = motion_spoils(evidence, norm);
    findings->adult_assumed = isnan(evidence->age_years);
    findings->limit_ml = hundredths(norm.limit_ml);
    findings->completion.status = STATUS_DONE;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!judge_side(evidence, side, spoiled, findings))
            findings_fail(&findings->completion, findings->side[side].reason);
    if (!isnan(findings->side[SIDE_RIGHT].volume_ml) && !isnan(findings->side[SIDE_LEFT].volume_ml))
        judge_difference(evidence, norm, findings);
}

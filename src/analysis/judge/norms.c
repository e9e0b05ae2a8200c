#include "norms.h"

#define WIDER_LIMIT_ML 1.1
#define APPROXIMATE_LIMIT_ML 1.6
#define RANGE_SDS 2.0

static const Cohort PUBLISHED = {
    "Adults without eye injury, on CT with slices up to 2 mm (Umapathy 2020)", MODALITY_CT, 2,
    -0.01, 0.33};

/* The volumes of spheres somewhat smaller and larger than any sound eye of that age. */
static const struct {
    double years;
    VolumeRange range;
} growth[] = {
    {0, {1.5, 5.0}},
    {1, {3.0, 8.0}},
    {3, {3.9, 9.5}},
    {10, {4.7, 12.0}},
    {ADULT_YEARS, {5.5, 13.5}},
};

VolumeRange norms_globe_volume(double age_years)
{
    for (size_t i = 1; i < G_N_ELEMENTS(growth); i++) {
        if (!(age_years < growth[i].years))
            continue;
        VolumeRange from = growth[i - 1].range, to = growth[i].range;
        double share = (age_years - growth[i - 1].years) / (growth[i].years - growth[i - 1].years);
        /* Ages come in whole years, and an eye grows fastest at first. */
        return (VolumeRange){from.low_ml + share * (to.low_ml - from.low_ml), to.high_ml};
    }
    return growth[G_N_ELEMENTS(growth) - 1].range;
}

static bool covers(const Cohort *cohort, Modality modality, double coarseness_mm)
{
    return cohort != NULL && cohort->modality == modality &&
           coarseness_mm <= cohort->thickest_mm + SCAN_ROUNDING_MM;
}

bool norms_is_approximate(Modality modality, double coarseness_mm)
{
    return modality == MODALITY_MR && coarseness_mm > SCAN_THIN_MR_MM;
}

void norms_give_ranges(Findings *findings, Modality modality, double age_years)
{
    EACH (Measurement, found, findings->measurements) {
        const Norm *norm = &found->measure->norm;
        if (norm->source == NULL || modality != MODALITY_CT || age_years < ADULT_YEARS)
            continue;
        found->low =
            findings_round(norm->mean - RANGE_SDS * norm->sd, found->measure->unit->places);
        found->high =
            findings_round(norm->mean + RANGE_SDS * norm->sd, found->measure->unit->places);
    }
}

DifferenceNorm norms_difference(const Cohort *site, Modality modality, double coarseness_mm,
                                double age_years)
{
    const Cohort *cohort = covers(site, modality, coarseness_mm) ? site : &PUBLISHED;
    const bool own = site != NULL && site->modality == modality;
    /* What lies outside a site's cohort varies no less than what lies in it. */
    const double least_ml =
        norms_is_approximate(modality, coarseness_mm) ? APPROXIMATE_LIMIT_ML : WIDER_LIMIT_ML;
    const double wider_ml = fmax(least_ml, own ? FLAG_FROM_Z * site->sd_ml : 0);
    if (!own && modality != MODALITY_CT)
        return (DifferenceNorm){wider_ml, "The reference cohort was measured on CT, not MRI.",
                                NULL};
    if (!covers(cohort, modality, coarseness_mm))
        return (DifferenceNorm){
            wider_ml,
            own ? "The reference cohort was measured on thinner slices than these."
                : "The reference cohort was measured on slices of up to 2 mm, and these are "
                  "thicker.",
            NULL};
    if (age_years < ADULT_YEARS)
        return (DifferenceNorm){wider_ml, "The reference cohort holds no children.", NULL};
    return (DifferenceNorm){FLAG_FROM_Z * cohort->sd_ml, NULL, cohort};
}

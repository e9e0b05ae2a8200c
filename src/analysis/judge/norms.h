/* The limits past which a globe's measurements are flagged. docs/flags.md explains them. */
#pragma once

#include "orbitd/catalog/findings.h"

#define ADULT_YEARS 18.0
#define NORMS_THIN_SLICE_MM (2 + SCAN_ROUNDING_MM)

typedef struct {
    double low_ml, high_ml;
} VolumeRange;

typedef struct {
    double limit_ml;
    const char *no_z_reason; /* NULL exactly where there is a cohort */
    const Cohort *cohort;
} DifferenceNorm;

/* An age of NAN counts as an adult's. */
VolumeRange norms_globe_volume(double age_years);

/* A site's cohort, if not NULL, goes before the published one wherever it applies. */
DifferenceNorm norms_difference(const Cohort *site, Modality modality, double coarseness_mm,
                                double age_years);

/* Routine brain MRI: each globe lies in only three to five slices. */
bool norms_is_approximate(Modality modality, double coarseness_mm);

/* To each measurement whose published norm holds for this scan and age. */
void norms_give_ranges(Findings *findings, Modality modality, double age_years);

/* What may be said about masses, which depends on how the models were evaluated. The caller frees
 * what is not const. */
#pragma once

#include "codes.h"

#include "orbitd/analysis/findings.h"

static inline const Mass *mass_at(const MassFindings *masses, guint index)
{
    return &g_array_index(masses->found, Mass, index);
}

/* "Mass 1" for the index 0. */
char *mass_label(guint index);

/* "mass", or "mass-like region" */
const char *mass_noun(const MassFindings *masses);

/* Indeterminate, unless the mass has a score and the classifier an evaluation. */
const Code *mass_class(const MassFindings *masses, const Mass *mass);

/* The score, named for what it is. */
const Code *mass_score_name(const MassFindings *masses);

/* How the search ended, as a clause: "2 mass-like regions", "masses not searched for". */
char *mass_tally(const MassFindings *masses);

/* The same, with each side and volume. */
char *mass_summary(const MassFindings *masses);

/* What one is and where, such as "Mass-like region in the left orbit", and then all its numbers. */
char *mass_title(const MassFindings *masses, const Mass *mass);
char *mass_sentence(const MassFindings *masses, guint index);

/* What a finding cannot be told from, and whether its model has met a real tumour. */
char *mass_caution(const MassFindings *masses);

/* The diagnoses and the sensitivity, which go wherever Benign or Malignant does. */
char *mass_evaluation(const DiagnosisRecord *record);

/* What a reader must know to weigh the search; nothing if there was none. */
GStrv mass_notes(const MassFindings *masses);

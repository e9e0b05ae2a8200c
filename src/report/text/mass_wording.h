/* What may be said about masses, which depends on how the models were evaluated. The caller frees
 * what is not const. */
#pragma once

#include "orbitd/catalog/findings.h"

static inline int mass_count(const Findings *findings)
{
    return findings_count(findings, catalog_subject(OF_MASSES));
}

/* Only if the mass has a score and the classifier an evaluation. Otherwise it is Indeterminate. */
bool mass_is_classed(const Findings *findings, const Outline *mass);
const Code *mass_class(const Findings *findings, const Outline *mass);

/* The score, named for what it is. */
const Code *mass_score_name(const Findings *findings);

/* How the search ended, as a clause: "2 mass-like regions", "masses not searched for".
 * `with_volumes` adds the side and the volume of each. */
char *mass_summary(const Findings *findings, bool with_volumes);

/* What one is and where, such as "Mass-like region in the left orbit". */
char *mass_title(const Findings *findings, const Outline *mass);

/* Its numbers in few words, between dots. */
char *mass_brief(const Findings *findings, const Outline *mass);

/* Its place, form, neighbours and pattern, in sentences; NULL if it has no description. */
char *mass_description(const Outline *mass);

/* A paragraph for each mass, or that a whole search found none. */
GStrv mass_sentences(const Findings *findings);

/* What a finding cannot be told from, and whether its model has met a real tumour. */
char *mass_caution(const Findings *findings);

/* The diagnoses and the sensitivity, which go wherever Benign or Malignant does. */
char *mass_evaluation(const DiagnosisRecord *record);

/* The one or two things that a reader must know to weigh the search; nothing if there was none. */
GStrv mass_notes(const Findings *findings);

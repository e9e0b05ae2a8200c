/* Every sentence that more than one format shows. The caller frees what is not const. */
#pragma once

#include "labels.h"
#include "orbitd/report/report.h"

#define WORDING_DISCLAIMER                                                                         \
    "Automatic and unverified result, for research use only. Not a cleared medical device."

typedef enum {
    VERDICT_FLAGGED,
    VERDICT_UNFLAGGED,
    VERDICT_INCOMPLETE, /* nothing was flagged, but not everything was judged */
    VERDICT_NOT_ANALYSED,
} Verdict;

/* Of the whole result, in which a mass counts as a flag. `findings` may be NULL. */
Verdict wording_verdict(const Findings *findings);
Verdict wording_globe_verdict(const Findings *findings);
const char *wording_headline(Verdict verdict);

/* A line that names the flags of each side that has any, and one that says what the headline
 * leaves out, which may be empty. */
GStrv wording_subhead(const Findings *findings);

/* "Globe volume, left minus right -0.07 mL" */
char *wording_difference(const Measurement *measurement);

/* "Globe volume" */
char *wording_title(const Measure *measure);

/* Both sides' values in a line, or NULL if there is none; and that of each paired structure. */
char *wording_measurement(const Measurement *found);
GStrv wording_measurements(const Findings *findings);

/* The whole result in one sentence. */
char *wording_summary(const Report *report);

/* What was not measured, and why. */
GStrv wording_omissions(const Findings *findings);

/* What a reader must know to weigh the numbers. */
GStrv wording_notes(const Report *report);

/* For a series that was not analysed: what its sender can do. */
const char *wording_advice(const GError *error);

/* The source series and its images, then the result that this one replaces, if any.
 * `description` is quoted as it is, and may be NULL. */
char *wording_source(const Series *series, const char *description);
char *wording_replacement(const Predecessor *earlier);

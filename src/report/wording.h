/* Every sentence that more than one format shows. The caller frees what is not const. */
#pragma once

#include "orbitd/report/report.h"

#define WORDING_DISCLAIMER                                                                         \
    "Automatic and unverified result, for research use only. Not a cleared medical device."

typedef enum {
    VERDICT_FLAGGED,
    VERDICT_UNFLAGGED,
    VERDICT_INCOMPLETE, /* nothing was flagged, but not everything was judged */
} Verdict;

Verdict wording_verdict(const Findings *findings);
const char *wording_headline(Verdict verdict);

/* "Right globe" or "Left globe" */
const char *wording_globe(Side side);
const char *wording_orbit(Side side);

/* The whole result in one sentence. */
char *wording_summary(const Findings *findings);

/* What was seen, a sentence for each flag. */
GStrv wording_flags(const Findings *findings);

/* What was not measured, and why. */
GStrv wording_omissions(const Findings *findings);

/* What a reader must know to weigh the numbers. */
GStrv wording_notes(const Findings *findings);

/* Which images were measured and which were left out. It quotes no text of the source. */
char *wording_images(const Series *series);

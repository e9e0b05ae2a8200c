/* How an outline and a value are written. The caller frees each. */
#pragma once

#include "orbitd/catalog/findings.h"

/* "Right globe", "Mass 1" */
char *wording_label(const Outline *outline);

/* "7.50 mL", or "not measured" */
char *wording_value(const Measurement *measurement, Side side);

/* "+0.25" or "-0.25"; and "0.00", with no sign, for what rounds to that. */
char *wording_signed(double value, int places);

/* The reference range without its unit, or NULL. */
char *wording_range(const Measurement *measurement);

/* Appends a sentence of the analysis as a clause. */
void wording_append_clause(GString *text, const char *sentence);

/* The patient's age at the study. */
#pragma once

/* From Patient's Age, or else from the two dates; any of them may be NULL. NAN when they are
 * absent, invalid or what anonymisers leave in their place. */
double age_years(const char *stated_age, const char *birth_date, const char *study_date);

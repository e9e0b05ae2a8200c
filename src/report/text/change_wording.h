/* The sentences on what has changed since an earlier study. The caller frees each. */
#pragma once

#include "orbitd/report/report.h"

/* For the picture: the prior's date and each change beyond repeatability, or that there is no
 * comparable study. NULL if the report has no follow-up. */
char *change_summary(const Report *report);

/* That, and then a line for every change. Empty if the report has no follow-up. */
GStrv change_sentences(const Report *report);

/* That there is no comparable study, and why. */
char *change_why_none(const FollowUp *follow_up);

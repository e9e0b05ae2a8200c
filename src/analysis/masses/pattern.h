/* Whether the features of a mass are those that published series found in benign or in malignant
 * ones. docs/masses.md cites the patients behind each rule. */
#pragma once

#include "orbitd/catalog/findings.h"

/* For every mass, once all are described and every other flag is raised. */
void pattern_judge(Findings *findings, bool is_child);

/* The flags that were raised, looked for and not looked for. The caller frees each list. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/catalog/findings.h"

/* In the order of their rows. The flags are borrowed. */
GPtrArray *flags_by_urgency(const Findings *findings);

/* A sentence for each flag of one structure, or if that is NULL, of all that are paired. */
GStrv flags_sentences(const Findings *findings, const Structure *structure);

/* For each side with a flag or a mass, a few words: "LEFT: gas in the globe". */
GStrv flags_brief(const Findings *findings);

/* What was looked for, and what was not: a line for each reason, and for each side alone. */
GStrv flags_sought(const Findings *findings);
GStrv flags_unsought(const Findings *findings);

/* The same for programs, flag by flag: the members `looked_for` and `not_looked_for`. */
json_t *flags_searches_json(const Findings *findings);

/* Regular expressions that ignore case. Each is compiled at its first use and kept, so it must be a
 * string literal. Safe from any thread. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* A part of a pattern that no letter precedes or follows. */
#define PATTERN_WORD(alternatives) "(?<![A-Z])(" alternatives ")(?![A-Z])"

/* For valid UTF-8. No pattern matches a text that is NULL. */
const GRegex *pattern_compiled(const char *pattern);
bool pattern_matches(const char *pattern, const char *text);

/* Whole words, which may be joined by digits and underscores, in a text of any encoding. */
bool pattern_matches_words(const char *words, const char *text);

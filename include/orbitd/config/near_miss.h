/* What a person probably meant to type. */
#pragma once

/* The entry of the NULL-ended list `words` that is a slip or two away from `typed`, or NULL. */
const char *near_miss_find(const char *typed, const char *const *words);

/* "; did you mean 'WORD'?", or "" if no word is near. The caller frees it. */
char *near_miss_hint(const char *typed, const char *const *words);

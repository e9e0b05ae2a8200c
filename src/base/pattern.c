#include "orbitd/base/pattern.h"

static const GRegex *compile_once(const char *pattern, bool as_words)
{
    static GMutex lock;
    static GHashTable *kept[2];
    G_MUTEX_AUTO_LOCK(&lock, locker);
    kept[as_words] = kept[as_words] ?: g_hash_table_new(NULL, NULL);
    GRegex *regex = g_hash_table_lookup(kept[as_words], pattern);
    if (regex != NULL)
        return regex;
    g_autofree char *words = g_strdup_printf(PATTERN_WORD("%s"), pattern);
    regex = as_words ? g_regex_new(words, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL)
                     : g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    g_hash_table_insert(kept[as_words], (void *)pattern, regex);
    return regex;
}

const GRegex *pattern_compiled(const char *pattern)
{
    return compile_once(pattern, false);
}

bool pattern_matches(const char *pattern, const char *text)
{
    return text != NULL && g_regex_match(pattern_compiled(pattern), text, 0, NULL);
}

bool pattern_matches_words(const char *words, const char *text)
{
    return text != NULL && g_regex_match(compile_once(words, true), text, 0, NULL);
}

#include "orbitd/config/near_miss.h"

#include <glib.h>
#include <stdbool.h>

enum {
    LONGEST_WORD = 40
};

static bool same(char a, char b)
{
    return g_ascii_tolower(a) == g_ascii_tolower(b);
}

/* A slip adds, drops or changes a letter, or swaps two neighbours. Case does not count. */
static size_t count_slips(const char *a, const char *b)
{
    const size_t rows = strlen(a);
    const size_t columns = strlen(b);
    if (rows > LONGEST_WORD || columns > LONGEST_WORD)
        return G_MAXSIZE;
    size_t slips[LONGEST_WORD + 1][LONGEST_WORD + 1] = {0};
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t least = i + j;
            if (i > 0 && j > 0)
                least = MIN(MIN(slips[i - 1][j], slips[i][j - 1]) + 1,
                            slips[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                least = MIN(least, slips[i - 2][j - 2] + 1);
            slips[i][j] = least;
        }
    }
    return slips[rows][columns];
}

const char *near_miss_find(const char *typed, const char *const *words)
{
    const char *nearest = NULL;
    size_t fewest = 2 + (strlen(typed) / 4);
    for (; *words; words++) {
        const size_t slips = count_slips(typed, *words);
        if (slips < fewest && slips < strlen(*words)) {
            nearest = *words;
            fewest = slips;
        }
    }
    return nearest;
}

char *near_miss_hint(const char *typed, const char *const *words)
{
    const char *nearest = near_miss_find(typed, words);
    return nearest ? g_strdup_printf("; did you mean '%s'?", nearest) : g_strdup("");
}

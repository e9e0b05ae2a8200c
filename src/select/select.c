#include "orbitd/select/select.h"

#include <math.h>
#include <stdlib.h>

enum {
    BOTH_GLOBES = 2
};

static double is_localizer(const Candidate *candidate)
{
    return candidate->localizer;
}

static double thickness(const Candidate *candidate)
{
    return candidate->thickness_mm > 0 ? candidate->thickness_mm : INFINITY;
}

/* The z-score is given to 2 mm, and the accuracy figures hold to 3 mm. */
static double thickness_class(const Candidate *candidate)
{
    return (thickness(candidate) > 2.0) + (thickness(candidate) > 3.0);
}

static double is_derived(const Candidate *candidate)
{
    return candidate->derived;
}

static double is_challenger(const Candidate *candidate)
{
    return !candidate->incumbent;
}

static double arrival(const Candidate *candidate)
{
    return (double)candidate->series;
}

/* The first test that tells two series apart decides, for the lower value. Only the tests above
 * is_challenger() are worth a second result in the patient's record. */
static const struct {
    double (*value)(const Candidate *);
    const char *why_lower;
} TESTS[] = {
    {is_localizer, "it is a localizer"},
    {thickness_class, "its slices are thicker, or of unknown thickness"},
    {is_derived, "it is derived from other images"},
    {is_challenger, "it is not clearly better than the series that was analysed"},
    {thickness, "its slices are thicker, or of unknown thickness"},
    {arrival, "a series as good arrived before it"},
};

static size_t deciding_test(const Candidate *a, const Candidate *b)
{
    size_t test = 0;
    while (test + 1 < sizeof TESTS / sizeof *TESTS && TESTS[test].value(a) == TESTS[test].value(b))
        test++;
    return test;
}

static int compare(const void *a, const void *b)
{
    double (*value)(const Candidate *) = TESTS[deciding_test(a, b)].value;
    return (value(a) > value(b)) - (value(a) < value(b));
}

const char *select_why_lower(const Candidate *other, const Candidate *chosen)
{
    return TESTS[deciding_test(other, chosen)].why_lower;
}

Choice select_next(Candidate *candidates, size_t count)
{
    if (count > 1)
        qsort(candidates, count, sizeof *candidates, compare);
    const Candidate *fullest = NULL;
    for (size_t i = 0; i < count; i++) {
        const Candidate *candidate = &candidates[i];
        if (candidate->state == CANDIDATE_RECEIVING)
            return (Choice){CHOICE_WAIT, candidate};
        if (candidate->state == CANDIDATE_UNTRIED)
            return (Choice){CHOICE_ANALYSE, candidate};
        if (candidate->state == CANDIDATE_FRUITLESS)
            continue;
        if (candidate->globes_measured == BOTH_GLOBES)
            return (Choice){CHOICE_ANSWER, candidate};
        if (!fullest || candidate->globes_measured > fullest->globes_measured)
            fullest = candidate;
    }
    return (Choice){fullest ? CHOICE_ANSWER : CHOICE_NONE, fullest};
}

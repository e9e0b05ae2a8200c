#include "orbitd/select/select.h"

#include <cmocka.h>
#include <glib.h>

static void assert_choice(Candidate *candidates, size_t count, ChoiceKind kind, int64_t series)
{
    Choice choice = select_next(candidates, count);
    assert_int_equal(choice.kind, kind);
    assert_int_equal(choice.candidate ? choice.candidate->series : 0, series);
}

static void any_order_is_ranked_the_same(void **state G_GNUC_UNUSED)
{
    const Candidate ranked[] = {
        {.series = 9, .thickness_mm = 2, .incumbent = true},
        {.series = 7, .thickness_mm = 0.5},
        {.series = 8, .thickness_mm = 0.5},
        {.series = 6, .thickness_mm = 1},
        {.series = 5, .thickness_mm = 0.5, .derived = true},
        {.series = 4, .thickness_mm = 3},
        {.series = 3, .thickness_mm = 5},
        {.series = 2},
        {.series = 1, .thickness_mm = 0.5, .localizer = true},
    };
    const int count = G_N_ELEMENTS(ranked);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 200; round++) {
        Candidate shuffled[G_N_ELEMENTS(ranked)] = {0};
        for (int i = 0; i < count; i++) {
            int other = g_rand_int_range(chance, 0, i + 1);
            shuffled[i] = shuffled[other];
            shuffled[other] = ranked[i];
        }
        select_next(shuffled, count);
        for (int i = 0; i < count; i++)
            assert_int_equal(shuffled[i].series, ranked[i].series);
    }
}

static void series_are_tried_until_one_measures_both_globes(void **state G_GNUC_UNUSED)
{
    Candidate series[] = {{.series = 1, .state = CANDIDATE_ANALYSED, .globes_measured = 1},
                          {.series = 2, .state = CANDIDATE_RECEIVING},
                          {.series = 3, .state = CANDIDATE_RECEIVING}};
    assert_choice(series, 3, CHOICE_WAIT, 2);
    series[1].state = CANDIDATE_UNTRIED;
    assert_choice(series, 3, CHOICE_ANALYSE, 2);
    series[1] = (Candidate){.series = 2, .state = CANDIDATE_ANALYSED, .globes_measured = 2};
    assert_choice(series, 3, CHOICE_ANSWER, 2);
}

static void failing_that_the_fullest_and_best_ranked_answers(void **state G_GNUC_UNUSED)
{
    Candidate series[] = {{.series = 1, .state = CANDIDATE_FRUITLESS},
                          {.series = 2, .state = CANDIDATE_ANALYSED},
                          {.series = 3, .state = CANDIDATE_ANALYSED, .globes_measured = 1},
                          {.series = 4, .state = CANDIDATE_ANALYSED, .globes_measured = 1}};
    assert_choice(series, 4, CHOICE_ANSWER, 3);
    assert_choice(series, 2, CHOICE_ANSWER, 2);
    assert_choice(series, 1, CHOICE_NONE, 0);
    assert_choice(NULL, 0, CHOICE_NONE, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_order_is_ranked_the_same),
        cmocka_unit_test(series_are_tried_until_one_measures_both_globes),
        cmocka_unit_test(failing_that_the_fullest_and_best_ranked_answers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

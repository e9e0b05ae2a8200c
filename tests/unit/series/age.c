#include "series/age.h"

#include <cmocka.h>
#include <glib.h>
#include <math.h>

static void the_stated_age_counts_first(void **state G_GNUC_UNUSED)
{
    assert_double_equal(age_years("046Y", "20200101", "20240101"), 46, 0);
    assert_double_equal(age_years("018M", NULL, NULL), 1.5, 0);
    assert_double_equal(age_years("026W", NULL, NULL), 0.5, 0.01);
    assert_double_equal(age_years("073D", NULL, NULL), 0.2, 0.01);
}

static void dates_give_an_age_that_is_whole_on_the_birthday(void **state G_GNUC_UNUSED)
{
    assert_true(age_years(NULL, "20060301", "20240301") == 18);
    assert_true(age_years(NULL, "20060301", "20240229") < 18);
    assert_double_equal(age_years("000Y", "20230701", "20240101"), 0.5, 0.01);
}

static void dummies_and_nonsense_are_unknown(void **state G_GNUC_UNUSED)
{
    static const char *const CASES[][3] = {
        {NULL, NULL, NULL},
        {"000Y", NULL, "20240101"},
        {"999Y", NULL, NULL},
        {"adult", NULL, NULL},
        {NULL, "19000101", "20050101"},
        {NULL, "20240101", "20240101"},
        {NULL, "19800101", "19600305"},
        {NULL, "19800231", "20240101"},
        {NULL, "19800101", "7f7f1423-825f"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++)
        assert_true(isnan(age_years(CASES[i][0], CASES[i][1], CASES[i][2])));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_stated_age_counts_first),
        cmocka_unit_test(dates_give_an_age_that_is_whole_on_the_birthday),
        cmocka_unit_test(dummies_and_nonsense_are_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

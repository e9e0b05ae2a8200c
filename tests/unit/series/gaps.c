#include "series/gaps.h"

#include <cmocka.h>
#include <glib.h>
#include <math.h>

enum {
    MOST = 120
};

enum {
    CONSECUTIVE = 1,
    ONE_SKIPPED = 2
};

/* Each word of `steps` leads to a further slice: "4" is a step in mm, "4/2" also sets the thickness
 * from there on, and "!" after it says that it must be taken for a gap. Slice numbers rise by
 * `at_gap` there, and by `elsewhere` at other steps. */
static void check(double thickness, int elsewhere, int at_gap, const char *steps)
{
    g_auto(GStrv) words = g_strsplit(steps, " ", 0);
    SlicePlace slices[MOST] = {{-50, thickness, elsewhere, false}};
    const int count = (int)g_strv_length(words) + 1;
    for (int i = 1; i < count; i++) {
        char *rest = NULL;
        slices[i] = slices[i - 1];
        slices[i].depth += g_ascii_strtod(words[i - 1], &rest);
        if (*rest == '/')
            slices[i].thickness = g_ascii_strtod(rest + 1, &rest);
        slices[i].number += *rest == '!' ? at_gap : elsewhere;
    }
    gaps_mark(slices, count);
    assert_false(slices[0].gap_before);
    for (int i = 1; i < count; i++)
        if (slices[i].gap_before != g_str_has_suffix(words[i - 1], "!"))
            fail_msg("step %d of \"%s\"", i, steps);
}

static void check_with_and_without_numbers(double thickness, const char *steps)
{
    check(thickness, CONSECUTIVE, ONE_SKIPPED, steps);
    check(thickness, 0, 0, steps);
}

static void a_change_of_step_is_no_gap(void **state G_GNUC_UNUSED)
{
    check_with_and_without_numbers(4, "4 4 4 1.08/7 7 7 7");
    check_with_and_without_numbers(2.5, "2.5 2.5 3.75/5 5 5");
    check_with_and_without_numbers(2, "2 2 5/5 5 5");
    check_with_and_without_numbers(5, "5.01 4.92 5.01 4.92 5.01");
    check_with_and_without_numbers(1.25, "1.25 1.25 0.4 1.25 1.25 0.4 1.25 1.6 1.25");
    check_with_and_without_numbers(3, "1 1 1 2 3 3 3");
    check_with_and_without_numbers(0, "2 2 2 5 5 5");
    check_with_and_without_numbers(4, "4.8 4.8 4.8");
    check(1, CONSECUTIVE, ONE_SKIPPED, "1 1 1 2 2 2 2");
    check(3, CONSECUTIVE, ONE_SKIPPED, "1.1 2.6 1.4 2.9 1.9 1");
}

static void missing_slices_are_gaps(void **state G_GNUC_UNUSED)
{
    check_with_and_without_numbers(2, "2 2 4! 2 2 12! 2");
    check_with_and_without_numbers(2, "4! 2 2 4! 4!");
    check_with_and_without_numbers(2, "2 2 4! 4! 4! 4! 4! 4! 2");
    check_with_and_without_numbers(0, "2 2 4! 4! 4! 2");
    check_with_and_without_numbers(2, "1 1 2! 1 1");
    check_with_and_without_numbers(4, "4 4 1.08/7 7 7 14! 7");
    check_with_and_without_numbers(2.5, "2.5 2.5 8.75/5! 5 5");
    check_with_and_without_numbers(3, "1 1 1 3 3 3 6! 3 3 3");
    check(2, CONSECUTIVE, ONE_SKIPPED, "4! 4! 4! 2 4! 4! 4!");
}

static void new_numbers_hide_no_gap(void **state G_GNUC_UNUSED)
{
    check(2, CONSECUTIVE, CONSECUTIVE, "2 2 4! 2 2");
    check(1.25, CONSECUTIVE, CONSECUTIVE, "0.625 0.625 1.25! 0.625 0.625");
    check(2, CONSECUTIVE, CONSECUTIVE, "2 2 4! 4! 4! 4! 2 2");
    check(2, CONSECUTIVE, CONSECUTIVE, "1 1 2! 2! 2! 1 1");
}

static void a_slice_missing_where_the_thickness_changes_is_a_gap(void **state G_GNUC_UNUSED)
{
    check(2.5, CONSECUTIVE, ONE_SKIPPED, "2.5 2.5 6.25/5! 5 5");
    check(4, CONSECUTIVE, ONE_SKIPPED, "4 4 8.08/7! 7 7");
    check(5, CONSECUTIVE, ONE_SKIPPED, "5 5 4.375/1.25! 1.25 1.25");
}

static void a_series_averaged_under_its_old_thickness_has_no_gap(void **state G_GNUC_UNUSED)
{
    check(1, 5, 10, "5 5 5 5 5");
    check(2.5, 2, 4, "5 5 5 5 3.75");
    check(1, 5, 10, "5 5 10! 5 5");
}

static void gaps_are_found_exactly_among_rounded_positions(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round_number = 0; round_number < 2000; round_number++) {
        const double step = g_rand_double_range(random, 0.45, 6);
        const double thickness = step * g_rand_double_range(random, 0.8, 1.6);
        const double start = g_rand_double_range(random, -500, 500);
        const int sign = g_rand_int_range(random, -1, 2);
        SlicePlace slices[MOST];
        bool missing_before[MOST] = {false};
        for (int i = 0, number = 0; i < MOST; i++, number++) {
            missing_before[i] = i > 0 && g_rand_double(random) < 0.05;
            number += missing_before[i] ? g_rand_int_range(random, 1, 4) : 0;
            const double depth = round((start + number * step) * 10) / 10;
            slices[i] = (SlicePlace){depth, thickness, 1000 + sign * number, false};
        }
        gaps_mark(slices, MOST);
        for (int i = 0; i < MOST; i++)
            if (slices[i].gap_before != missing_before[i])
                fail_msg("slice %d in round %d, at a step of %g mm", i, round_number, step);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_change_of_step_is_no_gap),
        cmocka_unit_test(missing_slices_are_gaps),
        cmocka_unit_test(new_numbers_hide_no_gap),
        cmocka_unit_test(a_slice_missing_where_the_thickness_changes_is_a_gap),
        cmocka_unit_test(a_series_averaged_under_its_old_thickness_has_no_gap),
        cmocka_unit_test(gaps_are_found_exactly_among_rounded_positions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

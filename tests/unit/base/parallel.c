#include "orbitd/base/parallel.h"

#include <cmocka.h>
#include <stdatomic.h>

enum {
    THREADS = 4,
    OUTER = 7,
    INNER = 50,
    FIRST_FAILURE = 20
};

static bool count_turn(void *counts, int index, G_GNUC_UNUSED GError **error)
{
    ((atomic_int *)counts)[index]++;
    return true;
}

static bool run_inner_loop(void *counts, int index, GError **error)
{
    return parallel_for(INNER, count_turn, (atomic_int *)counts + (ptrdiff_t)index * INNER, error);
}

static void loops_within_loops_take_every_turn_once(void **state G_GNUC_UNUSED)
{
    static atomic_int counts[OUTER * INNER];
    for (int round = 1; round <= 300; round++) {
        assert_true(parallel_for(OUTER, run_inner_loop, counts, NULL));
        for (int i = 0; i < OUTER * INNER; i++)
            assert_int_equal(counts[i], round);
    }
    assert_true(parallel_for(0, count_turn, NULL, NULL));
}

static bool fail_late_turns(G_GNUC_UNUSED void *context, int index, GError **error)
{
    g_usleep(index == FIRST_FAILURE ? 2000 : 0);
    return index < FIRST_FAILURE || error_set(error, ERROR_MALFORMED, "turn %d", index);
}

static void the_error_is_that_of_the_lowest_turn(void **state G_GNUC_UNUSED)
{
    g_autoptr(GError) error = NULL;
    assert_false(parallel_for(INNER, fail_late_turns, NULL, &error));
    assert_string_equal(error->message, "turn 20");
}

/* It returns only if all the turns are under way at once. */
static bool wait_for_all(void *arrived, G_GNUC_UNUSED int index, G_GNUC_UNUSED GError **error)
{
    for (++*(atomic_int *)arrived; *(atomic_int *)arrived < THREADS;)
        g_usleep(100);
    return true;
}

static void all_configured_threads_take_part(void **state G_GNUC_UNUSED)
{
    atomic_int arrived = 0;
    assert_true(parallel_for(THREADS, wait_for_all, &arrived, NULL));
    assert_int_equal(arrived, THREADS);
}

int main(void)
{
    parallel_configure(THREADS);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loops_within_loops_take_every_turn_once),
        cmocka_unit_test(the_error_is_that_of_the_lowest_turn),
        cmocka_unit_test(all_configured_threads_take_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

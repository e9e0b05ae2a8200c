#include "orbitd/volume/ring.h"

#include <cmocka.h>
#include <glib.h>
#include <math.h>

enum {
    MOST = 6
};

/* Of the closed path that reaches each angle at the given radius. */
static double cost_of(const PolarMap *map, const int *radii)
{
    double cost = 0;
    for (int angle = 0; angle < map->angles; angle++) {
        int next = (angle + 1) % map->angles, to = radii[next];
        const float *here = map->boundary + (size_t)angle * map->radii;
        for (int radius = MIN(radii[angle], to); radius < MAX(radii[angle], to); radius++)
            cost += 2.0 - here[radius] - here[radius + 1];
        cost += 2.0 - here[to] - map->boundary[next * map->radii + to];
    }
    return cost;
}

static double brute_force(const PolarMap *map)
{
    double best = INFINITY;
    for (int path = 0; path < (int)pow(map->radii, map->angles); path++) {
        int radii[MOST] = {0};
        for (int angle = 0, rest = path; angle < map->angles; angle++, rest /= map->radii)
            radii[angle] = rest % map->radii;
        best = fmin(best, cost_of(map, radii));
    }
    return best;
}

static void the_path_is_closed_and_costs_the_optimum(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 400; round++) {
        float cells[MOST * MOST];
        for (int i = 0; i < MOST * MOST; i++)
            cells[i] = round % 2 ? (float)g_rand_double(chance) : (float)g_rand_boolean(chance);
        const PolarMap map = {g_rand_int_range(chance, 2, MOST + 1),
                              g_rand_int_range(chance, 1, MOST), cells};
        int radii[MOST] = {0};
        double cost = ring_search(&map, radii);
        assert_double_equal(cost, cost_of(&map, radii), 1e-9);
        assert_double_equal(cost, brute_force(&map), 1e-9);
    }
}

static void a_break_in_the_ring_is_bridged(void **state G_GNUC_UNUSED)
{
    float cells[24][10] = {0};
    int radii[24];
    for (int angle = 3; angle < 22; angle++)
        cells[angle][6] = 1;
    ring_search(&(PolarMap){24, 10, cells[0]}, radii);
    for (int angle = 0; angle < 24; angle++)
        assert_int_equal(radii[angle], 6);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_path_is_closed_and_costs_the_optimum),
        cmocka_unit_test(a_break_in_the_ring_is_bridged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

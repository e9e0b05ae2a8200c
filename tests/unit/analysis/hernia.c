#include "analysis/segment/hernia.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

enum {
    SIDE = 40,
    FLOOR = 10, /* air lies below this plane */
    DRAWN = 14, /* the outline ends at this one */
};

/* The lowest plane of the outline, in a row, over a floor of this density. */
static int lowest_plane(float floor_hu, float below_hu, int row, int drawn)
{
    const Vec3 steps[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const Grid grid = grid_centred((Vec3){0}, steps, (const int[]){SIDE, SIDE, SIDE});
    g_autoptr(Volume) image = volume_new(&grid);
    g_autoptr(Volume) orbit = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++) {
        const int plane = (int)(i / SIDE / SIDE);
        image->voxels[i] = plane <= FLOOR ? below_hu : plane == FLOOR + 1 ? floor_hu : -90;
        orbit->voxels[i] = plane >= drawn ? 1 : 0;
    }
    hernia_include(image, orbit);
    int plane = 0;
    while (orbit->voxels[grid_offset(&grid, SIDE / 2, row, plane)] <= REGION_LEVEL)
        plane++;
    return plane;
}

static void only_bare_fat_beside_a_sinus_is_added(void **state G_GNUC_UNUSED)
{
    assert_int_equal(lowest_plane(-300, -1000, SIDE / 2, DRAWN), FLOOR + 1);
    assert_int_equal(lowest_plane(50, -1000, SIDE / 2, DRAWN), FLOOR + 2);
    assert_int_equal(lowest_plane(-90, -90, SIDE / 2, DRAWN), DRAWN);
    assert_int_equal(lowest_plane(-90, NAN, SIDE / 2, DRAWN), DRAWN);
    assert_int_equal(lowest_plane(-300, -1000, 5, DRAWN), DRAWN);
    /* A wall too thin to see, just beyond a sound outline. */
    assert_int_equal(lowest_plane(-120, -1000, SIDE / 2, FLOOR + 2), FLOOR + 2);
}

static void the_blurred_edge_of_fat_counts_only_if_it_reaches_air(void **state G_GNUC_UNUSED)
{
    assert_int_equal(lowest_plane(-300, -1000, SIDE / 2, FLOOR + 2), FLOOR + 1);
    /* Small cells of the ethmoid blur to such values. */
    assert_int_equal(lowest_plane(-300, -400, SIDE / 2, FLOOR + 2), FLOOR + 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_bare_fat_beside_a_sinus_is_added),
        cmocka_unit_test(the_blurred_edge_of_fat_counts_only_if_it_reaches_air),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analysis/segment/entrance.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

enum {
    SIDE = 64
};

#define RADIUS_MM 18.0

typedef struct {
    double drawn_mm; /* where the network's outline begins, behind the rim */
    float soft_hu, bone_hu;
    double plate_mm; /* how far metal stands before a quarter of the rim */
    double scale;
} Case;

/* The volume of a round shaft in a block of bone whose face is tilted, or NAN if it is left open.
 */
static double closed_ml(Case c)
{
    const Vec3 steps[3] = {{c.scale, 0, 0}, {0, c.scale, 0}, {0, 0, c.scale}};
    const Grid grid = grid_centred((Vec3){0}, steps, (const int[]){SIDE, SIDE, SIDE});
    g_autoptr(Volume) image = volume_new(&grid);
    g_autoptr(Volume) orbit = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++) {
        const Vec3 p = grid_point_at(&grid, i);
        const double behind = p.y + 12 + 0.3 * p.x, within = RADIUS_MM - hypot(p.x, p.z);
        const bool plate = p.z > 0 && p.x < -13 && behind > -c.plate_mm && within < 0;
        const double bone = CLAMP(0.5 + MIN(behind, -within) / 2, 0, 1);
        image->voxels[i] = (float)(c.soft_hu + (c.bone_hu - c.soft_hu) * bone);
        image->voxels[i] = plate && c.plate_mm > 0 ? 3000 : image->voxels[i];
        const double inside = MIN(MIN(within, behind - c.drawn_mm), 20 - p.y);
        orbit->voxels[i] = (float)CLAMP(0.5 + inside / 2, 0, 1);
    }
    const double drawn_ml = region_ml(orbit);
    if (entrance_close(image, 1, orbit))
        return region_ml(orbit);
    assert_float_equal(region_ml(orbit), drawn_ml, 0);
    return NAN;
}

static void only_the_bone_places_the_entrance(void **state G_GNUC_UNUSED)
{
    const double plain = closed_ml((Case){0, -90, 900, 0, 1});
    assert_float_equal(plain, G_PI * RADIUS_MM * RADIUS_MM * 32 / 1000, 1);
    const Case others[] = {{-3, -90, 900, 0, 1}, {3, -90, 900, 0, 1}, {0, 60, 900, 0, 1},
                           {0, -90, 500, 0, 1},  {0, -90, 900, 4, 1}, {0, -90, 900, 0, 1.25}};
    for (size_t i = 0; i < G_N_ELEMENTS(others); i++)
        assert_float_equal(closed_ml(others[i]), plain, 0.3);
}

static void without_a_rim_the_outline_stays(void **state G_GNUC_UNUSED)
{
    assert_true(isnan(closed_ml((Case){0, -90, 100, 0, 1})));
    assert_true(isnan(closed_ml((Case){0, 300, 900, 0, 1}))); /* as in the glare of shields */
    assert_true(isnan(closed_ml((Case){0, -90, NAN, 0, 1})));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(only_the_bone_places_the_entrance),
                                       cmocka_unit_test(without_a_rim_the_outline_stays)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "analysis/quality/defacing.h"

#include "../volume/solids.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

static double nothing(Vec3 point G_GNUC_UNUSED)
{
    return 0;
}

/* A globe of 12 mm radius at the origin, of which nothing is drawn before `drawn_y`, in an image
 * that is blank before `blank_y`. */
static bool passes(double blank_y, double drawn_y)
{
    g_autoptr(Volume) globe = ball_region((Vec3){0}, 12);
    g_autoptr(Volume) image = volume_new(&globe->grid);
    for (size_t i = 0; i < grid_count(&image->grid); i++) {
        const double y = grid_point_at(&image->grid, i).y;
        image->voxels[i] = y < blank_y ? 0 : 100;
        globe->voxels[i] = y < drawn_y ? 0 : globe->voxels[i];
    }
    g_autofree FakeScan *fake = axial_scan(nothing, 60, 1, 1);
    const Drawing drawing = {image, globe, true, region_ml(globe)};
    return defacing_check((Drawing[]){drawing, drawing}, NULL, &fake->scan, &(Pose){0}, NULL);
}

static void a_blank_in_the_globe_is_seen_wherever_the_outline_ends(void **state G_GNUC_UNUSED)
{
    assert_false(passes(-9, -12));
    assert_false(passes(-9, -9));
    assert_false(passes(-9, -7));
}

static void blank_air_before_the_lids_is_no_defacing(void **state G_GNUC_UNUSED)
{
    assert_true(passes(-14, -12));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_blank_in_the_globe_is_seen_wherever_the_outline_ends),
        cmocka_unit_test(blank_air_before_the_lids_is_no_defacing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

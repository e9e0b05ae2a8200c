#include "analysis/segment/lumps.h"

#include "../volume/solids.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"

#include <cmocka.h>

#define MASS_HU 60.0
#define FAT_HU (-90.0)
#define RADIUS_MM 8.0

static double ball_ml(double radius)
{
    return 4 * G_PI / 3 * pow(radius, 3) / 1000;
}

static Volume *empty_map(void)
{
    Grid grid = cube_grid(1.25, 40);
    return volume_new(&grid);
}

static void speckle(Volume *map, GRand *chance)
{
    for (size_t i = 0; i < grid_count(&map->grid); i++)
        if (g_rand_double(chance) < 0.01)
            map->voxels[i] = 1 - map->voxels[i];
}

static void any_balls_come_apart_through_speckle(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(4);
    for (guint round = 0; round < 8; round++) {
        g_autoptr(Volume) map = empty_map();
        Vec3 axes[3], centres[3];
        random_axes(chance, axes);
        double radii[3];
        for (guint i = 0; i < round % 4; i++) {
            centres[i] = vec3_scale(axes[i], 14.5);
            radii[i] = 8.5 - 1.5 * i - g_rand_double(chance);
            paint_ball(map, centres[i], radii[i], 1);
        }
        speckle(map, chance);
        g_autoptr(GPtrArray) lumps = lumps_split(map, 0.2);
        assert_int_equal(lumps->len, round % 4);
        for (guint i = 0; i < round % 4; i++) {
            assert_double_equal(region_ml(lumps->pdata[i]) / ball_ml(radii[i]), 1, 0.08);
            assert_true(vec3_length(vec3_sub(region_centre(lumps->pdata[i]), centres[i])) < 0.4);
        }
    }
}

static void the_tiny_and_the_faint_go_and_hide_nothing(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) map = empty_map();
    paint_ball(map, (Vec3){-10, 0, 0}, 10, 1);
    for (size_t i = 0; i < grid_count(&map->grid); i++)
        map->voxels[i] *= 0.58F;
    paint_ball(map, (Vec3){12, 12, 0}, 3, 1);
    paint_ball(map, (Vec3){12, -10, 0}, 4.5, 1);
    g_autoptr(GPtrArray) lumps = lumps_split(map, 0.2);
    assert_int_equal(lumps->len, 1);
    assert_true(region_contains(lumps->pdata[0], (Vec3){12, -10, 0}));
}

static void a_hollow_mass_counts_whole(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) map = empty_map();
    paint_ball(map, (Vec3){-11, 0, 0}, 11, 1);
    paint_ball(map, (Vec3){-11, 0, 0}, 8, -1);
    paint_ball(map, (Vec3){13, 0, 0}, 10, 1);
    g_autoptr(GPtrArray) lumps = lumps_split(map, 0.2);
    assert_int_equal(lumps->len, 2);
    assert_double_equal(region_ml(lumps->pdata[0]) / ball_ml(11), 1, 0.02);
    assert_double_equal(region_ml(lumps->pdata[1]) / ball_ml(10), 1, 0.02);
}

/* A ball in fat, as an axial slice of 5 mm shows it. */
static double thick_slice(Vec3 point)
{
    double half = sqrt(fmax(RADIUS_MM * RADIUS_MM - point.x * point.x - point.y * point.y, 0));
    double within = fmin(point.z + 2.5, half) - fmax(point.z - 2.5, -half);
    return FAT_HU + (MASS_HU - FAT_HU) * fmax(within, 0) / 5;
}

static void thick_slices_do_not_mix_fat_into_the_mean(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) region = empty_map();
    paint_ball(region, (Vec3){0}, RADIUS_MM, 1);
    for (int side = 60; side < 70; side += 2) { /* which moves the slices over the ball */
        g_autofree FakeScan *fake = axial_scan(thick_slice, side, 0.5, 5);
        g_autoptr(Volume) image = NULL;
        assert_true(resample_scan(&fake->scan, &region->grid, 1, &image, NULL));
        assert_double_equal(lumps_mean(region, image, (Vec3){0, 0, 5}), MASS_HU, 6);
        assert_true(lumps_mean(region, image, (Vec3){0}) < MASS_HU - 10);
    }
}

static void the_mean_takes_what_there_is(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) sheet = empty_map();
    g_autoptr(Volume) image = empty_map();
    for (size_t i = 0; i < grid_count(&sheet->grid); i++) {
        Vec3 point = grid_point_at(&sheet->grid, i);
        sheet->voxels[i] = point.z > 0 && point.z < 1 ? 1 : 0;
        image->voxels[i] = point.x < 0 ? NAN : (float)(sheet->voxels[i] > 0 ? MASS_HU : FAT_HU);
    }
    assert_double_equal(lumps_mean(sheet, image, (Vec3){0, 0, 5}), MASS_HU, 1e-6);
    g_autoptr(Volume) unseen = empty_map();
    paint_ball(unseen, (Vec3){-12, 0, 0}, 6, 1);
    assert_true(isnan(lumps_mean(unseen, image, (Vec3){0, 0, 1})));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_balls_come_apart_through_speckle),
        cmocka_unit_test(the_tiny_and_the_faint_go_and_hide_nothing),
        cmocka_unit_test(a_hollow_mass_counts_whole),
        cmocka_unit_test(thick_slices_do_not_mix_fat_into_the_mean),
        cmocka_unit_test(the_mean_takes_what_there_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

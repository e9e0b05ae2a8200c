#include "orbitd/volume/resample.h"

#include "orbitd/volume/scan_view.h"
#include "solids.h"

#include <cmocka.h>

static double slope(Vec3 p)
{
    return 3 * p.x - 5 * p.y + 7 * p.z;
}

static Volume *resampled(const FakeScan *fake, Grid grid)
{
    Volume *volume = NULL;
    assert_true(resample_scan(&fake->scan, &grid, 1, &volume, NULL));
    return volume;
}

static void any_geometry_gives_the_values_at_their_places(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 30; round++) {
        Vec3 axes[3];
        random_axes(chance, axes);
        g_autofree FakeScan *fake =
            fake_scan(slope, axes, 70, g_rand_double_range(chance, 0.5, 1.5),
                      g_rand_double_range(chance, 0.5, 5), g_rand_double_range(chance, -0.4, 0.4));
        g_autoptr(Volume) volume =
            resampled(fake, cube_grid(g_rand_double_range(chance, 0.7, 3), 8));
        for (size_t i = 0; i < grid_count(&volume->grid); i++)
            assert_true(fabs(volume->voxels[i] - slope(grid_point_at(&volume->grid, i))) < 1.5);
    }
}

static void uneven_steps_are_taken_from_the_positions(void **state G_GNUC_UNUSED)
{
    g_autofree FakeScan *fake = axial_scan(slope, 40, 1, 1);
    for (int i = 21; i < fake->scan.count; i++)
        fake->slices[i].position.z *= 4;
    g_autoptr(Volume) volume = resampled(fake, cube_grid(1, 24));
    for (size_t i = 0; i < grid_count(&volume->grid); i++) {
        Vec3 point = grid_point_at(&volume->grid, i);
        assert_true(fabs(volume->voxels[i] - slope(point)) < (fabs(point.z) < 3 ? 5 : 0.01));
    }
}

static void what_the_scan_does_not_cover_is_nan(void **state G_GNUC_UNUSED)
{
    g_autofree FakeScan *fake = axial_scan(slope, 20, 1, 2);
    for (int i = 6; i < fake->scan.count; i++)
        fake->slices[i].position.z += 2;
    fake->slices[6].gap_before = true;
    g_autoptr(Volume) volume = resampled(fake, cube_grid(1, 32));
    for (size_t i = 0; i < grid_count(&volume->grid); i++) {
        Vec3 p = grid_point_at(&volume->grid, i);
        bool covered =
            fabs(p.x) < 10 && fabs(p.y) < 10 && p.z > -11 && p.z < 13 && fabs(p.z - 2) > 1;
        assert_int_equal(!isnan(volume->voxels[i]), covered);
    }
    assert_true(scan_has_gap(&fake->scan, -5, 1.1));
    assert_false(scan_has_gap(&fake->scan, -5, 0.9));
}

static void only_needed_slices_are_read_and_each_once(void **state G_GNUC_UNUSED)
{
    g_autofree FakeScan *fake = axial_scan(slope, 100, 2, 1);
    const Grid grids[2] = {cube_grid(1, 8), cube_grid(1, 16)};
    Volume *volumes[2];
    assert_true(resample_scan(&fake->scan, grids, 2, volumes, NULL));
    for (int i = 0; i < fake->scan.count; i++)
        assert_int_equal(fake->reads[i], abs(i - 50) <= 9);
    volume_free(volumes[0]);
    volume_free(volumes[1]);
}

static void a_read_error_is_passed_on(void **state G_GNUC_UNUSED)
{
    g_autofree FakeScan *fake = axial_scan(slope, 20, 1, 1);
    fake->damaged_slice = 10;
    Grid grid = cube_grid(1, 8);
    Volume *volume = NULL;
    g_autoptr(GError) error = NULL;
    assert_false(resample_scan(&fake->scan, &grid, 1, &volume, &error));
    assert_true(g_error_matches(error, ORBITD_ERROR, ERROR_MALFORMED));
    assert_null(volume);
}

static void a_thinned_scan_keeps_its_ends_and_gaps_and_reads_no_more(void **state G_GNUC_UNUSED)
{
    g_autofree FakeScan *fake = axial_scan(slope, 40, 1, 1);
    fake->slices[23].gap_before = true;
    g_autoptr(ScanView) view = scan_view_thinned(&fake->scan, 5.2);
    const int kept[] = {0, 5, 10, 15, 20, 22, 23, 28, 33, 38, fake->scan.count - 1};
    assert_int_equal(view->scan.count, G_N_ELEMENTS(kept));
    assert_memory_equal(view->kept, kept, sizeof kept);
    assert_true(view->scan.slices[6].gap_before);
    const Grid grid = grid_centred((Vec3){0, 0, -12}, (Vec3[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}},
                                   (int[]){4, 4, 4});
    g_autoptr(Volume) volume = NULL;
    assert_true(resample_scan(&view->scan, &grid, 1, &volume, NULL));
    for (size_t i = 0; i < grid_count(&grid); i++)
        assert_true(fabs(volume->voxels[i] - slope(grid_point_at(&grid, i))) < 0.01);
    for (int slice = 0; slice < 20; slice++)
        assert_true(slice % 5 == 0 || fake->reads[slice] == 0);
}

static void a_halved_volume_has_the_mean_of_eight_at_their_middle(void **state G_GNUC_UNUSED)
{
    const Grid grid = cube_grid(1.5, 5);
    g_autoptr(Volume) fine = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++)
        fine->voxels[i] = (float)slope(grid_point_at(&grid, i)) + (i % 2 == 0 ? 7.0F : -7.0F);
    g_autoptr(Volume) halved = volume_halved(fine);
    assert_int_equal(grid_count(&halved->grid), 8);
    for (size_t i = 0; i < 8; i++)
        assert_true(fabs(halved->voxels[i] - slope(grid_point_at(&halved->grid, i))) < 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_geometry_gives_the_values_at_their_places),
        cmocka_unit_test(uneven_steps_are_taken_from_the_positions),
        cmocka_unit_test(what_the_scan_does_not_cover_is_nan),
        cmocka_unit_test(only_needed_slices_are_read_and_each_once),
        cmocka_unit_test(a_read_error_is_passed_on),
        cmocka_unit_test(a_thinned_scan_keeps_its_ends_and_gaps_and_reads_no_more),
        cmocka_unit_test(a_halved_volume_has_the_mean_of_eight_at_their_middle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

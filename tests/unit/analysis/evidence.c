/* What is read from the image around an outline: coverage, contents and motion. */
#include "../volume/solids.h"
#include "analysis/measure/contents.h"
#include "analysis/quality/align.h"
#include "analysis/quality/motion.h"
#include "analysis/segment/coverage.h"

#include <cmocka.h>

static Coverage coverage_between(double start, double end, bool draws_on)
{
    g_autofree FakeScan *fake = axial_scan(NULL, 40, 1, 1);
    g_autoptr(Volume) region = ball_region((Vec3){0}, 12);
    g_autoptr(Volume) image = volume_new(&region->grid);
    for (size_t i = 0; i < grid_count(&image->grid); i++)
        if (grid_point_at(&image->grid, i).z > end || grid_point_at(&image->grid, i).z < start) {
            image->voxels[i] = NAN;
            region->voxels[i] *= (float)draws_on;
        }
    return coverage_of_region(&fake->scan, image, region, 0.06);
}

static void a_cut_counts_whether_or_not_the_model_draws_on(void **state G_GNUC_UNUSED)
{
    for (int draws_on = 0; draws_on < 2; draws_on++) {
        assert_int_equal(coverage_between(-20, 11.5, draws_on), COVERAGE_WHOLE);
        assert_int_equal(coverage_between(-20, 10, draws_on), COVERAGE_CUT);
        assert_int_equal(coverage_between(-20, -5, draws_on), COVERAGE_CUT);
        assert_int_equal(coverage_between(-10, 10, draws_on), COVERAGE_CUT);
    }
}

static Contents with_spot(Vec3 where, float hu, double noise)
{
    g_autofree FakeScan *fake = axial_scan(NULL, 40, 1, 1);
    g_autoptr(GRand) chance = g_rand_new_with_seed(5);
    g_autoptr(Volume) region = ball_region((Vec3){0}, 12);
    g_autoptr(Volume) image = ball_region(where, 1.5);
    for (size_t i = 0; i < grid_count(&image->grid); i++)
        image->voxels[i] =
            image->voxels[i] * hu + (float)g_rand_double_range(chance, -noise, noise);
    return contents_inspect(&fake->scan, image, region, 0);
}

static void gas_and_metal_count_inside_and_noise_does_not(void **state G_GNUC_UNUSED)
{
    assert_true(with_spot((Vec3){3, -6, 2}, -1000, 60).gas.found);
    assert_true(with_spot((Vec3){3, -6, 2}, 900, 60).dense.found);
    assert_true(with_spot((Vec3){0, 11.5, 0}, 3000, 60).dense.found);
    assert_false(with_spot((Vec3){0, -12.5, 0}, -1000, 60).gas.found);
    assert_false(with_spot((Vec3){12, 0, 0}, 900, 60).dense.found);
    Contents noisy = with_spot((Vec3){0}, 100, 200);
    assert_false(noisy.gas.found || noisy.dense.found);
}

static double still(Vec3 p)
{
    return 300 * (sin(p.x / 7 + p.z / 9) + cos(p.y / 8 - p.z / 11) * sin(p.x / 13 + p.z / 8));
}

static double slipped(Vec3 p)
{
    return still((Vec3){p.x - (p.z > 1 ? 3 : 0), p.y, p.z});
}

static double lifted(Vec3 p)
{
    return still((Vec3){p.x, p.y, p.z + (p.z > 1 ? 3 : 0)});
}

static double slipped_above_the_eyes(Vec3 p)
{
    return still((Vec3){p.x - (p.z > 20 ? 3 : 0), p.y, p.z});
}

static const Pose POSE = {{{-32, -25, 0}, {32, -25, 0}}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, 1};

static Motion motion_in(Field field)
{
    g_autofree FakeScan *fake = axial_scan(field, 170, 2, 1.25);

    MotionSigns motion = {.globes = MOTION_POSSIBLE};
    assert_true(motion_detect(&fake->scan, &POSE, &motion, NULL));
    return motion.globes;
}

static void a_move_through_the_globes_is_seen(void **state G_GNUC_UNUSED)
{
    assert_int_equal(motion_in(still), MOTION_NONE);
    assert_int_equal(motion_in(slipped), MOTION_CERTAIN);
    assert_int_equal(motion_in(lifted), MOTION_CERTAIN);
    assert_int_equal(motion_in(slipped_above_the_eyes), MOTION_NONE);
}

static double slipped_between_coronals(Vec3 p)
{
    return still((Vec3){p.x - (p.y > -24 ? 4 : 0), p.y, p.z});
}

static void a_coronal_series_is_searched_both_ways(void **state G_GNUC_UNUSED)
{
    const Field fields[] = {still, slipped, slipped_between_coronals};
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree FakeScan *fake =
            fake_scan(fields[i], (Vec3[]){{1, 0, 0}, {0, 0, -1}, {0, 1, 0}}, 170, 2, 1.25, 0);
        MotionSigns motion;
        assert_true(motion_detect(&fake->scan, &POSE, &motion, NULL));
        assert_int_equal(motion.globes != MOTION_NONE, i > 0);
        assert_double_equal(motion.axis.y, i == 2, 1e-9);
    }
}

static void alignment_recovers_a_shift(void **state G_GNUC_UNUSED)
{
    Grid grid = cube_grid(2, 48);
    grid.size[2] = 1;
    g_autoptr(Volume) first = volume_new(&grid);
    g_autoptr(Volume) second = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++) {
        first->voxels[i] = (float)still(grid_point_at(&grid, i));
        second->voxels[i] = (float)still(vec3_sub(grid_point_at(&grid, i), (Vec3){3, -1.5, 0}));
    }
    assert_true(vec3_length(vec3_sub(align_planes(first, second), (Vec3){3, -1.5, 0})) < 0.05);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_counts_whether_or_not_the_model_draws_on),
        cmocka_unit_test(gas_and_metal_count_inside_and_noise_does_not),
        cmocka_unit_test(a_move_through_the_globes_is_seen),
        cmocka_unit_test(a_coronal_series_is_searched_both_ways),
        cmocka_unit_test(alignment_recovers_a_shift),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

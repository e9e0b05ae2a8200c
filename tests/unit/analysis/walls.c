#include "../volume/solids.h"
#include "analysis/walls/search.h"
#include "analysis/walls/shape.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

#define FAT_HU (-80.0F)
#define BONE_HU 600.0F
#define DOME_MM 11.0 /* its radius on the wall */

enum {
    FLOOR = 8 * CHART_RAYS + 38,
    MEDIAL_WALL = 10 * CHART_RAYS,
    LATERAL_WALL = 8 * CHART_RAYS + 25,
};

/* One orbit of the mean shape, with a paraboloid on a wall. */
typedef struct {
    int cell;
    double depth_mm;
    bool left_out; /* of the outline, though the image shows it */
    bool cut;
    float around_hu, within_hu; /* the latter in the dome; 0 for air and fat */
    double muscle_mm;           /* the inferior rectus lies so far beyond the wall's place */
} Made;

static Chart placed(Side side)
{
    const double inward = side == SIDE_RIGHT ? 1 : -1, turn = side == SIDE_RIGHT ? 0.33 : 0.42;
    return (Chart){.frame = {.origin = {-30 * inward, 2 * inward, inward},
                             .step = {{inward * cos(turn), -sin(turn), 0},
                                      {inward * sin(turn), cos(turn), 0},
                                      {0, 0, 1}}}};
}

static double mean_at(int cell)
{
    while (SHAPE_MEAN[cell] == 0)
        cell += CHART_RAYS;
    return (float)SHAPE_MEAN[cell] * SHAPE_UNIT_MM;
}

static float share_within(double mm)
{
    return (float)CLAMP(0.5 + mm / 2, 0, 1);
}

static Drawing draw(Made made, Side side, Findings *findings)
{
    const Chart chart = placed(side);
    Grid grid = cube_grid(1, 64);
    grid.origin = vec3_add(grid.origin, chart.frame.origin);
    Volume *image = volume_new(&grid), *orbit = volume_new(&grid);
    const Vec3 middle = chart_point(&chart, made.cell, mean_at(made.cell));
    for (size_t i = 0; i < grid_count(&grid); i++) {
        double radius = 0;
        const int cell = chart_cell(&chart, grid_point_at(&grid, i), &radius);
        image->voxels[i] = made.around_hu != 0 ? made.around_hu : SCAN_AIR_HU;
        if (cell < 0)
            continue;
        const double wall = mean_at(cell);
        const double aside = vec3_length(vec3_sub(chart_point(&chart, cell, wall), middle));
        const double dome = made.depth_mm * fmax(1 - pow(aside / DOME_MM, 2), 0);
        const float hu = radius > wall && dome > 0 && made.within_hu != 0 ? made.within_hu : FAT_HU;
        image->voxels[i] += share_within(wall + dome - radius) * (hu - image->voxels[i]);
        orbit->voxels[i] = share_within(wall + (made.left_out ? 0 : dome) - radius);
    }
    Outline *muscle = findings_outline(findings, catalog_structure("inferior_rectus"), side);
    muscle->surface = volume_new(&grid);
    paint_ball(muscle->surface, chart_point(&chart, FLOOR, mean_at(FLOOR) + made.muscle_mm - 4), 3,
               1);
    if (made.cut)
        findings_outline(findings, catalog_subject(OF_ORBITS), side)->reason = g_strdup("Cut.");
    return (Drawing){image, orbit, true, NAN};
}

static Findings *search(Made right, Made left, double slices_mm)
{
    Findings *findings = findings_new();
    findings->pose = (Pose){.left = {1, 0, 0}, .back = {0, 1, 0}, .up = {0, 0, 1}};
    findings->slices_mm = slices_mm;
    const Drawing orbits[] = {draw(right, SIDE_RIGHT, findings), draw(left, SIDE_LEFT, findings)};
    walls_search(findings, orbits, false);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        volume_free((Volume *)orbits[side].image);
        volume_free(orbits[side].region);
    }
    return findings;
}

static const Displacement *only(const Findings *findings, Side side, const char *wall)
{
    assert_int_equal(findings->flags->len, 1);
    assert_int_equal(((Flag *)findings->flags->pdata[0])->side, side);
    assert_string_equal(findings->walls[side].displaced[0].walls[0], wall);
    return findings->walls[side].displaced;
}

static bool was_sought(const Findings *findings, Side side)
{
    return findings_search(findings, catalog_flag(WALLS_FLAG), side)->done;
}

static void a_dome_is_measured_on_its_own_side(void **state G_GNUC_UNUSED)
{
    const double area_cm2 = G_PI * DOME_MM * DOME_MM / 100;
    for (int left_out = 0; left_out < 2; left_out++) {
        g_autoptr(Findings) findings = search((Made){0}, (Made){FLOOR, 6, .left_out = left_out}, 1);
        const Displacement *found = only(findings, SIDE_LEFT, "floor");
        assert_double_equal(found->area_cm2, area_cm2, 0.9);
        assert_double_equal(found->added_ml, area_cm2 * 0.6 / 2, left_out ? 0.3 : 0.15);
        assert_true(found->from_mirror && found->muscles[0] == NULL);
        assert_true(findings->walls[SIDE_LEFT].mirrored && !findings->walls[SIDE_RIGHT].mirrored);
    }
    g_autoptr(Findings) findings = search((Made){MEDIAL_WALL, .depth_mm = 6}, (Made){0}, 1);
    only(findings, SIDE_RIGHT, "medial wall");
}

static void a_muscle_in_the_gap_is_named(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) touching = search((Made){FLOOR, 7, .muscle_mm = 2.5}, (Made){0}, 1);
    assert_null(only(touching, SIDE_RIGHT, "floor")->muscles[0]);
    g_autoptr(Findings) findings = search((Made){FLOOR, 7, .muscle_mm = 5}, (Made){0}, 1);
    assert_ptr_equal(only(findings, SIDE_RIGHT, "floor")->muscles[0],
                     catalog_structure("inferior_rectus"));
    assert_non_null(
        strstr(((Flag *)findings->flags->pdata[0])->text, "inferior rectus in the gap"));
}

static void the_shape_stands_in_for_an_orbit_that_is_broken_or_cut(void **state G_GNUC_UNUSED)
{
    const Made broken = {FLOOR, .depth_mm = 9};
    g_autoptr(Findings) both = search(broken, broken, 1);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        assert_int_equal(both->walls[side].count, 1);
        assert_false(both->walls[side].displaced[0].from_mirror || both->walls[side].mirrored);
    }
    g_autoptr(Findings) one = search((Made){.cut = true}, broken, 1);
    assert_false(only(one, SIDE_LEFT, "floor")->from_mirror || one->walls[SIDE_LEFT].mirrored);
    assert_false(was_sought(one, SIDE_RIGHT));
}

static void a_dent_needs_bone_and_is_not_blamed_on_the_other_side(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) bone =
        search((Made){LATERAL_WALL, -6, .around_hu = BONE_HU}, (Made){.around_hu = BONE_HU}, 1);
    assert_true(only(bone, SIDE_RIGHT, "lateral wall")->added_ml < -0.5);
    g_autoptr(Findings) gas = search((Made){LATERAL_WALL, .depth_mm = -6}, (Made){0}, 1);
    assert_int_equal(gas->flags->len, 0);
    assert_true(was_sought(gas, SIDE_RIGHT) && was_sought(gas, SIDE_LEFT));
}

static void a_raised_floor_needs_the_sinus_under_it(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) air = search((Made){FLOOR, .depth_mm = -6}, (Made){0}, 1);
    assert_true(only(air, SIDE_RIGHT, "floor")->added_ml < -0.5);
    g_autoptr(Findings) mass =
        search((Made){FLOOR, -6, .around_hu = 50}, (Made){.around_hu = 50}, 1);
    assert_int_equal(mass->flags->len, 0);
}

static void an_outline_that_is_no_orbit_is_not_said_to_be_searched(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) findings = findings_new();
    findings->pose = (Pose){.left = {1, 0, 0}, .back = {0, 1, 0}, .up = {0, 0, 1}};
    g_autoptr(Volume) shell = ball_region((Vec3){0}, 18);
    paint_ball(shell, (Vec3){0}, 14, -1);
    const Drawing drawing = {shell, shell, true, NAN};
    walls_search(findings, (Drawing[]){drawing, drawing}, false);
    assert_false(was_sought(findings, SIDE_LEFT) || findings->walls[SIDE_LEFT].mirrored);
}

static void on_thick_slices_only_fat_in_the_gap_counts(void **state G_GNUC_UNUSED)
{
    const Made whole = {.around_hu = 30}, fluid = {FLOOR, 8, .around_hu = 30, .within_hu = 30};
    g_autoptr(Findings) thin = search(fluid, whole, 1);
    only(thin, SIDE_RIGHT, "floor");
    g_autoptr(Findings) thick = search(fluid, whole, 5);
    assert_int_equal(thick->flags->len, 0);
    assert_false(was_sought(thick, SIDE_RIGHT));
    g_autoptr(Findings) fat = search((Made){FLOOR, 8, .around_hu = 30}, whole, 5);
    only(fat, SIDE_RIGHT, "floor");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dome_is_measured_on_its_own_side),
        cmocka_unit_test(a_muscle_in_the_gap_is_named),
        cmocka_unit_test(the_shape_stands_in_for_an_orbit_that_is_broken_or_cut),
        cmocka_unit_test(a_dent_needs_bone_and_is_not_blamed_on_the_other_side),
        cmocka_unit_test(a_raised_floor_needs_the_sinus_under_it),
        cmocka_unit_test(an_outline_that_is_no_orbit_is_not_said_to_be_searched),
        cmocka_unit_test(on_thick_slices_only_fat_in_the_gap_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

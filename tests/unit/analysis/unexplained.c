#include "analysis/segment/unexplained.h"

#include "../volume/solids.h"
#include "orbitd/volume/ellipsoid.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

#define MASS_HU 60.0F
#define FAT_HU (-90.0F)
#define ORBIT_MM 14.0
#define RADIUS_MM 7.0

static const Vec3 IN_ORBIT = {-3, 0, 0}, IN_SINUS = {0, 22, 0};

static Volume *ball(Vec3 centre, double radius, float within, float around)
{
    const Grid grid = cube_grid(1, 64);
    Volume *volume = volume_new(&grid);
    paint_ball(volume, centre, radius, 1);
    for (size_t i = 0; i < grid_count(&grid); i++)
        volume->voxels[i] = around + (within - around) * volume->voxels[i];
    return volume;
}

static void overlay(Volume *map, Vec3 centre, double radius, float chance)
{
    g_autoptr(Volume) more = ball(centre, radius, chance, 0);
    for (size_t i = 0; i < grid_count(&map->grid); i++)
        map->voxels[i] = MAX(map->voxels[i], more->voxels[i]);
}

static double outlined_on(Volume *map, const Volume *image, Modality modality, double slices_mm)
{
    g_autoptr(Volume) orbit = ball((Vec3){0}, ORBIT_MM, 1, 0);
    g_autoptr(Volume) globe = volume_new(&map->grid);
    unexplained_outline(map, &(Surroundings){image, modality, orbit, globe, slices_mm});
    return region_ml(map);
}

static double outlined_ml(Volume *map, const Volume *image, Modality modality)
{
    return outlined_on(map, image, modality, 1);
}

static void assert_ball_within_a_voxel(double ml)
{
    assert_double_equal(ellipsoid_ball_radius(ml), RADIUS_MM, 1);
}

static void the_image_settles_what_the_map_doubts(void **state G_GNUC_UNUSED)
{
    const struct {
        Modality modality;
        float mass, fat;
    } scans[] = {{MODALITY_CT, MASS_HU, FAT_HU}, {MODALITY_MR, 0.4F, 1}, {MODALITY_MR, 900, 2000}};
    for (size_t i = 0; i < G_N_ELEMENTS(scans); i++)
        for (int doubt = 0; doubt < 2; doubt++) {
            g_autoptr(Volume) image = ball(IN_ORBIT, RADIUS_MM, scans[i].mass, scans[i].fat);
            g_autoptr(Volume) map = ball(IN_ORBIT, RADIUS_MM + 3, doubt ? 0.6F : 0.2F, 0);
            overlay(map, IN_ORBIT, 4, 0.95F);
            assert_ball_within_a_voxel(outlined_ml(map, image, scans[i].modality));
        }
}

static void calcium_at_its_edge_stays_in_a_mass(void **state G_GNUC_UNUSED)
{
    const Vec3 speck = vec3_add(IN_ORBIT, (Vec3){RADIUS_MM, 0, 0});
    g_autoptr(Volume) image = ball(IN_ORBIT, RADIUS_MM, MASS_HU, FAT_HU);
    g_autoptr(Volume) calcium = ball(speck, 3, 700, 0);
    for (size_t i = 0; i < grid_count(&image->grid); i++)
        image->voxels[i] += calcium->voxels[i];
    g_autoptr(Volume) map = ball(IN_ORBIT, RADIUS_MM + 4, 0.7F, 0);
    overlay(map, IN_ORBIT, 4, 0.95F);
    assert_ball_within_a_voxel(outlined_ml(map, image, MODALITY_CT));
    assert_true(region_contains(map, speck));
}

static void a_mass_needs_a_sure_core(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) image = ball(IN_ORBIT, RADIUS_MM, MASS_HU, FAT_HU);
    g_autoptr(Volume) map = ball(IN_ORBIT, RADIUS_MM, 0.7F, 0);
    overlay(map, IN_ORBIT, 2, 0.99F);
    assert_double_equal(outlined_ml(map, image, MODALITY_CT), 0, 0);
}

static void thick_slices_need_a_larger_core(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) image = ball(IN_ORBIT, RADIUS_MM, MASS_HU, FAT_HU);
    for (int slices_mm = 3; slices_mm <= 5; slices_mm += 2) {
        g_autoptr(Volume) map = ball(IN_ORBIT, RADIUS_MM, 0.7F, 0);
        overlay(map, IN_ORBIT, 3.7, 0.99F);
        assert_int_equal(outlined_on(map, image, MODALITY_CT, slices_mm) > 0, slices_mm == 3);
    }
}

static void a_swollen_muscle_is_none(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) image = ball(IN_ORBIT, RADIUS_MM, MASS_HU, FAT_HU);
    g_autoptr(Volume) map = ball(IN_ORBIT, RADIUS_MM, 0.9F, 0);
    g_autoptr(Volume) muscle = ball(IN_ORBIT, RADIUS_MM, 0.4F, 0);
    unexplained_discount(map, muscle);
    assert_double_equal(outlined_ml(map, image, MODALITY_CT), 0, 0);
}

static void what_fills_a_sinus_counts_only_if_it_reaches_into_the_orbit(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) image = ball(IN_SINUS, RADIUS_MM, MASS_HU, FAT_HU);
    g_autoptr(Volume) map = ball(IN_SINUS, RADIUS_MM, 0.99F, 0);
    overlay(map, IN_ORBIT, 5, 0.99F);
    assert_true(outlined_ml(map, image, MODALITY_CT) > 0);
    assert_false(region_contains(map, IN_SINUS));

    const Vec3 at_wall = {0, ORBIT_MM + 2, 0};
    g_autoptr(Volume) through = ball(at_wall, RADIUS_MM, MASS_HU, FAT_HU);
    g_autoptr(Volume) reaching = ball(at_wall, RADIUS_MM, 0.99F, 0);
    assert_ball_within_a_voxel(outlined_ml(reaching, through, MODALITY_CT));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_image_settles_what_the_map_doubts),
        cmocka_unit_test(calcium_at_its_edge_stays_in_a_mass),
        cmocka_unit_test(a_mass_needs_a_sure_core),
        cmocka_unit_test(thick_slices_need_a_larger_core),
        cmocka_unit_test(a_swollen_muscle_is_none),
        cmocka_unit_test(what_fills_a_sinus_counts_only_if_it_reaches_into_the_orbit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

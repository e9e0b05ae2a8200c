/* The signs of the eye and the orbit, in solids and in made-up measurements. */
#include "../volume/solids.h"
#include "analysis/judge/lenses.h"
#include "analysis/judge/sizes.h"
#include "analysis/judge/swelling.h"
#include "analysis/measure/bellies.h"
#include "analysis/measure/chamber.h"
#include "analysis/measure/intrusions.h"

#include <cmocka.h>

/* The right eye lies at the origin, and looks along -y. */
static const Pose POSE = {{{0, 0, 0}, {64, 0, 0}}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, 1};
static const Vec3 FLAT[3] = {{0, 1, 0}, {1, 0, 0}, {0, 0, 1}};
static const Vec3 LENS = {2, 4.5, 4.5}, LENS_PLACE = {0, -7, 0};

static void add_solid(Volume *image, Vec3 centre, const Vec3 axes[3], Vec3 radii, float hu)
{
    g_autoptr(Volume) solid = volume_new(&image->grid);
    paint(solid, centre, axes, radii, 1);
    for (size_t i = 0; i < grid_count(&image->grid); i++)
        image->voxels[i] += solid->voxels[i] * (hu - image->voxels[i]);
}

static const Vec3 IN_TUMOUR = {-9, 17, -7};

static Contents with_solid(Vec3 where, Vec3 radii, float hu)
{
    g_autofree FakeScan *fake = axial_scan(NULL, 40, 1, 1);
    const Grid grid = cube_grid(1, 64);
    g_autoptr(Volume) globe = ball_region((Vec3){0}, 12);
    g_autoptr(Volume) orbit = volume_new(&grid);
    g_autoptr(Volume) image = volume_new(&grid);
    paint_ball(orbit, (Vec3){0, 8, 0}, 22, 1);
    add_solid(image, where, FLAT, radii, hu);
    g_autoptr(Volume) tumour = ball_region(IN_TUMOUR, 4);
    g_autoptr(GPtrArray) tumours = g_ptr_array_new_null_terminated(1, NULL, true);
    g_ptr_array_add(tumours, tumour);
    return intrusions_find(&fake->scan, &POSE, SIDE_RIGHT, &(Drawing){image, orbit, true, 44},
                           globe, tumours, 0);
}

static Contents in_orbit(Vec3 where, float hu)
{
    return with_solid(where, (Vec3){2, 2, 2}, hu);
}

static void a_body_on_the_wall_is_told_from_bone_within_the_outline(void **state G_GNUC_UNUSED)
{
    assert_true(with_solid((Vec3){0, 28, 0}, (Vec3){3, 3, 3}, 1100).dense.found);
    assert_true(with_solid((Vec3){0, 29, 0}, (Vec3){2.5, 2.5, 2.5}, 2000).dense.found);
    assert_false(with_solid((Vec3){0, 29, 0}, (Vec3){3, 25, 25}, 1100).dense.found);
    assert_false(with_solid((Vec3){0, 31, 0}, (Vec3){4.5, 3.5, 3.5}, 800).dense.found); /* a spur */
}

static void gas_and_dense_bodies_count_where_the_healthy_have_none(void **state G_GNUC_UNUSED)
{
    const Vec3 cone = {3, 19, 0}, on_globe = {13.5, 1, 0}, trochlea = {12, 0, 12};
    const Contents gas = in_orbit(cone, -1000);
    assert_true(gas.gas.found && !gas.dense.found);
    assert_true(vec3_length(vec3_sub(gas.gas.point, cone)) < 1.5);
    assert_true(in_orbit(cone, 800).dense.found);
    assert_false(in_orbit(cone, 300).dense.found);
    assert_false(in_orbit(on_globe, -1000).gas.found);
    assert_false(in_orbit(on_globe, 800).dense.found);
    assert_true(in_orbit(on_globe, 3000).dense.found);
    assert_false(in_orbit(trochlea, 800).dense.found);
    assert_false(in_orbit(IN_TUMOUR, 800).dense.found);
    assert_true(in_orbit(IN_TUMOUR, 3000).dense.found);
    assert_true(in_orbit((Vec3){9, 17, -7}, 800).dense.found);
    assert_true(in_orbit((Vec3){-12, 0, 12}, 800).dense.found);
    assert_false(in_orbit((Vec3){0, 31, 0}, -1000).gas.found); /* a sinus */
    assert_false(in_orbit((Vec3){0, 3, 0}, 3000).dense.found); /* the globe has its own flag */
}

static Volume *eye_image(const Volume *globe)
{
    Volume *image = volume_new(&globe->grid);
    add_solid(image, (Vec3){0}, FLAT, (Vec3){12, 12, 12}, 70);
    add_solid(image, (Vec3){0}, FLAT, (Vec3){11, 11, 11}, 10);
    return image;
}

static void expect_lens(Vec3 centre, double turn, Vec3 radii, double clot_mm, LensState state)
{
    g_autofree FakeScan *fake = axial_scan(NULL, 40, 1, 1);
    g_autoptr(Volume) globe = ball_region((Vec3){0}, 12);
    g_autoptr(Volume) image = eye_image(globe);
    const Vec3 axes[3] = {{-sin(turn), cos(turn), 0}, {cos(turn), sin(turn), 0}, {0, 0, 1}};
    add_solid(image, centre, axes, radii, 85);
    if (clot_mm > 0)
        add_solid(image, (Vec3){0, 6, 0}, FLAT, (Vec3){clot_mm, clot_mm, clot_mm}, 65);
    const Opacities found =
        opacities_find(&fake->scan, &POSE, &(Drawing){image, globe, true, 7}, 1, 0);
    const LensReading reading = lenses_read(&found, false);
    assert_int_equal(reading.state, state);
    assert_int_equal(reading.other != NULL, clot_mm > 0);
}

static void a_lens_is_found_where_it_lies(void **state G_GNUC_UNUSED)
{
    expect_lens(LENS_PLACE, 0, LENS, 0, LENS_IN_PLACE);
    expect_lens((Vec3){7 * sin(0.7), -7 * cos(0.7), 0}, 0.7, LENS, 0, LENS_IN_PLACE); /* a gaze */
    expect_lens((Vec3){0, -6, 0}, 0.8, LENS, 0, LENS_TILTED);
    expect_lens((Vec3){0, -5, 0}, 1.2, (Vec3){3.4, 3.5, 3.6}, 0, LENS_IN_PLACE); /* round */
    expect_lens((Vec3){0, 8.5, 0}, 0, LENS, 0, LENS_AWAY);
    expect_lens(LENS_PLACE, 0, (Vec3){0.5, 3, 3}, 0, LENS_UNSEEN); /* an artificial one */
    expect_lens(LENS_PLACE, 0, LENS, 4, LENS_IN_PLACE);
    expect_lens(LENS_PLACE, 0, (Vec3){0.5, 3, 3}, 6, LENS_UNSEEN);
}

static void measured(Findings *findings, const char *structure, const char *measure, double right,
                     double left)
{
    Measurement *found = findings_measurement(
        findings, findings_outline(findings, catalog_structure(structure), SIDE_RIGHT), measure);
    found->value[SIDE_RIGHT] = right, found->value[SIDE_LEFT] = left;
}

/* Frees the findings. Both globes have a tip of so many mm. */
static void expect_texts(Findings *findings, double tip_mm, const char *texts)
{
    g_autoptr(Volume) globe = ball_region((Vec3){0}, 12);
    paint_ball(globe, (Vec3){0, 7 + tip_mm, 0}, 5, 1);
    const Drawing drawing = {globe, globe, true, 7};
    findings->pose = POSE;
    judge_sizes(findings, (Drawing[]){drawing, drawing}, MODALITY_CT, 1);
    judge_swelling(findings, NULL);
    g_autoptr(GString) raised = g_string_new(NULL);
    EACH (Flag, flag, findings->flags)
        g_string_append(raised, flag->text);
    assert_string_equal(raised->str, texts);
    findings_free(findings);
}

static Findings *protruding(double right, double left, double left_length)
{
    Findings *findings = findings_new();
    measured(findings, "globe", "protrusion", right, left);
    measured(findings, "globe", "diameter", 24, left_length);
    return findings;
}

static void protrusion_names_the_side_that_moved(void **state G_GNUC_UNUSED)
{
    expect_texts(protruding(17, 19.9, 24), 0, "");
    expect_texts(protruding(17, 20, 24), 0, "The left globe protrudes 3.0 mm more than the other.");
    expect_texts(protruding(25, 24, 24), 0, "The right globe protrudes by 25.0 mm.");
    Findings *sunken = protruding(13, 17, 24);
    measured(sunken, "orbit", "volume", 28, 24);
    expect_texts(sunken, 0, "The right globe protrudes 4.0 mm less than the other.");
}

static void a_pointed_globe_is_tented_only_if_it_is_pushed(void **state G_GNUC_UNUSED)
{
    expect_texts(protruding(16, 22, 24), 0, "The left globe protrudes 6.0 mm more than the other.");
    expect_texts(protruding(16, 22, 25), 2,
                 "The left globe protrudes 6.0 mm more than the other."
                 "The left globe is pushed forward and its back is tented, which may be an "
                 "emergency.");
    expect_texts(protruding(16, 20, 28), 2,
                 "The left globe protrudes 4.0 mm more than the other, and is 4.0 mm longer.");
}

static void sizes_are_judged_alone_and_against_the_fellow(void **state G_GNUC_UNUSED)
{
    Findings *findings = findings_new();
    measured(findings, "medial_rectus", "thickness", 7, 7.2);
    measured(findings, "lateral_rectus", "thickness", 3, 5);
    measured(findings, "inferior_rectus", "thickness", 4.8, 3);
    measured(findings, "lacrimal_gland", "volume", 1.2, NAN);
    measured(findings, "globe", "chamber_depth", 1.8, 3);
    measured(findings, "globe", "diameter", 24, 24);
    expect_texts(
        findings, 0,
        "The right anterior chamber is 1.2 mm shallower than the other."
        "Muscle is enlarged in the right orbit: medial rectus 7.0 mm."
        "The right lacrimal gland is enlarged."
        "Muscle is enlarged in the left orbit: medial rectus 7.2 mm, lateral rectus 5.0 mm.");
}

static Volume *outlined(Findings *findings, const char *structure, Side side, Vec3 centre,
                        Vec3 radii)
{
    Grid grid = cube_grid(1, 64);
    Outline *outline = findings_outline(findings, catalog_structure(structure), side);
    paint(outline->surface = volume_new(&grid), centre, FLAT, radii, 1);
    outline->surface->grid.origin = vec3_add(grid.origin, POSE.eye[side]);
    return outline->surface;
}

static const Vec3 MEDIAL = {10, 18, 0}, GLAND = {-12, 2, 9};

/* The left orbit is sound. In the right one, only the globe, the nerve and the fat are drawn. */
static Findings *two_orbits(Drawing orbits[SIDE_COUNT])
{
    Findings *findings = findings_new();
    findings->pose = POSE;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        outlined(findings, "globe", side, (Vec3){0}, (Vec3){12, 12, 12});
        outlined(findings, "optic_nerve", side, (Vec3){0, 20, 0}, (Vec3){8, 2, 2});
        outlined(findings, "fat", side, (Vec3){0, 8, 0}, (Vec3){23, 23, 23});
        Volume *orbit = outlined(findings, "orbit", side, (Vec3){0, 8, 0}, (Vec3){23, 23, 23});
        orbits[side] = (Drawing){volume_new(&orbit->grid), orbit, true, 50};
    }
    const Vec3 muscle = {-MEDIAL.x, MEDIAL.y, MEDIAL.z};
    outlined(findings, "medial_rectus", SIDE_LEFT, muscle, (Vec3){10, 2, 3});
    add_solid((Volume *)orbits[SIDE_LEFT].image, vec3_add(POSE.eye[SIDE_LEFT], muscle), FLAT,
              (Vec3){10, 2, 3}, 130);
    outlined(findings, "lacrimal_gland", SIDE_LEFT, (Vec3){-GLAND.x, GLAND.y, GLAND.z},
             (Vec3){4, 4, 4});
    return findings;
}

/* Frees the findings and the images. */
static bool is_raised(Findings *findings, Drawing orbits[SIDE_COUNT], const char *flag)
{
    judge_swelling(findings, orbits);
    const bool raised = findings_has(findings, flag, SIDE_RIGHT);
    assert_int_equal(findings->flags->len, raised);
    findings_free(findings);
    for (Side side = 0; side < SIDE_COUNT; side++)
        volume_free((Volume *)orbits[side].image);
    return raised;
}

static bool belly_is_flagged(double mm, bool drawn)
{
    Drawing orbits[SIDE_COUNT];
    Findings *findings = two_orbits(orbits);
    if (drawn)
        outlined(findings, "medial_rectus", SIDE_RIGHT, MEDIAL, (Vec3){10, 2, 3});
    add_solid((Volume *)orbits[SIDE_RIGHT].image, MEDIAL, FLAT, (Vec3){14, mm / 2, 6}, 130);
    const Outline *muscle =
        findings_outline(findings, catalog_structure("medial_rectus"), SIDE_RIGHT);
    assert_double_equal(bellies_measure(findings, muscle, orbits).mm, mm, 0.6);
    return is_raised(findings, orbits, "muscle_enlarged");
}

static void a_muscle_that_is_drawn_too_thin_is_measured_by_the_image(void **state G_GNUC_UNUSED)
{
    for (int drawn = 0; drawn < 2; drawn++) {
        assert_true(belly_is_flagged(9, drawn));
        assert_false(belly_is_flagged(5, drawn));
    }
}

static void a_muscle_that_is_taken_for_fat_is_measured_too(void **state G_GNUC_UNUSED)
{
    Drawing orbits[SIDE_COUNT];
    Findings *findings = two_orbits(orbits);
    outlined(findings, "medial_rectus", SIDE_RIGHT, MEDIAL, (Vec3){10, 2, 3});
    add_solid((Volume *)orbits[SIDE_RIGHT].image, MEDIAL, FLAT, (Vec3){14, 5, 6}, 130);
    Volume *fat = findings_outline(findings, catalog_structure("fat"), SIDE_RIGHT)->surface;
    for (size_t i = 0; i < grid_count(&fat->grid); i++)
        fat->voxels[i] = orbits[SIDE_RIGHT].image->voxels[i] / 130;
    assert_true(is_raised(findings, orbits, "muscle_enlarged"));
}

static bool mass_raises(const char *flag, Vec3 centre, Quadrant quadrant)
{
    Drawing orbits[SIDE_COUNT];
    Findings *findings = two_orbits(orbits);
    Outline *mass = findings_add_outline(findings, catalog_subject(OF_MASSES), SIDE_RIGHT);
    mass->surface = ball_region(mass->centre = centre, 5);
    add_solid((Volume *)orbits[SIDE_RIGHT].image, centre, FLAT, (Vec3){5, 5, 5}, 130);
    mass->description = g_new0(Description, 1);
    mass->description->quadrant = quadrant;
    return is_raised(findings, orbits, flag);
}

static void a_mass_in_the_place_of_a_missing_part_names_it(void **state G_GNUC_UNUSED)
{
    assert_true(mass_raises("gland_enlarged", GLAND, QUADRANT_SUPEROLATERAL));
    assert_false(mass_raises("gland_enlarged", (Vec3){12, 2, 9}, QUADRANT_SUPEROMEDIAL));
    assert_true(mass_raises("muscle_enlarged", MEDIAL, QUADRANT_CENTRAL));
    assert_false(mass_raises("muscle_enlarged", (Vec3){4, 18, 0}, QUADRANT_CENTRAL));
}

/* The lens is drawn in its usual place, 3 mm behind the front of the globe. */
static double chamber_before(double lens_back_mm)
{
    g_autoptr(Findings) findings = findings_new();
    findings->pose = POSE;
    Volume *globe = outlined(findings, "globe", SIDE_RIGHT, (Vec3){0}, (Vec3){12, 12, 12});
    outlined(findings, "lens", SIDE_RIGHT, LENS_PLACE, LENS);
    g_autoptr(Volume) image = volume_new(&globe->grid);
    add_solid(image, vec3_step(LENS_PLACE, POSE.back, lens_back_mm), FLAT, LENS, 80);
    chamber_measure(findings, (Drawing[SIDE_COUNT]){{image, globe, true, 7}}, MODALITY_CT, 1);
    return findings_value(findings,
                          findings_outline(findings, catalog_subject(OF_GLOBES), SIDE_RIGHT),
                          "chamber_depth");
}

static void a_chamber_ends_where_the_image_shows_the_lens(void **state G_GNUC_UNUSED)
{
    for (int back = -1; back <= 2; back++)
        assert_double_equal(chamber_before(back), 3 + back, 0.3);
}

static void what_was_not_measured_was_not_looked_for(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) findings = findings_new();
    measured(findings, "globe", "protrusion", 17, NAN);
    measured(findings, "globe", "chamber_depth", 3, NAN);
    measured(findings, "medial_rectus", "thickness", 4, 4);
    judge_sizes(findings, (Drawing[SIDE_COUNT]){0}, MODALITY_CT, 1);
    judge_swelling(findings, NULL);
    EACH_ROW (row, FLAGS)
        for (Side side = 0; side < SIDE_COUNT; side++)
            assert_int_equal(findings_search(findings, row, side)->done,
                             side == SIDE_RIGHT && row == catalog_flag("protrusion_severe"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gas_and_dense_bodies_count_where_the_healthy_have_none),
        cmocka_unit_test(a_body_on_the_wall_is_told_from_bone_within_the_outline),
        cmocka_unit_test(a_lens_is_found_where_it_lies),
        cmocka_unit_test(protrusion_names_the_side_that_moved),
        cmocka_unit_test(a_pointed_globe_is_tented_only_if_it_is_pushed),
        cmocka_unit_test(sizes_are_judged_alone_and_against_the_fellow),
        cmocka_unit_test(a_muscle_that_is_drawn_too_thin_is_measured_by_the_image),
        cmocka_unit_test(a_muscle_that_is_taken_for_fat_is_measured_too),
        cmocka_unit_test(a_mass_in_the_place_of_a_missing_part_names_it),
        cmocka_unit_test(a_chamber_ends_where_the_image_shows_the_lens),
        cmocka_unit_test(what_was_not_measured_was_not_looked_for),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

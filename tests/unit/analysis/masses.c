/* Textbook masses in a made-up pair of orbits, with outlines that are exact. They test the logic of
 * the description and the pattern, and say nothing of their accuracy in patients. */
#include "../volume/solids.h"
#include "analysis/masses/describe.h"
#include "analysis/masses/pattern.h"
#include "analysis/masses/score.h"
#include "orbitd/volume/region.h"

#include <cmocka.h>

#define EYE_X 30.0
#define GLOBE_MM 12.0

/* Solids are in the left orbit, in mm from its eye. They give about the distance to their surface,
 * which is negative inside. */
static const Vec3 APEX = {-10, 42, 0};

typedef struct {
    Field solid;
    double hu, core_hu, edge_mm, wall_mm;
    bool erodes, bilateral, child, mr, no_parts, cut;
    const char *flag;
    Side side, flag_side;
    Vec3 nerve_shift;
} Case;

static Case now; /* a Field takes no context */

static double ellipsoid(Vec3 p, Vec3 centre, Vec3 radii)
{
    const Vec3 way = vec3_sub(p, centre);
    const double level = vec3_length((Vec3){way.x / radii.x, way.y / radii.y, way.z / radii.z});
    return (level - 1) * radii.x;
}

static double rod(Vec3 p, Vec3 from, Vec3 to, double radius)
{
    const Vec3 along = vec3_sub(to, from);
    const double share = vec3_dot(vec3_sub(p, from), along) / vec3_dot(along, along);
    return vec3_length(vec3_sub(p, vec3_step(from, along, CLAMP(share, 0, 1)))) - radius;
}

static double globe(Vec3 p)
{
    return vec3_length(p) - GLOBE_MM;
}

static double cavity(Vec3 p)
{
    const double depth = CLAMP(p.y / APEX.y, 0, 1);
    const double radius = 2 + 19 * (1 - depth * depth);
    return fmax(hypot(p.x - APEX.x * depth, p.z) - radius, p.y - APEX.y);
}

static double orbit(Vec3 p)
{
    return fmax(cavity(p), -6 - p.y);
}

enum {
    PARTS = 6
};
static const char *const PART_NAMES[PARTS] = {"lateral_rectus", "superior_group",
                                              "medial_rectus",  "inferior_rectus",
                                              "optic_nerve",    "lacrimal_gland"};

static double part(Vec3 p, int which, bool pushed)
{
    static const Vec3 STARTS[] = {{14, 0, 0}, {0, 0, 14}, {-14, 0, 0}, {0, 0, -14}};
    if (which == 5)
        return ellipsoid(p, (Vec3){12, 0, 12}, (Vec3){3, 6, 3});
    if (which == 4)
        return rod(vec3_step(p, now.nerve_shift, -pushed), (Vec3){-3, 13, 0}, APEX, 2);
    const Vec3 belly = vec3_step((Vec3){-5.5, 23, 0}, STARTS[which], 0.9);
    return fmin(rod(p, STARTS[which], belly, 1.8), rod(p, belly, APEX, 1.8));
}

static double cavernous(Vec3 p)
{
    return ellipsoid(p, (Vec3){-2, 22, 0}, (Vec3){7, 9, 6.5});
}

static double in_the_fossa(Vec3 p)
{
    return fmax(ellipsoid(p, (Vec3){12.5, 3, 12.5}, (Vec3){5.5, 9, 5.5}), orbit(p));
}

/* It fills the space between the globe and the wall, over a third of the way round. */
static double lymphoma(Vec3 p)
{
    const double spread = ellipsoid(p, (Vec3){13, 0, 13}, (Vec3){17, 8, 17});
    return fmax(spread, fmax(orbit(p), -globe(p)));
}

static double carcinoma(Vec3 p)
{
    const double lobes = fmin(ellipsoid(p, (Vec3){14, 12, 15}, (Vec3){8, 9, 8}),
                              rod(p, (Vec3){13, -2, 13}, (Vec3){3, 26, 11}, 3.5));
    return fmax(lobes, -globe(p));
}

static double melanoma(Vec3 p)
{
    return fmax(ellipsoid(p, (Vec3){5, 8, -5}, (Vec3){7, 7, 7}), globe(p) + 0.7);
}

static double superomedial_oval(Vec3 p)
{
    return ellipsoid(p, (Vec3){-13, 5, 12}, (Vec3){4.5, 8, 4.5});
}

static double under_the_roof(Vec3 p)
{
    return fmax(ellipsoid(p, (Vec3){-3, 12, 24}, (Vec3){13, 15, 9}), orbit(p));
}

static double across_the_cone(Vec3 p)
{
    return ellipsoid(p, (Vec3){4, 18, -9}, (Vec3){6, 7, 6});
}

static Vec3 from_eye(Vec3 point, Side side)
{
    return (Vec3){(side == SIDE_LEFT ? point.x : -point.x) - EYE_X, point.y + 20, point.z};
}

static double mixed(double outside, double inside, double distance, double edge_mm)
{
    return outside + (inside - outside) * CLAMP(0.5 - distance / edge_mm, 0, 1);
}

static double head_hu(Vec3 point)
{
    const Side side = point.x > 0 ? SIDE_LEFT : SIDE_RIGHT;
    const Vec3 p = from_eye(point, side);
    const bool affected = side == now.side || now.bilateral;
    const double wall = affected && now.wall_mm > 0 ? now.wall_mm : 2, within = cavity(p);
    double hu = mixed(mixed(40, p.y > -6 ? 900 : 40, within - wall, 1), -90, within, 1);
    for (int which = 0; within < 0 && which < PARTS; which++)
        hu = mixed(hu, 50, part(p, which, affected), 1);
    hu = mixed(hu, 10, globe(p), 1);
    if (!affected || (within > 0 && !now.erodes))
        return hu;
    const double distance = now.solid(p);
    return mixed(hu, now.core_hu > 0 && distance < -3.5 ? now.core_hu : now.hu, distance,
                 now.edge_mm ?: 1);
}

/* Of a solid, or with NULL of that part. */
static Volume *region_of(Field solid, int which, Side side)
{
    const Vec3 centre = {side == SIDE_LEFT ? EYE_X : -EYE_X, -4, 0};
    const Grid grid =
        grid_centred(centre, (Vec3[]){{1.1, 0, 0}, {0, 1.1, 0}, {0, 0, 1.1}}, (int[]){50, 58, 50});
    Volume *region = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++) {
        const Vec3 p = from_eye(grid_point_at(&grid, i), side);
        const double distance = solid != NULL ? solid(p) : part(p, which, side == now.side);
        region->voxels[i] = (float)mixed(0, 1, distance, 2.5);
    }
    return region;
}

static Description described(Case given)
{
    now = given;
    g_autofree FakeScan *fake = axial_scan(head_hu, 116, 0.8, 1);
    fake->scan.modality = given.mr ? MODALITY_MR : MODALITY_CT;
    g_autoptr(Findings) findings = findings_new();
    findings->pose =
        (Pose){{{-EYE_X, -20, 0}, {EYE_X, -20, 0}}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, 1};
    Socket sockets[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Outline *eye = findings_outline(findings, catalog_subject(OF_GLOBES), side);
        Outline *socket = findings_outline(findings, catalog_subject(OF_ORBITS), side);
        sockets[side] = (Socket){eye->surface = region_of(globe, 0, side),
                                 socket->surface = region_of(orbit, 0, side), true};
        for (int which = 0; which < PARTS && !given.no_parts; which++)
            findings_outline(findings, catalog_structure(PART_NAMES[which]), side)->surface =
                region_of(NULL, which, side);
    }
    const Description blank = description_blank(), *result = &blank;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (side != given.side && !given.bilateral)
            continue;
        Outline *mass = findings_add_outline(findings, catalog_subject(OF_MASSES), side);
        mass->surface = region_of(given.solid, 0, side);
        mass->reason = g_strdup(given.cut ? "The scan cuts it." : NULL);
        result = mass->description = g_memdup2(&blank, sizeof blank);
        const Setting setting = setting_of(findings, &fake->scan, sockets, side);
        assert_true(describe_mass(&setting, mass, NULL));
    }
    if (given.flag != NULL)
        findings_raise(findings, given.flag, given.flag_side, "roof", "is displaced", NULL);
    findings_sought(findings, "mass_found", !given.side, NULL);
    pattern_judge(findings, given.child);
    return *result;
}

static void assert_pattern(const Description *mass, MassPattern pattern, const char *reasons)
{
    g_autofree char *given = g_strjoinv("; ", (char **)mass->reasons);
    assert_string_equal(given, reasons);
    assert_int_equal(mass->pattern, pattern);
}

static void assert_neighbours(const Description *mass, const char *touched, const char *displaced)
{
    g_autoptr(GString) touches = g_string_new(NULL);
    g_autoptr(GString) displaces = g_string_new(NULL);
    EACH_NEIGHBOUR (neighbour, mass) {
        if (neighbour->touched == SIGN_PRESENT)
            g_string_append_printf(touches, " %s", neighbour->structure->name);
        if (neighbour->displaced == SIGN_PRESENT)
            g_string_append_printf(displaces, " %s", neighbour->structure->name);
    }
    assert_string_equal(g_strchug(touches->str), touched);
    assert_string_equal(g_strchug(displaces->str), displaced);
}

static void a_cavernous_malformation_is_benign_on_either_side(void **state G_GNUC_UNUSED)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Description mass =
            described((Case){cavernous, 55, .side = side, .nerve_shift = {-5, 0, 0}});
        assert_pattern(&mass, PATTERN_BENIGN, "oval; sharp margin; intraconal");
        assert_neighbours(&mass, "globe optic_nerve lateral_rectus", "optic_nerve");
        assert_int_equal(mass.quadrant, QUADRANT_LATERAL);
        assert_double_equal(mass.across_mm, 14, 0.3);
        assert_double_equal(mass.front_to_back_mm, 18, 0.3);
        assert_double_equal(mass.height_mm, 13, 0.3);
        assert_double_equal(mass.apex_mm, 12.3, 1.5);
        assert_true(mass.fat == SIGN_ABSENT && mass.calcium == SIGN_ABSENT);
        assert_true(mass.bone == BONE_NO_CHANGE && mass.bilateral == SIGN_ABSENT);
    }
}

static void a_dermoid_is_benign_by_its_fat(void **state G_GNUC_UNUSED)
{
    const Description mass = described((Case){in_the_fossa, .hu = -70});
    assert_pattern(&mass, PATTERN_BENIGN, "oval; holds fat");
    assert_true(mass.compartment == COMPARTMENT_EXTRACONAL);
    assert_int_equal(mass.quadrant, QUADRANT_SUPEROLATERAL);
    const Description flat = described((Case){under_the_roof, .hu = -70});
    assert_pattern(&flat, PATTERN_BENIGN, "holds fat");
}

static void a_lymphoma_is_malignant_by_its_moulding(void **state G_GNUC_UNUSED)
{
    const Description mass = described((Case){lymphoma, 55, .bilateral = true});
    assert_pattern(&mass, PATTERN_MALIGNANT, "moulds to the globe or the wall; in both orbits");
    assert_neighbours(&mass, "globe lateral_rectus superior_group lacrimal_gland orbit", "");
    assert_true(mass.compartment == COMPARTMENT_EXTRACONAL && mass.bone == BONE_NO_CHANGE);
}

static void a_carcinoma_is_malignant_by_the_bone(void **state G_GNUC_UNUSED)
{
    const Description mass = described((Case){carcinoma, 60, .erodes = true, .core_hu = 600});
    assert_pattern(&mass, PATTERN_MALIGNANT,
                   "irregular; eroded bone; reaches beyond the orbit; calcium or thickened bone at "
                   "the lacrimal gland");
}

static void metal_is_not_taken_for_calcium(void **state G_GNUC_UNUSED)
{
    assert_int_equal(described((Case){cavernous, 55, .core_hu = 600}).calcium, SIGN_PRESENT);
    assert_int_equal(described((Case){cavernous, 55, .core_hu = 3000}).calcium, SIGN_UNKNOWN);
}

static void features_of_both_kinds_are_mixed(void **state G_GNUC_UNUSED)
{
    const Description blurred = described((Case){cavernous, 55, .edge_mm = 5});
    assert_pattern(&blurred, PATTERN_MIXED, "oval; indistinct margin");
    const Description plaque = described((Case){under_the_roof, 60, .wall_mm = 7});
    assert_pattern(&plaque, PATTERN_MIXED, "thickened bone; moulds to the globe or the wall");
}

static void where_shape_misleads_there_is_no_pattern(void **state G_GNUC_UNUSED)
{
    const Description in_eye = described((Case){melanoma, .hu = 70});
    assert_pattern(&in_eye, PATTERN_NONE, "inside the globe");
    assert_true(in_eye.compartment == COMPARTMENT_INTRAOCULAR);
    assert_int_equal(in_eye.quadrant, QUADRANT_INFEROLATERAL);
    const Description rhabdomyosarcoma = described((Case){superomedial_oval, 50, .child = true});
    assert_pattern(&rhabdomyosarcoma, PATTERN_NONE, "in a child");
    assert_true(rhabdomyosarcoma.shape == SHAPE_OVAL);
    assert_int_equal(rhabdomyosarcoma.quadrant, QUADRANT_SUPEROMEDIAL);
    const Description cut = described((Case){cavernous, 55, .cut = true});
    assert_pattern(&cut, PATTERN_NONE, "not seen whole");
    assert_true(isnan(cut.across_mm) && cut.compartment == COMPARTMENT_INTRACONAL);
}

static void a_haematoma_at_a_fracture_has_no_pattern(void **state G_GNUC_UNUSED)
{
    const Description beside = described((Case){under_the_roof, 65, .flag = "wall_displaced"});
    assert_pattern(&beside, PATTERN_NONE, "beside signs of injury");
    const Description apart =
        described((Case){under_the_roof, 65, .flag = "wall_displaced", .flag_side = SIDE_LEFT});
    assert_int_equal(apart.pattern, PATTERN_MALIGNANT);
}

static void the_cone_is_the_same_without_the_muscles(void **state G_GNUC_UNUSED)
{
    const Field solids[] = {cavernous, under_the_roof, across_the_cone};
    for (int i = 0; i < 6; i++) {
        const Description mass =
            described((Case){solids[i / 2], 55, .no_parts = i % 2, .mr = true});
        assert_int_equal(mass.compartment, COMPARTMENT_INTRACONAL + i / 2);
        assert_int_equal(mass.neighbours[1].touched == SIGN_UNKNOWN, i % 2);
        assert_true(mass.fat == SIGN_UNKNOWN && mass.bone == BONE_UNKNOWN);
    }
}

static void a_blend_weighs_the_features_that_it_names(void **state G_GNUC_UNUSED)
{
    Description mass = description_blank();
    mass.features[FEATURE_NETWORK] = 2, mass.features[FEATURE_OVALITY] = 0.75;
    g_autoptr(json_t) weights =
        json_pack("{sf sf si}", "bias", 2 + log(3), "network_logit", 0.5, "ovality", -4);
    double score = 0;
    assert_true(score_blend(weights, mass.features, &score, NULL));
    assert_double_equal(score, 0.75, 1e-9);
    json_object_set_new(weights, "edge_mm", json_real(1));
    assert_true(score_blend(weights, mass.features, &score, NULL) && isnan(score));
    json_object_set_new(weights, "ovalty", json_real(1));
    g_autoptr(GError) error = NULL;
    assert_false(score_blend(weights, mass.features, &score, &error));
    assert_non_null(strstr(error->message, "ovalty"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cavernous_malformation_is_benign_on_either_side),
        cmocka_unit_test(a_dermoid_is_benign_by_its_fat),
        cmocka_unit_test(a_lymphoma_is_malignant_by_its_moulding),
        cmocka_unit_test(a_carcinoma_is_malignant_by_the_bone),
        cmocka_unit_test(metal_is_not_taken_for_calcium),
        cmocka_unit_test(features_of_both_kinds_are_mixed),
        cmocka_unit_test(where_shape_misleads_there_is_no_pattern),
        cmocka_unit_test(a_haematoma_at_a_fracture_has_no_pattern),
        cmocka_unit_test(the_cone_is_the_same_without_the_muscles),
        cmocka_unit_test(a_blend_weighs_the_features_that_it_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

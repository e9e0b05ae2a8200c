#include "analysis/pose/locate.h"

#include <cmocka.h>

/* Adds a head's four peaks, turned about the body's long axis. */
static void add_head(GArray *peaks, double degrees, double height, int sides)
{
    double c = cos(degrees * G_PI / 180), s = sin(degrees * G_PI / 180);
    for (int side = 0; side < sides; side++)
        for (Landmark landmark = 0; landmark < LANDMARK_COUNT; landmark++) {
            double x = (1 - 2 * side) * (landmark == LANDMARK_EYE ? 32 : 22);
            double y = landmark == LANDMARK_EYE ? -70 : -44;
            Peak peak = {landmark, {c * x - s * y, s * x + c * y, 100 * height}, height};
            g_array_append_val(peaks, peak);
        }
}

static void expect_refusal(double degrees, double height, int sides, const char *words)
{
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(Peak));
    add_head(peaks, degrees, height, sides);
    g_autoptr(GError) error = NULL;
    Pose pose;
    assert_false(locate_pose(peaks, &pose, &error));
    assert_true(g_error_matches(error, ORBITD_ERROR, ERROR_UNSUITABLE));
    assert_non_null(strstr(error->message, words));
}

static void the_surest_pair_gives_sides_and_axes(void **state G_GNUC_UNUSED)
{
    for (int degrees = -75; degrees <= 75; degrees += 25) {
        g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(Peak));
        add_head(peaks, 0, 0.3, 2);
        add_head(peaks, degrees, 0.9, 2);
        Pose pose;
        assert_true(locate_pose(peaks, &pose, NULL));
        assert_true(pose.eye[SIDE_RIGHT].x < pose.eye[SIDE_LEFT].x);
        assert_double_equal(pose.eye[SIDE_RIGHT].z, 90, 1e-9);
        assert_double_equal(pose.up.z, 1, 1e-9);
        assert_double_equal(pose.back.x, -sin(degrees * G_PI / 180), 1e-9);
    }
}

static void without_a_pair_or_a_trustworthy_side_there_is_a_reason(void **state G_GNUC_UNUSED)
{
    expect_refusal(0, 0.9, 0, "No orbits");
    expect_refusal(0, 0.3, 2, "No orbits");
    expect_refusal(0, 0.9, 1, "Only one orbit");
    expect_refusal(90, 0.9, 2, "patient position");
    expect_refusal(180, 0.9, 2, "patient position");
}

static void two_sure_eyes_need_the_back_of_only_one_orbit(void **state G_GNUC_UNUSED)
{
    g_autoptr(GArray) peaks = g_array_new(FALSE, FALSE, sizeof(Peak));
    add_head(peaks, 25, 0.8, 2);
    g_array_set_size(peaks, 3);
    Pose pose;
    assert_true(locate_pose(peaks, &pose, NULL));
    assert_double_equal(pose.up.z, 1, 1e-9);
    assert_double_equal(pose.back.x, -sin(25 * G_PI / 180), 1e-9);
    assert_double_equal(pose.confidence, 0.6, 1e-9);
    g_array_index(peaks, Peak, 2).height = 0.6;
    assert_false(locate_pose(peaks, &pose, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_surest_pair_gives_sides_and_axes),
        cmocka_unit_test(two_sure_eyes_need_the_back_of_only_one_orbit),
        cmocka_unit_test(without_a_pair_or_a_trustworthy_side_there_is_a_reason),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

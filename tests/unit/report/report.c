#include "orbitd/report/report.h"

#include "../series/files.h"

static const Layout AXIAL = {
    {1, 0, 0}, {0, 1, 0}, {1, 1}, {{0, 0, 0}, {0, 0, 2}, {0, 0, 4}, {0, 0, 6}}};

static Findings *no_volumes(Status status)
{
    Findings *findings = findings_new();
    findings->pose = (Pose){{{1, 2, 3}, {5, 2, 3}}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    findings->globes.completion.status = status;
    return findings;
}

static void measure(Findings *findings, Side side, double ml, GRand *random)
{
    Mask *mask = mask_new((int[]){0, 0, side}, (int[]){COLUMNS, ROWS, 3});
    for (int i = 0; i < COLUMNS * ROWS * 3; i++)
        mask->voxels[i] = i == 0 || (random != NULL && g_rand_boolean(random));
    findings->globes.side[side] = (Structure){ml, mask, NULL};
}

static void raise_flag(Findings *findings, const char *code, const char *text)
{
    const Flag flag = {code, g_strdup(text)};
    g_array_append_val(findings->globes.flags, flag);
}

static void assert_member(const json_t *result, const char *key, const char *expected)
{
    const json_t *value = json_object_get(json_object_get(result, "globes"), key);
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    assert_string_equal(text, expected);
}

static void half_a_judgement_is_neither_flagged_nor_unflagged(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_FAILED);
    measure(findings, SIDE_LEFT, 7.5, NULL);
    const Report report = {.series = series, .findings = findings, .device = "cpu"};
    g_autoptr(json_t) result = report_json(&report);
    assert_member(result, "flagged", "null");
    assert_member(result, "right_ml", "null");
    assert_member(result, "left_ml", "7.5");
    assert_string_equal(json_member_text(result, "summary"),
                        "Globes not compared: right globe not measured, left globe 7.50 mL.");

    g_autofree char *unflagged = report_fingerprint(&report);
    raise_flag(findings, "gas", "Gas lies in the left globe.");
    g_autofree char *flagged = report_fingerprint(&report);
    assert_string_not_equal(flagged, unflagged);
}

static void with_no_mask_there_is_a_flag_and_no_seg(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    raise_flag(findings, "absent", "No right globe was found.");
    raise_flag(findings, "absent", "No left globe was found.");
    const Report report = {.series = series, .findings = findings, .device = "cpu"};
    g_autoptr(json_t) result = report_json(&report);
    assert_member(result, "flagged", "true");
    assert_member(result, "flag_reasons", "[\"absent\"]");

    g_autoptr(json_t) objects = report_write_objects(&report, *state, NULL);
    assert_int_equal(json_array_size(objects), 2);
    assert_true(json_member_is(json_array_get(objects, 0), "kind", "sr"));
    assert_true(json_member_is(json_array_get(objects, 1), "kind", "summary"));
}

/* Pixel Data is the last attribute, so the bits are the end of the file. */
static void frames_are_one_continuous_stream_of_bits(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    for (Side side = 0; side < SIDE_COUNT; side++)
        measure(findings, side, 7, random);
    const Report report = {.series = series, .findings = findings};
    g_autoptr(json_t) objects = report_write_objects(&report, *state, NULL);
    assert_int_equal(json_array_size(objects), 3);

    g_autofree char *path = g_build_filename(*state, "seg.dcm", NULL);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    const size_t each = (size_t)COLUMNS * ROWS * 3;
    const uint8_t *bits = (uint8_t *)bytes + size - (2 * each + 15) / 16 * 2;
    for (size_t i = 0; i < 2 * each; i++)
        assert_int_equal(bits[i / 8] >> i % 8 & 1,
                         findings->globes.side[i / each].mask->voxels[i % each]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_a_judgement_is_neither_flagged_nor_unflagged),
        cmocka_unit_test(with_no_mask_there_is_a_flag_and_no_seg),
        cmocka_unit_test(frames_are_one_continuous_stream_of_bits),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

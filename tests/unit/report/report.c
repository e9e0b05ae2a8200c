#include "orbitd/report/report.h"

#include "../series/files.h"
#include "report/dicom/object.h"
#include "report/text/flags.h"

static const Layout AXIAL = {
    {1, 0, 0}, {0, 1, 0}, {1, 1}, {{0, 0, 0}, {0, 0, 2}, {0, 0, 4}, {0, 0, 6}}};

static Findings *no_volumes(Status status)
{
    Findings *findings = findings_new();
    findings->pose = (Pose){{{1, 2, 3}, {5, 2, 3}}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}, 1};
    findings->completion[OF_GLOBES].status = status;
    return findings;
}

static void measure(Findings *findings, Side side, double ml, GRand *random)
{
    Mask *mask = mask_new((int[]){0, 0, side}, (int[]){COLUMNS, ROWS, 3});
    for (int i = 0; i < COLUMNS * ROWS * 3; i++) /* every other voxel, so that none is shared */
        mask->voxels[i] = i % (COLUMNS * ROWS) % 2 == (int)side &&
                          (i < 2 || (random != NULL && g_rand_boolean(random)));
    Outline *globe = findings_outline(findings, catalog_subject(OF_GLOBES), side);
    globe->mask = mask;
    measurement_set(findings_measurement(findings, globe, "volume"), side, ml);
}

static void assert_member(const json_t *result, const char *key, const char *expected)
{
    const json_t *value = json_object_get(json_object_get(result, "globes"), key);
    g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(10));
    assert_string_equal(text, expected);
}

static void assert_holds(const char *folder, const char *name, const char *text)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    assert_non_null(memmem(bytes, size, text, strlen(text)));
}

static void half_a_judgement_is_neither_flagged_nor_unflagged(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_FAILED);
    measure(findings, SIDE_LEFT, 7.5, NULL);
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    g_autoptr(json_t) result = report_json(&report);
    assert_member(result, "flagged", "null");
    assert_member(result, "right_ml", "null");
    assert_member(result, "left_ml", "7.5");
    assert_string_equal(json_member_text(result, "summary"),
                        "Globes not compared: right globe not measured, left globe 7.50 mL; masses "
                        "not searched for.");

    g_autofree char *unflagged = report_fingerprint(&report);
    Flag *flag = findings_raise(findings, "gas_inside", SIDE_LEFT, NULL);
    g_autofree char *flagged = report_fingerprint(&report);
    assert_string_not_equal(flagged, unflagged);
    g_set_str(&flag->text, "The same in other words.");
    g_set_str(&findings->completion[OF_GLOBES].reason, "Another sentence.");
    g_autofree char *reworded = report_fingerprint(&report);
    assert_string_equal(reworded, flagged);
    measurement_set(findings->measurements->pdata[0], SIDE_LEFT, 7.51);
    g_autofree char *larger = report_fingerprint(&report);
    assert_string_not_equal(larger, flagged);
}

/* Whether it repeats a result of schema 6 that had the same section on the globes. */
static bool repeats_its_globes(const Report *report)
{
    g_autoptr(json_t) result = report_json(report);
    g_autoptr(json_t) earlier =
        json_pack("{sO s{sn}}", "globes", json_object_get(result, "globes"), "seconds", "total");
    g_autofree char *text = json_dumps(earlier, JSON_COMPACT);
    g_autoptr(GChecksum) digest = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(digest, (const guchar *)text, -1);
    object_digest_identifiers(digest, report->series);
    for (int i = 0; i < SLICES; i++) {
        const char *uid = report->series->sources[i].sop_instance_uid;
        g_checksum_update(digest, (const guchar *)uid, (gssize)strlen(uid) + 1);
    }
    return report_repeats(report, result, earlier, g_checksum_get_string(digest));
}

static void a_flag_that_an_old_result_could_not_have_is_news(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    findings_raise(findings, "gas_inside", SIDE_LEFT, NULL);
    assert_true(repeats_its_globes(&report));
    findings_raise(findings, "foreign_body_in_orbit", SIDE_LEFT, NULL);
    assert_false(repeats_its_globes(&report));
}

static void with_no_mask_there_is_a_flag_and_no_seg(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    findings_raise(findings, "globe_not_found", SIDE_RIGHT, NULL);
    findings_raise(findings, "globe_not_found", SIDE_LEFT, NULL);
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    g_autoptr(json_t) result = report_json(&report);
    assert_member(result, "flagged", "true");
    assert_member(result, "flag_reasons", "[\"globe_not_found\"]");

    g_autoptr(json_t) objects = report_write_objects(&report, *state, NULL);
    assert_int_equal(json_array_size(objects), 2);
    assert_true(json_member_is(json_array_get(objects, 0), "kind", "sr"));
    assert_true(json_member_is(json_array_get(objects, 1), "kind", "summary"));
}

static bool has_line(GStrv lines, const char *line)
{
    g_auto(GStrv) own = lines;
    return g_strv_contains((const char *const *)own, line);
}

static void only_what_a_stage_recorded_counts_as_looked_for(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    g_auto(GStrv) nothing = flags_sought(findings);
    assert_null(nothing[0]);

    findings_sought(findings, "gas_inside", SIDE_LEFT, NULL);
    findings_sought(findings, "gas_inside", SIDE_RIGHT, UNSOUGHT_UNSEEN);
    assert_true(has_line(flags_sought(findings), "On the left only: gas in the globe."));
    assert_true(
        has_line(flags_unsought(findings), "On the right (not seen whole): gas in the globe."));
    findings_raise(findings, "gas_inside", SIDE_RIGHT, NULL);
    assert_true(has_line(flags_sought(findings), "Gas in the globe."));

    findings_switch_off(findings, catalog_flag("gas_inside"));
    assert_int_equal(findings->flags->len, 0);
    assert_true(has_line(flags_unsought(findings), "Switched off: gas in the globe."));
}

static void a_shared_phrase_needs_all_its_flags_or_one_raised(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) findings = no_volumes(STATUS_FAILED);
    findings_sought(findings, "volumes_differ", SIDE_LEFT, UNSOUGHT_MOVED);
    findings_sought(findings, "heights_differ", SIDE_LEFT, NULL);
    assert_true(
        has_line(flags_unsought(findings), "On the left (the head moved): unequal globes."));
    findings_raise(findings, "heights_differ", SIDE_LEFT, NULL);
    assert_true(has_line(flags_sought(findings), "On the left only: unequal globes."));
}

/* Pixel Data is the last attribute, so the bits are the end of the file. */
static void frames_are_one_continuous_stream_of_bits(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_DONE);
    for (Side side = 0; side < SIDE_COUNT; side++)
        measure(findings, side, 7, random);
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    g_autoptr(json_t) objects = report_write_objects(&report, *state, NULL);
    assert_int_equal(json_array_size(objects), 4);

    g_autofree char *path = g_build_filename(*state, "seg.dcm", NULL);
    g_autofree char *bytes = NULL;
    gsize size = 0;
    assert_true(g_file_get_contents(path, &bytes, &size, NULL));
    const size_t each = (size_t)COLUMNS * ROWS * 3;
    const uint8_t *bits = (uint8_t *)bytes + size - (2 * each + 15) / 16 * 2;
    for (size_t i = 0; i < 2 * each; i++)
        assert_int_equal(bits[i / 8] >> i % 8 & 1,
                         ((Outline *)findings->outlines->pdata[i / each])->mask->voxels[i % each]);
}

static void every_mass_has_a_segment_however_many_there_are(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    g_autoptr(Findings) findings = no_volumes(STATUS_FAILED);
    findings->completion[OF_MASSES].status = STATUS_DONE;
    for (int i = 0; i < 2 * COLUMNS; i++) {
        const int at[] = {i / 2, 1 + i % 2, 1};
        Outline *mass = findings_add_outline(findings, catalog_subject(OF_MASSES), SIDE_LEFT);
        mass->class = MASS_MALIGNANT;
        mass->centre = (Vec3){at[0], at[1], 2};
        mass->mask = mask_new(at, (int[]){1, 1, 1});
        mass->mask->voxels[0] = 1;
        measurement_set(findings_measurement(findings, mass, "score"), SIDE_LEFT, 0.9);
        findings_raise(findings, "mass_found", SIDE_LEFT, "mass", NULL);
    }
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    g_autoptr(json_t) result = report_json(&report);
    const json_t *last =
        json_array_get(json_object_get(json_object_get(result, "masses"), "found"), 13);
    assert_string_equal(json_member_text(last, "label"), "Mass 14");
    assert_string_equal(json_member_text(last, "class"), "indeterminate");
    assert_member(result, "flagged", "null");
    assert_true(g_str_has_prefix(json_member_text(result, "summary"),
                                 "Flagged for review: 14 mass-like regions"));

    g_autoptr(json_t) objects = report_write_objects(&report, *state, NULL);
    assert_int_equal(json_array_size(objects), 4);
    assert_holds(*state, "seg.dcm", "Mass 14");
}

static bool refuse_pixels(void *source, int slice, Rows rows, float *pixels, GError **error)
{
    (void)source, (void)rows, (void)pixels;
    return error_set(error, ERROR_MALFORMED, "slice %d was read", slice);
}

static void assert_not_analysed(const Report *report, const char *folder, const char *advice)
{
    g_autoptr(json_t) objects = report_write_objects(report, folder, NULL);
    assert_int_equal(json_array_size(objects), 2);
    assert_true(json_member_is(json_array_get(objects, 0), "kind", "sr"));
    assert_true(json_member_is(json_array_get(objects, 1), "kind", "summary"));
    assert_holds(folder, "sr.dcm", "Not analysed: no eyes were found.");
    assert_holds(folder, "sr.dcm", advice);
    assert_holds(folder, "sr.dcm", "SR 2.25.77.");
}

static void a_series_that_was_not_analysed_needs_only_its_header(void **state)
{
    g_autoptr(Series) series = write_and_read(*state, &AXIAL);
    series->scan.read = refuse_pixels;
    g_autoptr(GError) why = g_error_new(ORBITD_ERROR, ERROR_UNSUITABLE, "No eyes were found.");
    const Predecessor earlier = {"1.2", "1.3", "1.2.840.10008.5.1.4.1.1.88.33", "2.25.77", 1};
    g_auto(Report) report = report_new(series, "cpu");
    report.error = why, report.replaces = &earlier;
    assert_not_analysed(&report, *state, "covers both orbits");
    g_autofree char *skipped = report_fingerprint(&report);
    g_autoptr(GError) reworded = g_error_new(ORBITD_ERROR, ERROR_UNSUITABLE, "No eyes.");
    report.error = reworded;
    g_autofree char *again = report_fingerprint(&report);
    report.error = why;
    assert_string_equal(skipped, again);

    why->code = ERROR_MALFORMED;
    g_autofree char *failed = report_fingerprint(&report);
    assert_string_not_equal(skipped, failed);
    Series unread = {
        .label = series->label, .left_out = series->left_out, .header = series->header};
    report.series = &unread;
    assert_not_analysed(&report, *state, "Send the whole series again.");

    unread.header = NULL;
    g_autoptr(GError) error = NULL;
    assert_null(report_write_objects(&report, *state, &error));
    assert_true(g_error_matches(error, ORBITD_ERROR, ERROR_MALFORMED));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(half_a_judgement_is_neither_flagged_nor_unflagged),
        cmocka_unit_test(a_flag_that_an_old_result_could_not_have_is_news),
        cmocka_unit_test(with_no_mask_there_is_a_flag_and_no_seg),
        cmocka_unit_test(only_what_a_stage_recorded_counts_as_looked_for),
        cmocka_unit_test(a_shared_phrase_needs_all_its_flags_or_one_raised),
        cmocka_unit_test(frames_are_one_continuous_stream_of_bits),
        cmocka_unit_test(every_mass_has_a_segment_however_many_there_are),
        cmocka_unit_test(a_series_that_was_not_analysed_needs_only_its_header),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

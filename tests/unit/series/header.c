/* What is known of a series that gives no stack. */
#include "files.h"

static const Layout LAYOUT = {{1, 0, 0}, {0, 1, 0}, {1, 1}, {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}}};

/* Each letter is a slice of that patient. A capital is a file that is cut short. */
static Series *read_failing(const char *folder, const char *patients, const char *image_type)
{
    const int count = (int)strlen(patients);
    g_auto(GStrv) paths = g_new0(char *, count + 1);
    for (int i = 0; i < count; i++) {
        g_autoptr(DicomFile) file = make_slice(&LAYOUT, i);
        DicomItem *root = dicom_file_root(file);
        put(root, TAG_STUDY_INSTANCE_UID, "1.2");
        put(root, TAG_PATIENT_ID, "%c", g_ascii_tolower(patients[i]));
        put(root, TAG_BODY_PART_EXAMINED, "HEAD");
        put(root, TAG_IMAGE_TYPE, "%s", image_type);
        paths[i] = save_slice(folder, file, i, g_ascii_isupper(patients[i]) ? 10 : 0);
    }
    Series *series = series_new();
    g_autoptr(GError) error = NULL;
    assert_false(series_read(series, (const char *const *)paths, count, &error));
    assert_non_null(error);
    assert_string_equal(series->label.series_uid, "1.2.3");
    assert_int_equal(series->body_part, BODY_HEAD);
    return series;
}

static void one_patient_has_a_header(void **state)
{
    static const char *const CASES[][2] = {
        {"a", "AXIAL"}, {"A", "AXIAL"}, {"Aaa", "AXIAL"}, {"aaA", "AXIAL"}, {"aa", "LOCALIZER"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Series) series = read_failing(*state, CASES[i][0], CASES[i][1]);
        g_autofree char *patient = dicom_get_string(series->header, TAG_PATIENT_ID);
        assert_string_equal(patient, "a");
    }
}

static void two_patients_have_none_whatever_else_is_wrong(void **state)
{
    static const char *const CASES[][2] = {
        {"aab", "AXIAL"}, {"aAb", "AXIAL"}, {"aaB", "AXIAL"}, {"AB", "AXIAL"}, {"ab", "LOCALIZER"}};
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(Series) series = read_failing(*state, CASES[i][0], CASES[i][1]);
        assert_null(series->header);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_patient_has_a_header),
        cmocka_unit_test(two_patients_have_none_whatever_else_is_wrong),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

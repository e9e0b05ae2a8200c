/* What MONOCHROME1 and an unreadable rescale do to a scan's values. */
#include "files.h"

#define MR_CLASS "1.2.840.10008.5.1.4.1.1.4"
#define CT_CLASS "1.2.840.10008.5.1.4.1.1.2"

static const Layout LAYOUT = {
    {1, 0, 0}, {0, 1, 0}, {1, 1}, {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}, {0, 0, 3}}};

typedef struct {
    const char *sop_class, *colours, *slope;
    int origin, sign; /* what is stored is origin + sign * signal */
} Form;

/* Weak but for one pixel, and 0 in the first slice only. */
static int signal_at(int slice, int pixel)
{
    return pixel == 9 ? 900 : slice + pixel;
}

static bool read_form(Series *series, const char *folder, Form form)
{
    g_auto(GStrv) paths = g_new0(char *, SLICES + 1);
    for (int slice = 0; slice < SLICES; slice++) {
        g_autoptr(DicomFile) file = make_slice(&LAYOUT, slice);
        DicomItem *root = dicom_file_root(file);
        dicom_put_string(root, TAG_SOP_CLASS_UID, form.sop_class);
        dicom_put_string(root, TAG_PHOTOMETRIC_INTERPRETATION, form.colours);
        dicom_put_string(root, TAG_RESCALE_SLOPE, form.slope);
        put(root, TAG_RESCALE_INTERCEPT, "0");
        put(root, TAG_PIXEL_REPRESENTATION, "1");
        int16_t words[ROWS * COLUMNS];
        for (int i = 0; i < ROWS * COLUMNS; i++)
            words[i] = (int16_t)(form.origin + form.sign * signal_at(slice, i));
        memcpy(dicom_put_pixels(root, sizeof words), words, sizeof words);
        paths[slice] = save_slice(folder, file, slice, 0);
    }
    return series_read(series, (const char *const *)paths, SLICES, NULL);
}

static void check(const char *folder, Form form, int origin, double gain)
{
    g_autoptr(Series) series = series_new();
    assert_true(read_form(series, folder, form));
    float pixels[ROWS * COLUMNS];
    for (int slice = 0; slice < SLICES; slice++) {
        assert_true(scan_read(&series->scan, slice, pixels, NULL));
        for (int i = 0; i < ROWS * COLUMNS; i++)
            assert_double_equal(pixels[i], origin + gain * signal_at(slice, i), 0);
    }
}

static void a_negative_of_mr_is_turned_back_whatever_it_was_taken_from(void **state)
{
    static const int ORIGINS[] = {900, 4095, 0, -1};
    for (size_t i = 0; i < G_N_ELEMENTS(ORIGINS); i++)
        check(*state, (Form){MR_CLASS, "MONOCHROME1", "2", ORIGINS[i], -1}, 0, 2);
}

static void mr_that_is_only_shown_as_a_negative_stays(void **state)
{
    check(*state, (Form){MR_CLASS, "MONOCHROME1", "1", 0, 1}, 0, 1);
}

static void ct_is_as_its_rescale_says(void **state)
{
    check(*state, (Form){CT_CLASS, "MONOCHROME1", "1", 900, -1}, 900, -1);
}

static void only_an_absent_slope_of_mr_is_taken_as_one(void **state)
{
    check(*state, (Form){MR_CLASS, "MONOCHROME2", NULL, 0, 1}, 0, 1);
    check(*state, (Form){MR_CLASS, "MONOCHROME2", "2,5", 0, 1}, 0, 2.5);
    g_autoptr(Series) series = series_new();
    assert_false(read_form(series, *state, (Form){MR_CLASS, "MONOCHROME2", "2;5", 0, 1}));
    assert_non_null(strstr(((LeftOut *)series->left_out->pdata[0])->reason, "rescale"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_negative_of_mr_is_turned_back_whatever_it_was_taken_from),
        cmocka_unit_test(mr_that_is_only_shown_as_a_negative_stays),
        cmocka_unit_test(ct_is_as_its_rescale_says),
        cmocka_unit_test(only_an_absent_slope_of_mr_is_taken_as_one),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

/* Pixels are read long after their headers, from files that may have changed since. */
#include "files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* The parser keeps the pixels of the small size in memory, and leaves the others on disk. */
static const int SIDES[] = {8, 64};
static const Layout LAYOUT = {
    {1, 0, 0}, {0, 1, 0}, {1, 1}, {{0, 0, 0}, {0, 0, 1}, {0, 0, 2}, {0, 0, 3}}};

static char *write_ramp(const char *folder, int side, int slice, int first)
{
    g_autoptr(DicomFile) file = make_slice(&LAYOUT, slice);
    DicomItem *root = dicom_file_root(file);
    put(root, TAG_ROWS, "%d", side);
    put(root, TAG_COLUMNS, "%d", side);
    put(root, TAG_RESCALE_SLOPE, "1");
    put(root, TAG_RESCALE_INTERCEPT, "-1024");
    uint16_t *words = (uint16_t *)dicom_put_pixels(root, sizeof *words * side * side);
    for (int i = 0; i < side * side; i++)
        words[i] = first + i;
    return save_slice(folder, file, slice, 0);
}

static Series *read_ramps(const char *folder, int side, char *paths[SLICES])
{
    for (int slice = 0; slice < SLICES; slice++) {
        paths[slice] = write_ramp(folder, side, slice, 100 * slice);
        /* Or a change within the same tick of the clock would leave the time as it was. */
        assert_int_equal(utimensat(AT_FDCWD, paths[slice], (struct timespec[2]){0}, 0), 0);
    }
    Series *series = series_new();
    assert_true(series_read(series, (const char *const *)paths, SLICES, NULL));
    return series;
}

static void each_slice_has_its_own_pixels(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        g_auto(GStrv) paths = g_new0(char *, SLICES + 1);
        g_autoptr(Series) series = read_ramps(*state, SIDES[i], paths);
        g_autofree float *pixels = g_new(float, (size_t)SIDES[i] * SIDES[i]);
        for (int slice = 0; slice < SLICES; slice++) {
            assert_true(scan_read(&series->scan, slice, pixels, NULL));
            for (int at = 0; at < SIDES[i] * SIDES[i]; at++)
                assert_true(pixels[at] == (float)(100 * slice + at - 1024));
        }
    }
}

static void assert_refused(const Scan *scan, int slice, const char *words)
{
    g_autofree float *pixels = g_new(float, (size_t)scan->rows * scan->columns);
    g_autoptr(GError) error = NULL;
    assert_false(scan_read(scan, slice, pixels, &error));
    assert_int_equal(error->code, ERROR_IO);
    assert_true(g_str_has_prefix(error->message, words));
}

static void a_file_that_changed_or_went_gives_no_pixels(void **state)
{
    for (size_t i = 0; i < G_N_ELEMENTS(SIDES); i++) {
        g_auto(GStrv) paths = g_new0(char *, SLICES + 1);
        g_autoptr(Series) series = read_ramps(*state, SIDES[i], paths);
        g_free(write_ramp(*state, SIDES[i], 1, 7));
        assert_refused(&series->scan, 1, "The file 1 changed");
        assert_int_equal(truncate(paths[2], 300), 0);
        assert_refused(&series->scan, 2, "The file 2 changed");
        assert_int_equal(unlink(paths[3]), 0);
        assert_refused(&series->scan, 3, "The file 3 cannot be opened");
    }
}

static void a_heavy_file_among_light_ones_is_read_too(void **state)
{
    g_auto(GStrv) paths = g_new0(char *, SLICES + 1);
    for (int slice = 0; slice < SLICES; slice++) {
        g_autoptr(DicomFile) file = make_slice(&LAYOUT, slice);
        for (int i = 0; slice == 2 && i < DICOM_LIGHT_WEIGHT / 200; i++)
            dicom_add_item(dicom_file_root(file), TAG_SOURCE_IMAGE_SEQUENCE);
        paths[slice] = save_slice(*state, file, slice, 0);
    }
    assert_null(dicom_file_read_light(paths[2]));
    g_autoptr(Series) series = series_new();
    assert_true(series_read(series, (const char *const *)paths, SLICES, NULL));
    assert_int_equal(series->scan.count, SLICES);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_slice_has_its_own_pixels),
        cmocka_unit_test(a_file_that_changed_or_went_gives_no_pixels),
        cmocka_unit_test(a_heavy_file_among_light_ones_is_read_too),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

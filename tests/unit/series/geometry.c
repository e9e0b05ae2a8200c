#include "files.h"

static const Vec3 AXES[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
static const int ORDERS[6][3] = {{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}};

/* One of the 48 arrangements of the axes, with a random tilt, pixel shape and steps. */
static Layout random_layout(GRand *random, int arrangement)
{
    Vec3 axes[3];
    for (int i = 0; i < 3; i++)
        axes[i] = vec3_scale(AXES[ORDERS[arrangement / 8][i]], arrangement >> i & 1 ? -1 : 1);
    const double tilt = g_rand_double_range(random, -0.5, 0.5);
    Layout layout = {
        .along_row = axes[0],
        .along_column = vec3_step(vec3_scale(axes[1], cos(tilt)), axes[2], sin(tilt)),
        .spacing = {g_rand_double_range(random, 0.3, 2), g_rand_double_range(random, 0.3, 2)},
        .positions = {{3, -5, 8}},
    };
    for (int i = 1; i < SLICES; i++)
        layout.positions[i] =
            vec3_step(layout.positions[i - 1], axes[2], g_rand_double_range(random, 0.5, 5));
    return layout;
}

static void assert_pixels_in_place(const Scan *scan, int slice)
{
    float pixels[ROWS][COLUMNS];
    assert_true(scan_read(scan, slice, pixels[0], NULL));
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++)
            assert_double_equal(pixels[row][column],
                                density_at(scan_point(scan, column, row, slice)), 0.07);
}

static void every_pixel_lands_where_it_was_in_the_patient(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int arrangement = 0; arrangement < 48; arrangement++) {
        const Layout layout = random_layout(random, arrangement);
        g_autoptr(Series) series = write_and_read(*state, &layout);
        const Scan *scan = &series->scan;
        assert_int_equal(scan->count, SLICES);
        assert_true(vec3_dot(vec3_cross(scan->column_step, scan->row_step), scan->normal) > 0);
        for (int slice = 0; slice < SLICES; slice++) {
            assert_true(slice == 0 || scan_height(scan, slice) > scan_height(scan, slice - 1));
            assert_pixels_in_place(scan, slice);
        }
    }
}

static void a_slice_that_was_read_needs_its_file_no_more(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(2);
    const Layout layout = random_layout(random, 0);
    g_autoptr(Series) series = write_and_read(*state, &layout);
    assert_pixels_in_place(&series->scan, 1);
    g_autofree char *path = g_build_filename(*state, "1", NULL);
    assert_true(durable_remove(path, NULL));
    assert_pixels_in_place(&series->scan, 1);
}

static void too_many_files_are_refused_at_the_first(void **state)
{
    const Layout layout = {AXES[0], AXES[1], {1, 1}, {{0, 0, 0}}};
    g_autofree char *path = write_slice(*state, &layout, 0);
    g_autofree const char **paths = g_new(const char *, SERIES_MAX_IMAGES + 1);
    for (int i = 0; i <= SERIES_MAX_IMAGES; i++)
        paths[i] = i == 0 ? path : "never opened";
    g_autoptr(Series) series = series_new();
    g_autoptr(GError) error = NULL;
    assert_false(series_read(series, paths, SERIES_MAX_IMAGES + 1, &error));
    assert_int_equal(error->code, ERROR_UNSUITABLE);
    assert_string_equal(series->label.series_uid, "1.2.3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_lands_where_it_was_in_the_patient),
        cmocka_unit_test(a_slice_that_was_read_needs_its_file_no_more),
        cmocka_unit_test(too_many_files_are_refused_at_the_first),
    };
    return cmocka_run_group_tests(tests, make_folder, remove_folder);
}

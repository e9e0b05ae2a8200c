/* Small CT series on disk, whose values tell where in the patient each pixel lies. */
#pragma once

#include "orbitd/base/durable.h"
#include "orbitd/dicom/tags.h"
#include "orbitd/series/series.h"

#include <cmocka.h>

enum {
    ROWS = 5,
    COLUMNS = 7,
    SLICES = 4,
};

typedef struct {
    Vec3 along_row, along_column;
    double spacing[2];
    Vec3 positions[SLICES];
} Layout;

static inline double density_at(Vec3 point)
{
    return 7 * point.x + 13 * point.y + 23 * point.z;
}

static inline void G_GNUC_PRINTF(3, 4) put(DicomItem *item, DicomTag tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    dicom_put_string(item, tag, text);
}

static inline void put_slice_pixels(DicomItem *root, const Layout *layout, int slice)
{
    uint16_t words[ROWS][COLUMNS];
    for (int row = 0; row < ROWS; row++)
        for (int column = 0; column < COLUMNS; column++) {
            Vec3 at = layout->positions[slice];
            at = vec3_step(at, layout->along_column, row * layout->spacing[0]);
            at = vec3_step(at, layout->along_row, column * layout->spacing[1]);
            words[row][column] = lround((density_at(at) + 2000 + slice) * 8);
        }
    put(root, TAG_ROWS, "%d", ROWS);
    put(root, TAG_COLUMNS, "%d", COLUMNS);
    put(root, TAG_BITS_ALLOCATED, "16");
    put(root, TAG_BITS_STORED, "16");
    put(root, TAG_RESCALE_SLOPE, "0.125");
    put(root, TAG_RESCALE_INTERCEPT, "%d", -2000 - slice);
    memcpy(dicom_put_pixels(root, sizeof words), words, sizeof words);
}

static inline DicomFile *make_slice(const Layout *layout, int slice)
{
    DicomFile *file = dicom_file_new();
    DicomItem *root = dicom_file_root(file);
    const Vec3 u = layout->along_row, v = layout->along_column, at = layout->positions[slice];
    put(root, TAG_SOP_CLASS_UID, "1.2.840.10008.5.1.4.1.1.2");
    put(root, TAG_SOP_INSTANCE_UID, "1.2.3.%d", slice);
    put(root, TAG_SERIES_INSTANCE_UID, "1.2.3");
    put(root, TAG_IMAGE_ORIENTATION_PATIENT, "%f\\%f\\%f\\%f\\%f\\%f", u.x, u.y, u.z, v.x, v.y,
        v.z);
    put(root, TAG_IMAGE_POSITION_PATIENT, "%f\\%f\\%f", at.x, at.y, at.z);
    put(root, TAG_PIXEL_SPACING, "%f\\%f", layout->spacing[0], layout->spacing[1]);
    put_slice_pixels(root, layout, slice);
    return file;
}

/* Leaves out the file's last `cut` bytes. */
static inline char *save_slice(const char *folder, DicomFile *file, int slice, int cut)
{
    g_autoptr(GBytes) bytes = dicom_file_encode(file, NULL);
    char *path = g_strdup_printf("%s/%d", folder, slice);
    assert_true(g_file_set_contents_full(path, g_bytes_get_data(bytes, NULL),
                                         (gssize)g_bytes_get_size(bytes) - cut,
                                         G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return path;
}

static inline char *write_slice(const char *folder, const Layout *layout, int slice)
{
    g_autoptr(DicomFile) file = make_slice(layout, slice);
    return save_slice(folder, file, slice, 0);
}

static inline Series *write_and_read(const char *folder, const Layout *layout)
{
    g_auto(GStrv) paths = g_new0(char *, SLICES + 1);
    for (int slice = 0; slice < SLICES; slice++)
        paths[slice] = write_slice(folder, layout, slice);
    Series *series = series_new();
    assert_true(series_read(series, (const char *const *)paths, SLICES, NULL));
    return series;
}

static inline int make_folder(void **state)
{
    *state = g_dir_make_tmp(NULL, NULL);
    return *state != NULL && dicom_start(NULL) ? 0 : -1;
}

static inline int remove_folder(void **state)
{
    g_autofree char *folder = *state;
    return durable_remove(folder, NULL) ? 0 : -1;
}

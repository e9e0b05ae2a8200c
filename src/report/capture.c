#include "capture.h"

#include "object.h"
#include "wording.h"

enum {
    CHANNELS = 3
};

static void copy_row(uint8_t *rgb, cairo_surface_t *picture, int row)
{
    const uint8_t *start = cairo_image_surface_get_data(picture) +
                           (size_t)row * cairo_image_surface_get_stride(picture);
    const uint32_t *pixels = (const uint32_t *)start;
    const int width = cairo_image_surface_get_width(picture);
    for (int x = 0; x < width; x++) {
        *rgb++ = pixels[x] >> 16;
        *rgb++ = pixels[x] >> 8;
        *rgb++ = pixels[x];
    }
}

static void put_pixels(DicomItem *root, cairo_surface_t *picture)
{
    const int width = cairo_image_surface_get_width(picture);
    const int height = cairo_image_surface_get_height(picture);
    const size_t row_size = (size_t)width * CHANNELS;
    g_autofree uint8_t *rgb = g_malloc(row_size * height);
    for (int row = 0; row < height; row++)
        copy_row(rgb + row * row_size, picture, row);
    dicom_put_string(root, TAG_PHOTOMETRIC_INTERPRETATION, "RGB");
    put_integer(root, TAG_SAMPLES_PER_PIXEL, CHANNELS);
    put_integer(root, TAG_PLANAR_CONFIGURATION, 0);
    put_integer(root, TAG_ROWS, height);
    put_integer(root, TAG_COLUMNS, width);
    put_integer(root, TAG_BITS_ALLOCATED, 8);
    put_integer(root, TAG_BITS_STORED, 8);
    put_integer(root, TAG_HIGH_BIT, 7);
    put_integer(root, TAG_PIXEL_REPRESENTATION, 0);
    dicom_put_bytes(root, TAG_PIXEL_DATA, rgb, row_size * height);
}

DicomFile *capture_build(const Edition *edition, cairo_surface_t *picture)
{
    DicomFile *file = object_new(edition, OBJECT_SUMMARY);
    DicomItem *root = dicom_file_root(file);
    g_autofree char *summary = wording_summary(edition->report);
    dicom_put_string(root, TAG_IMAGE_TYPE, "DERIVED\\SECONDARY");
    dicom_put_string(root, TAG_CONVERSION_TYPE, "WSD");
    dicom_put_string(root, TAG_BODY_PART_EXAMINED, "HEAD");
    dicom_put_string(root, TAG_PATIENT_ORIENTATION, NULL);
    dicom_put_string(root, TAG_DERIVATION_DESCRIPTION, WORDING_DISCLAIMER);
    put_text(root, TAG_IMAGE_COMMENTS, summary);
    object_inherit_lossiness(root, edition->report->series);
    put_pixels(root, picture);
    return file;
}

static cairo_status_t append_bytes(void *bytes, const unsigned char *data, unsigned int size)
{
    g_byte_array_append(bytes, data, size);
    return CAIRO_STATUS_SUCCESS;
}

GBytes *capture_png(cairo_surface_t *picture)
{
    GByteArray *bytes = g_byte_array_new();
    const cairo_status_t status = cairo_surface_write_to_png_stream(picture, append_bytes, bytes);
    g_assert(status == CAIRO_STATUS_SUCCESS);
    return g_byte_array_free_to_bytes(bytes);
}

/* libpng, and cairo through it, can only compress with zlib, whose fastest level takes three times
 * as long as that of zlib-ng. The format is in sections 5, 9 and 11.2 of the PNG specification. */
#include "png.h"

#include "picture.h"

#include <zlib-ng.h>

enum {
    COLOUR_TYPE_RGB = 2,
    FILTER_UP = 2,
};

static void append_number(GByteArray *file, uint32_t number)
{
    const uint32_t big_endian = GUINT32_TO_BE(number);
    g_byte_array_append(file, (const uint8_t *)&big_endian, sizeof big_endian);
}

static void append_chunk(GByteArray *file, const char *type, const void *data, size_t size)
{
    append_number(file, size);
    const guint start = file->len;
    g_byte_array_append(file, (const uint8_t *)type, strlen(type));
    g_byte_array_append(file, data, size);
    append_number(file, zng_crc32(0, file->data + start, file->len - start));
}

static void append_header(GByteArray *file, int width, int height)
{
    g_autoptr(GByteArray) header = g_byte_array_new();
    append_number(header, width);
    append_number(header, height);
    /* Bits to a sample, colour type, and the only compression, filtering and no interlace. */
    static const uint8_t FORM[] = {8, COLOUR_TYPE_RGB, 0, 0, 0};
    g_byte_array_append(header, FORM, sizeof FORM);
    append_chunk(file, "IHDR", header->data, header->len);
}

static void append_compressed(GByteArray *file, const uint8_t *rows, size_t size)
{
    size_t length = zng_compressBound(size);
    g_autofree void *stream = g_malloc(length);
    const int status = zng_compress2(stream, &length, rows, size, Z_BEST_SPEED);
    g_assert(status == Z_OK);
    append_chunk(file, "IDAT", stream, length);
}

static void subtract(uint8_t *row, const uint8_t *restrict above, size_t size)
{
    for (size_t i = 0; i < size; i++)
        row[i] -= above[i];
}

GBytes *png_encode(cairo_surface_t *picture)
{
    static const uint8_t SIGNATURE[] = {0x89, 'P', 'N', 'G', '\r', '\n', 0x1A, '\n'};
    const int width = cairo_image_surface_get_width(picture);
    const int height = cairo_image_surface_get_height(picture);
    const size_t row_size = 1 + (size_t)width * PICTURE_CHANNELS;
    g_autofree uint8_t *rows = g_malloc(row_size * height);
    /* From the bottom, so that the row above is still as it was drawn. */
    for (int row = height - 1; row >= 0; row--) {
        uint8_t *start = rows + row * row_size;
        start[0] = FILTER_UP;
        picture_copy_row(picture, row, start + 1);
        if (row + 1 < height)
            subtract(start + row_size + 1, start + 1, row_size - 1);
    }
    GByteArray *file = g_byte_array_append(g_byte_array_new(), SIGNATURE, sizeof SIGNATURE);
    append_header(file, width, height);
    append_compressed(file, rows, row_size * height);
    append_chunk(file, "IEND", "", 0);
    return g_byte_array_free_to_bytes(file);
}

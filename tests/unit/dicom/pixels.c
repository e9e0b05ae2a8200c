#include "orbitd/dicom/pixels.h"

#include <cmocka.h>
#include <glib/gstdio.h>

enum {
    ROWS = 6,
    COLUMNS = 8,
    FIRST_FRAGMENT = 40,
};

/* 100 * column - 37 * row + 300 in 12 bits, from OpenJPH: OpenJPEG cannot encode HTJ2K. */
static const uint8_t HTJ2K_RAMP[] = {
    0xff, 0x4f, 0xff, 0x51, 0x00, 0x29, 0x40, 0x00, 0x00, 0x00, 0x00, 0x08, 0x00, 0x00, 0x00,
    0x06, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x08, 0x00, 0x00,
    0x00, 0x06, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x00, 0x01, 0x0b, 0x01, 0x01,
    0xff, 0x50, 0x00, 0x08, 0x00, 0x02, 0x00, 0x00, 0x00, 0x05, 0xff, 0x52, 0x00, 0x0c, 0x00,
    0x02, 0x00, 0x01, 0x00, 0x01, 0x04, 0x04, 0x40, 0x01, 0xff, 0x5c, 0x00, 0x07, 0x20, 0x68,
    0x68, 0x68, 0x68, 0xff, 0x90, 0x00, 0x0a, 0x00, 0x00, 0x00, 0x00, 0x00, 0x42, 0x00, 0x01,
    0xff, 0x93, 0xc0, 0x02, 0xd8, 0xa7, 0xdd, 0xf1, 0x0b, 0x5e, 0xe5, 0xa1, 0x36, 0x56, 0x8c,
    0xac, 0x84, 0x7b, 0x54, 0x83, 0xf7, 0x9f, 0x3f, 0x73, 0x21, 0x00, 0x31, 0xb7, 0x00, 0xc0,
    0x02, 0xa6, 0x00, 0x15, 0x40, 0x46, 0xa3, 0xf1, 0xa0, 0x42, 0x31, 0x02, 0x76, 0x00, 0xc9,
    0x64, 0x32, 0xf9, 0xc0, 0x10, 0x81, 0xbe, 0xb6, 0x00, 0xff, 0xd9};

#define APPEND(bytes, literal) g_string_append_len(bytes, literal, sizeof(literal) - 1)

static void append_fragment(GString *bytes, const uint8_t *data, uint32_t size)
{
    const uint32_t length = GUINT32_TO_LE(size);
    APPEND(bytes, "\xFE\xFF\x00\xE0");
    g_string_append_len(bytes, (const char *)&length, sizeof length);
    g_string_append_len(bytes, (const char *)data, size);
}

/* Three frames of two fragments each, with no offset table. The last frame is cut short. */
static int write_file(void **state)
{
    g_autoptr(GString) bytes = g_string_new_len((char[128]){0}, 128);
    APPEND(bytes, "DICM\x02\x00\x00\x00UL\x04\x00\x20\x00\x00\x00");
    APPEND(bytes, "\x02\x00\x10\x00UI\x18\x00"
                  "1.2.840.10008.1.2.4.201\x00");
    APPEND(bytes, "\xE0\x7F\x10\x00OB\x00\x00\xFF\xFF\xFF\xFF");
    append_fragment(bytes, HTJ2K_RAMP, 0);
    for (int frame = 0; frame < 3; frame++) {
        const uint32_t rest = sizeof HTJ2K_RAMP - FIRST_FRAGMENT - (frame == 2 ? 20 : 0);
        append_fragment(bytes, HTJ2K_RAMP, FIRST_FRAGMENT);
        append_fragment(bytes, HTJ2K_RAMP + FIRST_FRAGMENT, rest);
    }
    APPEND(bytes, "\xFE\xFF\xDD\xE0\x00\x00\x00\x00");
    g_close(g_file_open_tmp(NULL, (char **)state, NULL), NULL);
    const bool written = g_file_set_contents(*state, bytes->str, (gssize)bytes->len, NULL);
    return written && dicom_start(NULL) ? 0 : -1;
}

static int remove_file(void **state)
{
    g_autofree char *path = *state;
    return g_unlink(path);
}

static void a_frame_is_joined_from_its_fragments(void **state)
{
    g_autoptr(DicomFile) file = dicom_file_read(*state, NULL);
    assert_true(dicom_pixels_decodable(file));
    uint16_t words[ROWS * COLUMNS];
    assert_true(dicom_pixels_decode(file, &(DicomLayout){ROWS, COLUMNS, 16, 3}, 1, words, NULL));
    for (int i = 0; i < ROWS * COLUMNS; i++)
        assert_int_equal(words[i], 100 * (i % COLUMNS) - 37 * (i / COLUMNS) + 300);
}

static void assert_malformed(const char *path, DicomLayout layout, int frame)
{
    g_autoptr(DicomFile) file = dicom_file_read(path, NULL);
    g_autoptr(GError) error = NULL;
    uint16_t words[ROWS * COLUMNS];
    assert_false(dicom_pixels_decode(file, &layout, frame, words, &error));
    assert_int_equal(error->code, ERROR_MALFORMED);
}

static void pixels_that_contradict_the_header_are_refused(void **state)
{
    assert_malformed(*state, (DicomLayout){ROWS, COLUMNS, 16, 3}, 2);
    assert_malformed(*state, (DicomLayout){ROWS, COLUMNS, 16, 4}, 0);
    assert_malformed(*state, (DicomLayout){ROWS - 1, COLUMNS, 16, 3}, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_is_joined_from_its_fragments),
        cmocka_unit_test(pixels_that_contradict_the_header_are_refused),
    };
    return cmocka_run_group_tests(tests, write_file, remove_file);
}

#include "values.h"

#include "orbitd/base/vector.h"

/* Scanners that do not declare their padding still give it a value far below that of air. */
#define UNDECLARED_PADDING_HU (-2000.0F)

/* What a patient can hold: from gas, with its noise, to metal at the top of a 12-bit scale. */
#define LOWEST_REAL_HU (-1100.0)
#define HIGHEST_REAL_HU 3100.0

/* This and the next have no branches, so that rows are converted in vectors. */
static inline int stored_value(const Encoding *encoding, uint16_t word)
{
    const int top = 1 << (encoding->bits_stored - 1);
    const int sign = encoding->is_signed ? top : 0;
    return ((word & (2 * top - 1)) ^ sign) - sign;
}

/* The whole word is compared too, for padding that does not fit the stored bits. */
static inline bool is_declared_padding(const Encoding *encoding, uint16_t word)
{
    const int sign = encoding->is_signed ? 0x8000 : 0;
    const unsigned span = encoding->padding[1] - encoding->padding[0];
    const unsigned value = stored_value(encoding, word) - encoding->padding[0];
    const unsigned whole = (word ^ sign) - sign - encoding->padding[0];
    return MIN(value, whole) <= span;
}

/* Then pixels in the body can have the same value, and are no padding. A declared 0 that outlives
 * a change of intercept becomes the density of the vitreous. */
static bool padding_looks_real(const Frame *frame)
{
    const double value = frame->image->encoding.padding[1] * frame->slope + frame->intercept;
    return frame->image->modality == MODALITY_CT && value > LOWEST_REAL_HU &&
           value < HIGHEST_REAL_HU;
}

static inline bool may_be_padding(const Image *image, uint16_t word, float pixel)
{
    return (image->encoding.has_padding && is_declared_padding(&image->encoding, word)) ||
           (image->modality == MODALITY_CT && pixel <= UNDECLARED_PADDING_HU);
}

/* Clears up to `most` pixels in the direction `step`, and returns how many. */
static inline int clear_end(const Image *image, const uint16_t *words, float *pixels, int most,
                            ptrdiff_t step)
{
    int count = 0;
    while (count < most && may_be_padding(image, words[count * step], pixels[count * step])) {
        const uint16_t padding = words[count * step];
        while (count < most && words[count * step] == padding)
            pixels[count++ * step] = NAN;
    }
    return count;
}

/* What lies outside a round field of view is reached from the ends of each row. */
static void clear_row_ends(const Image *image, const uint16_t *words, float *pixels)
{
    const int last = image->layout.columns - 1;
    const int cleared = clear_end(image, words, pixels, last + 1, 1);
    clear_end(image, words + last, pixels + last, last + 1 - cleared, -1);
}

void values_clear_undeclared_padding(float *row, int columns)
{
    for (int i = 0; i < columns && row[i] <= UNDECLARED_PADDING_HU; i++)
        row[i] = NAN;
    for (int i = columns - 1; i >= 0 && row[i] <= UNDECLARED_PADDING_HU; i--)
        row[i] = NAN;
}

/* Nearly all CT is scaled so, and then floats give just what doubles would. */
static bool is_shifted_only(const Frame *frame)
{
    return frame->slope == 1 && fabs(frame->intercept) < 1e6 &&
           frame->intercept == (int)frame->intercept;
}

VECTORISED static void convert_row(const Frame *frame, bool with_padding, const uint16_t *words,
                                   float *restrict pixels)
{
    const Encoding encoding = frame->image->encoding;
    const double slope = frame->slope, intercept = frame->intercept;
    const int columns = frame->image->layout.columns;
    if (is_shifted_only(frame))
        for (int i = 0; i < columns; i++)
            pixels[i] = (float)stored_value(&encoding, words[i]) + (float)intercept;
    else
        for (int i = 0; i < columns; i++)
            pixels[i] = (float)(stored_value(&encoding, words[i]) * slope + intercept);
    for (int i = 0; with_padding && i < columns; i++)
        pixels[i] = is_declared_padding(&encoding, words[i]) ? NAN : pixels[i];
}

void values_from_words(const Frame *frame, const uint16_t *words, Rows rows, float *pixels)
{
    const bool anywhere = frame->image->encoding.has_padding && !padding_looks_real(frame);
    const int columns = frame->image->layout.columns;
    words += (size_t)rows.first * columns;
    for (int row = 0; row < rows.count; row++, words += columns, pixels += columns) {
        convert_row(frame, anywhere, words, pixels);
        clear_row_ends(frame->image, words, pixels);
    }
}

GBytes *frame_read_words(const Frame *frame, GError **error)
{
    const Image *image = frame->image;
    const size_t size = sizeof(uint16_t) * image->layout.rows * image->layout.columns;
    /* A decoder that is fed damaged data may leave words unwritten. */
    g_autofree uint16_t *words =
        dicom_pixels_are_plain(image->pixels) ? g_malloc(size) : g_malloc0(size);
    if (dicom_pixels_read(image->pixels, frame->index, words, error))
        return g_bytes_new_take(g_steal_pointer(&words), size);
    g_autofree char *name = g_filename_display_basename(image->path);
    g_prefix_error(error, "The file %s ", name);
    return NULL;
}

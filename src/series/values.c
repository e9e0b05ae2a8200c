#include "values.h"

/* Scanners that do not declare their padding still give it a value far below that of air. */
#define UNDECLARED_PADDING_HU (-2000.0F)

/* What a patient can hold: from gas, with its noise, to metal at the top of a 12-bit scale. */
#define LOWEST_REAL_HU (-1100.0)
#define HIGHEST_REAL_HU 3100.0

static inline int stored_value(const Encoding *encoding, uint16_t word)
{
    const int sign = 1 << (encoding->bits_stored - 1);
    const int value = word & (2 * sign - 1);
    return encoding->is_signed ? (value ^ sign) - sign : value;
}

/* The whole word is compared too, for padding that does not fit the stored bits. */
static inline bool is_declared_padding(const Encoding *encoding, uint16_t word)
{
    const int value = stored_value(encoding, word);
    const int whole = encoding->is_signed ? (int16_t)word : word;
    return encoding->has_padding &&
           ((value >= encoding->padding[0] && value <= encoding->padding[1]) ||
            (whole >= encoding->padding[0] && whole <= encoding->padding[1]));
}

/* Then pixels in the body can have the same value, and are no padding. A declared 0 that outlives
 * a change of intercept becomes the density of the vitreous. */
static bool padding_looks_real(const Frame *frame)
{
    const double value = frame->image->encoding.padding[1] * frame->slope + frame->intercept;
    return frame->image->modality == MODALITY_CT && value > LOWEST_REAL_HU &&
           value < HIGHEST_REAL_HU;
}

static bool may_be_padding(const Image *image, uint16_t word, float pixel)
{
    return is_declared_padding(&image->encoding, word) ||
           (image->modality == MODALITY_CT && pixel <= UNDECLARED_PADDING_HU);
}

/* What lies outside a round field of view is reached from the ends of each row. */
static void clear_row_ends(const Image *image, const uint16_t *words, float *pixels)
{
    int first = 0;
    int last = image->layout.columns - 1;
    while (first <= last && may_be_padding(image, words[first], pixels[first]))
        pixels[first++] = NAN;
    while (first <= last && may_be_padding(image, words[last], pixels[last]))
        pixels[last--] = NAN;
}

void values_from_words(const Frame *frame, const uint16_t *words, float *pixels)
{
    const Encoding encoding = frame->image->encoding;
    const double slope = frame->slope, intercept = frame->intercept;
    const bool anywhere = encoding.has_padding && !padding_looks_real(frame);
    const int columns = frame->image->layout.columns;
    for (int row = 0; row < frame->image->layout.rows; row++, words += columns, pixels += columns) {
        for (int i = 0; i < columns; i++)
            pixels[i] = anywhere && is_declared_padding(&encoding, words[i])
                            ? NAN
                            : (float)(stored_value(&encoding, words[i]) * slope + intercept);
        clear_row_ends(frame->image, words, pixels);
    }
}

GBytes *frame_read_words(const Frame *frame, GError **error)
{
    const Image *image = frame->image;
    g_autoptr(DicomFile) reopened = image->file ? NULL : dicom_file_read(image->path, error);
    DicomFile *file = image->file ? image->file : reopened;
    const size_t count = (size_t)image->layout.rows * image->layout.columns;
    g_autofree uint16_t *words = g_new0(uint16_t, count);
    if (file != NULL && dicom_pixels_decode(file, &image->layout, frame->index, words, error))
        return g_bytes_new_take(g_steal_pointer(&words), count * sizeof *words);
    g_autofree char *name = g_filename_display_basename(image->path);
    g_prefix_error(error, "The file %s %s", name, file == NULL ? "" : "is damaged: ");
    return NULL;
}

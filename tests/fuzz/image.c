/* A DICOM file, as a receiver and a worker read it: headers, then the pixels of its first frames.
 */
#include "input.h"
#include "orbitd/series/summary.h"
#include "series/values.h"

enum {
    MOST_FRAMES = 4,
    MOST_PIXELS = 1 << 16, /* larger ones would only slow the search */
};

static void unpack(const Frame *frame)
{
    const size_t count = (size_t)frame->image->layout.rows * frame->image->layout.columns;
    if (frame->unusable != NULL || count > MOST_PIXELS)
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) words = frame_read_words(frame, &error);
    g_assert(words != NULL || error->code == ERROR_MALFORMED);
    g_autofree float *pixels = g_new(float, count);
    if (words != NULL)
        values_from_words(frame, g_bytes_get_data(words, NULL),
                          (Rows){0, frame->image->layout.rows}, pixels);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static bool started = false;
    started = started || dicom_start(NULL);
    const char *path = input_as_file("image.dcm", data, size);
    DicomFile *file = dicom_file_read(path, NULL);
    if (file == NULL)
        return 0;
    g_free(summary_read(dicom_file_root(file), size % 4 ? MODALITY_CT : MODALITY_MR).kernel);
    g_autoptr(GPtrArray) frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    Image *image = image_read(file, path, frames, NULL);
    for (guint i = 0; i < MIN(frames->len, MOST_FRAMES); i++)
        unpack(frames->pdata[i]);
    if (frames->len > 1) {
        g_autoptr(Series) series = series_new();
        series_read(series, &path, 1, NULL);
    }
    g_clear_pointer(&image, image_free);
    return 0;
}

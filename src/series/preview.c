#include "preview.h"

#include "orbitd/base/parallel.h"
#include "orbitd/series/series.h"

#include <stdatomic.h>

typedef struct {
    const char *const *paths;
    GArray *previews;
    atomic_size_t frames, weight; /* of all that is kept so far */
} Work;

static void preview_clear(void *data)
{
    Preview *preview = data;
    g_clear_pointer(&preview->frames, g_ptr_array_unref);
    g_clear_pointer(&preview->image, image_free);
}

static bool read_one(void *context, int index, GError **error G_GNUC_UNUSED)
{
    Work *work = context;
    /* The first file is read in order anyway, for the series' label. */
    if (index == 0 || work->frames > SERIES_MAX_IMAGES || work->weight > DICOM_MAX_WEIGHT)
        return true;
    DicomFile *file = dicom_file_read_light(work->paths[index]);
    if (file == NULL)
        return true;
    Preview *preview = &g_array_index(work->previews, Preview, index);
    preview->frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    preview->image = image_read(file, work->paths[index], preview->frames, NULL);
    work->frames += preview->frames->len;
    work->weight += preview->image != NULL ? preview->image->weight : 0;
    return true;
}

GArray *previews_read(const char *const *paths, int count)
{
    Work work = {.paths = paths, .previews = g_array_new(FALSE, TRUE, sizeof(Preview))};
    g_array_set_clear_func(work.previews, preview_clear);
    g_array_set_size(work.previews, count);
    if (count <= SERIES_MAX_IMAGES)
        parallel_for(count, read_one, &work, NULL);
    return work.previews;
}

Image *preview_take(Preview *preview, GPtrArray *frames)
{
    if (preview->image != NULL)
        g_ptr_array_extend_and_steal(frames, g_steal_pointer(&preview->frames));
    return g_steal_pointer(&preview->image);
}

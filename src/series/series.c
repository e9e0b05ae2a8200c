#include "orbitd/series/series.h"

#include "age.h"
#include "body.h"
#include "cache.h"
#include "content.h"
#include "dates.h"
#include "gaps.h"
#include "nifti_stack.h"
#include "polarity.h"
#include "prefetch.h"
#include "stack.h"
#include "values.h"

#include "orbitd/base/each.h"
#include "orbitd/dicom/tags.h"

/* Of decoded slices: 256 of 512 x 512. */
#define CACHE_BYTES ((size_t)128 << 20)

struct SeriesFiles {
    GPtrArray *images;  /* of Image */
    GPtrArray *damaged; /* of Image, identified only */
    GPtrArray *frames;  /* of Frame: all of them */
    GPtrArray *stack;   /* of Frame: the scan's slices, borrowed */
    ScanSlice *slices;
    SliceCache *cache;
    DicomFile *header;
    uint64_t voxels; /* of the frames that may be slices */
    size_t weight;   /* of the files that are kept open */
};

static void left_out_free(void *data)
{
    LeftOut *left_out = data;
    g_free(left_out->reason);
    g_ptr_array_unref(left_out->files);
    g_free(left_out);
}

Series *series_new(void)
{
    Series *series = g_new0(Series, 1);
    series->left_out = g_ptr_array_new_with_free_func(left_out_free);
    series->age_years = NAN;
    series->files = g_new0(struct SeriesFiles, 1);
    series->files->images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    series->files->damaged = g_ptr_array_new_with_free_func((GDestroyNotify)image_free);
    series->files->frames = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    return series;
}

static void clear_label(SeriesLabel *label)
{
    g_free(label->series_uid);
    g_free(label->study_uid);
    g_free(label->modality);
    g_free(label->number);
    g_free(label->description);
    g_free(label->sex);
}

void series_free(Series *series)
{
    if (series == NULL)
        return;
    struct SeriesFiles *files = series->files;
    g_clear_pointer(&files->stack, g_ptr_array_unref);
    g_ptr_array_unref(files->frames);
    g_ptr_array_unref(files->images);
    g_ptr_array_unref(files->damaged);
    g_free(files->slices);
    cache_free(files->cache);
    dicom_file_free(files->header);
    g_free(files);
    g_clear_pointer(&series->nifti, nifti_stack_free);
    clear_label(&series->label);
    g_ptr_array_unref(series->left_out);
    g_free(series->sources);
    g_free(series->choice);
    g_free(series);
}

static void read_label(Series *series, DicomItem *root)
{
    SeriesLabel *label = &series->label;
    clear_label(label);
    label->series_uid = dicom_get_utf8(root, TAG_SERIES_INSTANCE_UID);
    label->study_uid = dicom_get_utf8(root, TAG_STUDY_INSTANCE_UID);
    label->modality = dicom_get_utf8(root, TAG_MODALITY);
    label->number = dicom_get_utf8(root, TAG_SERIES_NUMBER);
    label->description = dicom_get_utf8(root, TAG_SERIES_DESCRIPTION);
    label->sex = dicom_get_utf8(root, TAG_PATIENT_SEX);
    series->body_part = body_part_read(root);
}

static bool blame(const char *path, GError **error)
{
    g_autofree char *name = g_filename_display_basename(path);
    g_prefix_error(error, "The file %s ", name);
    return false;
}

/* The start of a damaged file still says whose it is. */
static void salvage(Series *series, const char *path)
{
    g_autoptr(DicomFile) start = dicom_file_read_through(path, TAG_SERIES_NUMBER, NULL);
    if (start == NULL)
        return;
    DicomItem *root = dicom_file_root(start);
    if (series->label.series_uid == NULL)
        read_label(series, root);
    g_autofree char *study = dicom_get_string(root, TAG_STUDY_INSTANCE_UID);
    if (study != NULL)
        g_ptr_array_add(series->files->damaged, image_identify(root, path));
}

static Image *read_image(Series *series, const char *path, GError **error)
{
    DicomFile *file = dicom_file_read(path, error);
    if (file != NULL && series->label.series_uid == NULL)
        read_label(series, dicom_file_root(file));
    return file != NULL ? image_read(file, path, series->files->frames, error) : NULL;
}

static bool add_image(Series *series, const char *path, Prefetched *entry, GError **error)
{
    const guint known = series->files->frames->len;
    /* Only a file that is read here can give the label. */
    Image *image =
        series->label.series_uid != NULL ? prefetch_take(entry, series->files->frames) : NULL;
    if (image == NULL)
        image = read_image(series, path, error);
    if (image == NULL) {
        salvage(series, path);
        return blame(path, error);
    }
    g_ptr_array_add(series->files->images, image);
    series->files->weight += image->weight;
    for (guint i = known; i < series->files->frames->len; i++)
        if (((Frame *)series->files->frames->pdata[i])->unusable == NULL)
            series->files->voxels += (uint64_t)image->layout.rows * image->layout.columns;
    return true;
}

static bool check_size(const struct SeriesFiles *files, int count, GError **error)
{
    if (MAX(files->frames->len, (guint)count) > SERIES_MAX_IMAGES)
        return error_set(error, ERROR_UNSUITABLE, "The series has more than %d images.",
                         SERIES_MAX_IMAGES);
    if (files->voxels > SERIES_MAX_VOXELS)
        return error_set(error, ERROR_UNSUITABLE,
                         "The series has more voxels than %d images of 1024 x 1024 pixels.",
                         (int)(SERIES_MAX_VOXELS >> 20));
    return files->weight <= DICOM_MAX_WEIGHT ||
           error_set(error, ERROR_UNSUITABLE,
                     "The series takes more than %d MiB once inflated and parsed.",
                     DICOM_MAX_WEIGHT >> 20);
}

/* Goes on after a damaged file, to learn whether the others are of the same patient. */
static bool read_images(Series *series, const char *const *paths, int count, GError **error)
{
    if (count == 0)
        return error_set(error, ERROR_UNSUITABLE, "The series has no images.");
    g_autoptr(GArray) prefetched = prefetch_all(paths, count);
    bool sound = true;
    for (int i = 0; i < count; i++) {
        Prefetched *entry = &g_array_index(prefetched, Prefetched, i);
        sound = add_image(series, paths[i], entry, sound ? error : NULL) && sound;
        if (!check_size(series->files, count, sound ? error : NULL))
            return false;
    }
    return sound;
}

/* Some anonymisers give every file one UID, so the place and the pass are part of the key. */
static char *copy_key(const Frame *frame)
{
    const Vec3 at = frame->position;
    GString *key = g_string_new(frame->image->sop_instance_uid);
    g_string_append_printf(key, " %d %.2f %.2f %.2f %s", frame->index, at.x, at.y, at.z,
                           frame->reconstruction);
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        g_string_append_printf(key, " %g", frame->traits[trait]);
    return g_string_free_and_steal(key);
}

static void mark_copies(const GPtrArray *frames)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = frames->len; i-- > 0;) {
        Frame *frame = frames->pdata[i];
        if (frame->unusable == NULL && !g_hash_table_add(seen, copy_key(frame)))
            frame->unusable = "a second copy of an image";
    }
}

static GPtrArray *usable_frames(const GPtrArray *frames)
{
    GPtrArray *usable = g_ptr_array_new();
    EACH (Frame, frame, frames)
        if (frame->unusable == NULL)
            g_ptr_array_add(usable, frame);
    return usable;
}

/* One stray diffusion image does not condemn a series, but as many as there are others do. */
static void mark_unmarked(const GPtrArray *frames)
{
    const char *skip_reason = NULL;
    guint marked = 0;
    EACH (const Frame, frame, frames)
        if (content_is_of_acquisition(frame->unusable)) {
            skip_reason = frame->unusable;
            marked++;
        }
    g_autoptr(GPtrArray) usable = usable_frames(frames);
    for (guint i = 0; usable->len <= marked && i < usable->len; i++)
        ((Frame *)usable->pdata[i])->unusable = skip_reason;
}

/* The images that say whose series this is. A screenshot has a say only if there is no slice. */
static GPtrArray *witnesses(const struct SeriesFiles *files)
{
    g_autoptr(GPtrArray) usable = usable_frames(files->frames);
    const GPtrArray *frames = usable->len > 0 ? usable : files->frames;
    GPtrArray *images = g_ptr_array_new();
    EACH (const Frame, frame, frames)
        g_ptr_array_add(images, (void *)frame->image);
    g_ptr_array_extend(images, files->damaged, NULL, NULL);
    return images;
}

static bool check_one_patient(const GPtrArray *images, GError **error)
{
    EACH (const Image, image, images)
        if (!g_str_equal(((Image *)images->pdata[0])->identity, image->identity))
            return error_set(error, ERROR_UNSUITABLE,
                             "The images of this series name more than one patient or study. "
                             "Correct them and send the whole series again.");
    return true;
}

static LeftOut *left_out_for(GPtrArray *all, const char *reason)
{
    EACH (LeftOut, known, all)
        if (g_str_equal(known->reason, reason))
            return known;
    LeftOut *left_out = g_new0(LeftOut, 1);
    left_out->reason = g_strdup(reason);
    left_out->files = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(all, left_out);
    return left_out;
}

static void record_left_out(Series *series)
{
    EACH (const Frame, frame, series->files->frames) {
        if (frame->unusable == NULL)
            continue;
        LeftOut *left_out = left_out_for(series->left_out, frame->unusable);
        GPtrArray *files = left_out->files;
        left_out->images++;
        if (files->len == 0 || !g_str_equal(files->pdata[files->len - 1], frame->image->path))
            g_ptr_array_add(files, g_strdup(frame->image->path));
    }
}

static bool fail_without_stack(const Series *series, GError **error)
{
    const LeftOut *most = NULL;
    EACH (const LeftOut, left_out, series->left_out)
        if (most == NULL || left_out->images > most->images)
            most = left_out;
    if (most == NULL)
        return error_set(error, ERROR_UNSUITABLE,
                         "The series is a single image; a volume needs a stack of slices.");
    return error_set(error, ERROR_UNSUITABLE,
                     "The series holds no stack of slices: %d of %u left out as %s.", most->images,
                     series->files->frames->len, most->reason);
}

static bool check_one_series(const GPtrArray *frames, GError **error)
{
    g_autoptr(GHashTable) uids = g_hash_table_new(g_str_hash, g_str_equal);
    EACH (const Frame, frame, frames)
        g_hash_table_add(uids, frame->image->series_uid);
    return g_hash_table_size(uids) <= 1 ||
           error_set(error, ERROR_UNSUITABLE,
                     "Each of these %u slices has a Series Instance UID of its own, as some "
                     "anonymisers and converters leave them. Export the series again, or give "
                     "all its files one Series Instance UID.",
                     g_hash_table_size(uids));
}

static bool choose_stack(Series *series, GError **error)
{
    struct SeriesFiles *files = series->files;
    mark_copies(files->frames);
    mark_unmarked(files->frames);
    g_autoptr(GPtrArray) usable = usable_frames(files->frames);
    if (!check_one_series(usable, error))
        return false;
    if (usable->len > 0) {
        files->stack = stack_choose(usable, &series->choice, error);
        if (files->stack == NULL)
            return false;
    }
    record_left_out(series);
    return (files->stack != NULL && files->stack->len >= 2) || fail_without_stack(series, error);
}

static GBytes *read_words(void *source, int slice, GError **error)
{
    return frame_read_words(((struct SeriesFiles *)source)->stack->pdata[slice], error);
}

static bool read_slice(void *source, int slice, Rows rows, float *pixels, GError **error)
{
    const struct SeriesFiles *files = source;
    const Frame *frame = files->stack->pdata[slice];
    g_autoptr(GBytes) words = cache_read(files->cache, slice, read_words, source, error);
    if (words == NULL)
        return false;
    values_from_words(frame, g_bytes_get_data(words, NULL), rows, pixels);
    return true;
}

static ScanSlice *place_slices(const GPtrArray *stack)
{
    g_autofree SlicePlace *places = g_new(SlicePlace, stack->len);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        places[i] = (SlicePlace){frame->depth, frame->thickness, frame->number, false};
    }
    gaps_mark(places, (int)stack->len);
    ScanSlice *slices = g_new(ScanSlice, stack->len);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        slices[i] = (ScanSlice){frame->position, frame->thickness, places[i].gap_before};
    }
    return slices;
}

static void build_scan(Series *series)
{
    GPtrArray *stack = series->files->stack;
    const Frame *first = stack->pdata[0];
    const Vec3 normal = frame_normal(first);
    const Vec3 along_row = vec3_unit(frame_along_row(first));
    series->files->slices = place_slices(stack);
    const DicomLayout *layout = &first->image->layout;
    const size_t slice_bytes = sizeof(uint16_t) * layout->rows * layout->columns;
    series->files->cache = cache_new((int)stack->len, (int)(CACHE_BYTES / slice_bytes));
    series->scan = (Scan){
        .modality = first->image->modality,
        .columns = layout->columns,
        .rows = layout->rows,
        .column_step = vec3_scale(along_row, first->pixel_spacing[1]),
        .row_step = vec3_scale(vec3_cross(normal, along_row), first->pixel_spacing[0]),
        .normal = normal,
        .count = (int)stack->len,
        .slices = series->files->slices,
        .read = read_slice,
        .source = series->files,
    };
    memcpy(series->orientation, first->orientation, sizeof series->orientation);
    memcpy(series->pixel_spacing, first->pixel_spacing, sizeof series->pixel_spacing);
}

/* A reference names an image by its UID and frame, so it cannot tell such slices apart. */
static void mark_ambiguous(SliceSource *sources, guint count)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < count; i++) {
        char *name = g_strdup_printf("%s %d", sources[i].sop_instance_uid, sources[i].frame);
        SliceSource *other = g_hash_table_lookup(seen, name);
        if (other != NULL)
            other->ambiguous = sources[i].ambiguous = true;
        g_hash_table_insert(seen, name, &sources[i]);
    }
}

static void list_sources(Series *series)
{
    const GPtrArray *stack = series->files->stack;
    series->sources = g_new(SliceSource, stack->len);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        const Image *image = frame->image;
        series->lossy |= image->lossy;
        series->sources[i] = (SliceSource){.sop_class_uid = image->sop_class_uid,
                                           .sop_instance_uid = image->sop_instance_uid,
                                           .frame = image->multiframe ? frame->index + 1 : 0};
    }
    mark_ambiguous(series->sources, stack->len);
}

static double read_age(DicomItem *root)
{
    static const DicomTag DATES[] = {TAG_STUDY_DATE, TAG_SERIES_DATE, TAG_CONTENT_DATE};
    g_autofree char *age = dicom_get_string(root, TAG_PATIENT_AGE);
    g_autofree char *birth = dicom_get_string(root, TAG_PATIENT_BIRTH_DATE);
    g_autofree char *scanned = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(DATES) && scanned == NULL; i++)
        scanned = dicom_get_string(root, DATES[i]);
    return age_years(age, birth, scanned);
}

static int read_date(DicomItem *header, DicomTag tag)
{
    g_autofree char *text = dicom_get_string(header, tag);
    const Dates dates = dates_read(text);
    return dates.count == 1 ? dates.days[0] : 0;
}

static bool open_header(Series *series, const Image *image, GError **error)
{
    DicomFile *file = dicom_file_read(image->path, NULL);
    if (file == NULL)
        file = dicom_file_read_through(image->path, TAG_SERIES_NUMBER, error);
    if (file == NULL)
        return blame(image->path, error);
    series->files->header = file;
    series->header = dicom_file_root(file);
    read_label(series, series->header);
    series->date =
        read_date(series->header, TAG_SERIES_DATE) ?: read_date(series->header, TAG_STUDY_DATE);
    series->age_years = read_age(series->header);
    return true;
}

bool series_read(Series *series, const char *const *paths, int count, GError **error)
{
    const bool sound = read_images(series, paths, count, error);
    g_autoptr(GPtrArray) images = witnesses(series->files);
    if (!check_one_patient(images, sound ? error : NULL))
        return false;
    if (!sound || !choose_stack(series, error)) {
        if (images->len > 0)
            open_header(series, images->pdata[0], NULL);
        return false;
    }
    build_scan(series);
    list_sources(series);
    const GPtrArray *stack = series->files->stack;
    return open_header(series, ((Frame *)stack->pdata[0])->image, error) &&
           polarity_mend(stack, &series->scan, error);
}

bool series_read_nifti(Series *series, const char *path, const char *modality, GError **error)
{
    series->label.modality = g_strdup(modality);
    const Modality kind = g_str_equal(modality, "CT") ? MODALITY_CT : MODALITY_MR;
    return nifti_stack_read(series, path, kind, error) || blame(path, error);
}

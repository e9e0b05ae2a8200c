/* The child of search.c. It answers each "file" message with a "header", which is `ours` for a
 * result of orbitd and `elsewhere` for a series of another shard. Unless the request is for the
 * `start_only`, it first has to survive the whole of a file of its own shard, which a worker could
 * not name if it died. */
#include "identifiers.h"
#include "search.h"

#include "orbitd/dicom/tags.h"
#include "orbitd/proc/channel.h"
#include "orbitd/series/visit.h"

#include <math.h>

/* To two decimals, since writers differ in their digits. NULL without `count` numbers. */
static char *rounded(DicomItem *root, DicomTag tag, int count)
{
    double values[6];
    if (!dicom_get_numbers(root, tag, values, count))
        return NULL;
    GString *text = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(text, "%ld ", lround(values[i] * 100));
    return g_string_free_and_steal(text);
}

/* What the slices of one stack have in common, even if not their series UID. Only a series' first
 * slice needs it, so it is NULL for one that follows another of its series. */
static char *stack_of(DicomItem *root, const char *series_uid, const char *description)
{
    static char *last_series_uid;
    if (!g_set_str(&last_series_uid, series_uid))
        return NULL;
    g_autofree char *study = dicom_get_utf8(root, TAG_STUDY_INSTANCE_UID);
    g_autofree char *orientation = rounded(root, TAG_IMAGE_ORIENTATION_PATIENT, 6);
    return g_strdup_printf("%s|%s|%s", study ?: "", description ?: "", orientation ?: "");
}

static json_t *describe(DicomFile *file, const Message_file *request)
{
    const Shard shard = {request->first, request->end};
    DicomItem *root = dicom_file_root(file);
    g_autofree char *series_uid = dicom_get_utf8(root, TAG_SERIES_INSTANCE_UID);
    g_autofree char *instance_uid = dicom_get_utf8(root, TAG_SOP_INSTANCE_UID);
    g_autofree char *position = rounded(root, TAG_IMAGE_POSITION_PATIENT, 3);
    g_autofree char *modality = dicom_get_utf8(root, TAG_MODALITY);
    g_autofree char *description = dicom_get_utf8(root, TAG_SERIES_DESCRIPTION);
    g_autofree char *stack = position != NULL ? stack_of(root, series_uid, description) : NULL;
    g_autoptr(json_t) identifiers = request->identifiers ? identifiers_read(root) : NULL;
    /* Dates are slow to read, so they too come only with a series' first slice. */
    g_autofree char *patient = stack != NULL ? visit_patient(root) : NULL;
    g_autofree char *taken = patient != NULL ? visit_time(root) : NULL;
    const bool is_index = dicom_count_items(root, TAG_DIRECTORY_RECORD_SEQUENCE) > 0;
    return MESSAGE(header, .series_uid = series_uid, .instance_uid = instance_uid,
                   .modality = modality, .position = position, .stack = stack,
                   .identifiers = identifiers, .patient = patient, .taken = taken,
                   .ours = description != NULL && g_str_has_prefix(description, "ORBITD RESEARCH"),
                   .elsewhere = series_uid != NULL && !shard_holds(shard, series_uid),
                   .problem = series_uid != NULL || is_index ? NULL : "names no series");
}

static json_t *describe_start(const char *path, const Message_file *request)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DicomFile) file = dicom_file_read_through(path, TAG_SERIES_INSTANCE_UID, &error);
    return file != NULL ? describe(file, request) : MESSAGE(header, .problem = error->message);
}

static json_t *answer(void *user G_GNUC_UNUSED, const Message *request, GError **error)
{
    g_autofree char *path = path_from_message(request->file.path);
    if (path == NULL) {
        error_set(error, ERROR_PROCESS, "a path is malformed");
        return NULL;
    }
    const Message_file *order = &request->file;
    /* Most files that a shard sees are not its own, so it looks at the start first. */
    if (order->start_only || order->end - order->first < SHARD_DIGESTS) {
        g_autoptr(json_t) header = describe_start(path, order);
        if (order->start_only || json_member_flag(header, "elsewhere"))
            return g_steal_pointer(&header);
    }
    g_autoptr(DicomFile) file = dicom_file_read(path, NULL);
    return file != NULL ? describe(file, order) : describe_start(path, order);
}

bool search_read_headers(GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!dicom_start(&refusal))
        return channel_send(MESSAGE(error, refusal->message), error);
    return channel_send(MESSAGE(free), error) && channel_serve(MESSAGE_file, answer, NULL, error);
}

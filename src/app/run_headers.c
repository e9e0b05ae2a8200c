/* The child of run_search.c. It says "ready" or "error", then answers each "file" message with a
 * "header" message that has `series_uid`, `modality`, `ours` and `elsewhere` (in another shard),
 * or a `problem`. Unless the request is for the `start_only`, it first has to survive the whole of
 * a file of its own shard, which a worker could not name if it died. */
#include "run_search.h"

#include "orbitd/base/log.h"
#include "orbitd/dicom/tags.h"
#include "orbitd/proc/channel.h"
#include "orbitd/proc/path.h"

#include <stdlib.h>

static json_t *describe(DicomFile *file)
{
    DicomItem *root = dicom_file_root(file);
    g_autofree char *series_uid = dicom_get_utf8(root, TAG_SERIES_INSTANCE_UID);
    g_autofree char *modality = dicom_get_utf8(root, TAG_MODALITY);
    g_autofree char *description = dicom_get_utf8(root, TAG_SERIES_DESCRIPTION);
    const bool is_index = dicom_count_items(root, TAG_DIRECTORY_RECORD_SEQUENCE) > 0;
    return json_pack("{ss ss* ss* sb ss*}", "type", "header", "series_uid", series_uid, "modality",
                     modality, "ours",
                     description != NULL && g_str_has_prefix(description, "ORBITD RESEARCH"),
                     "problem", series_uid != NULL || is_index ? NULL : "names no series");
}

static json_t *describe_start(const char *path)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DicomFile) file = dicom_file_read_through(path, TAG_SERIES_INSTANCE_UID, &error);
    if (file == NULL)
        return json_pack("{ss so}", "type", "header", "problem", json_printable(error->message));
    return describe(file);
}

static json_t *describe_whole(const char *path)
{
    g_autoptr(DicomFile) file = dicom_file_read(path, NULL);
    return file != NULL ? describe(file) : describe_start(path);
}

/* Most files that a shard sees are not its own, so it looks at the start first. */
static json_t *describe_for_shard(const char *path, Shard shard, bool start_only)
{
    json_t *header = describe_start(path);
    const char *series_uid = json_member_text(header, "series_uid");
    const bool elsewhere = series_uid != NULL && !shard_holds(shard, series_uid);
    json_object_set_new(header, "elsewhere", json_boolean(elsewhere));
    if (!elsewhere && !start_only)
        dicom_file_free(dicom_file_read(path, NULL));
    return header;
}

static bool answer(const char *path, const json_t *request, GError **error)
{
    const Shard shard = {json_member_int(request, "first"), json_member_int(request, "end")};
    const bool start_only = json_member_flag(request, "start_only");
    const bool unsharded = shard.first == SHARD_WHOLE.first && shard.end == SHARD_WHOLE.end;
    return channel_send(unsharded && !start_only ? describe_whole(path)
                                                 : describe_for_shard(path, shard, start_only),
                        error);
}

static bool answer_requests(GError **error)
{
    g_autoptr(GError) refusal = NULL;
    if (!dicom_start(&refusal))
        return channel_send(json_pack("{ss ss}", "type", "error", "message", refusal->message),
                            error);
    if (!channel_send(json_pack("{ss}", "type", "ready"), error))
        return false;
    for (;;) {
        g_autoptr(json_t) request = channel_receive(error);
        g_autofree char *path = path_from_message(json_member_text(request, "path"));
        if (path == NULL || !answer(path, request, error))
            return *error == NULL;
    }
}

int search_child_main(void)
{
    g_autoptr(GError) error = NULL;
    if (channel_attach(&error) && answer_requests(&error))
        return EXIT_SUCCESS;
    log_error("%s", error->message);
    return EXIT_FAILURE;
}

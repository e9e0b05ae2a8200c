#include "instance.h"

#include "conformance.h"
#include "orbitd/dicom/tags.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

/* Text that its character set does not explain is escaped, so that two IDs never become one. */
static json_t *read_identifier(DicomItem *root, DicomTag tag)
{
    g_autofree char *raw = dicom_get_string(root, tag);
    g_autofree char *converted = dicom_get_utf8(root, tag);
    if (converted && !strstr(converted, "\uFFFD"))
        return json_string(converted);
    g_autofree char *escaped = g_strescape(raw ? raw : "", NULL);
    return json_string(escaped);
}

static bool read_identity(DicomItem *root, json_t *instance, GError **error)
{
    const struct {
        const char *key;
        DicomTag tag;
        const char *required_as;
    } attributes[] = {
        {"sop_uid", TAG_SOP_INSTANCE_UID, "SOP Instance UID"},
        {"series_uid", TAG_SERIES_INSTANCE_UID, "Series Instance UID"},
        {"study_uid", TAG_STUDY_INSTANCE_UID, "Study Instance UID"},
        {"patient_id", TAG_PATIENT_ID, NULL},
        {"accession", TAG_ACCESSION_NUMBER, NULL},
        {"study_date", TAG_STUDY_DATE, NULL},
        {"description", TAG_SERIES_DESCRIPTION, NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(attributes); i++) {
        json_object_set_new(instance, attributes[i].key, read_identifier(root, attributes[i].tag));
        if (attributes[i].required_as && json_member_is(instance, attributes[i].key, ""))
            return error_set(error, ERROR_MALFORMED, "it has no %s", attributes[i].required_as);
    }
    return true;
}

static double thickness_in_groups(DicomItem *root, DicomTag groups)
{
    DicomItem *measures =
        dicom_get_item(dicom_get_item(root, groups, 0), TAG_PIXEL_MEASURES_SEQUENCE, 0);
    return dicom_get_number(measures, TAG_SLICE_THICKNESS, 0);
}

static void read_traits(DicomItem *root, json_t *instance)
{
    g_autofree char *type = dicom_get_string(root, TAG_IMAGE_TYPE);
    json_object_set_new(instance, "localizer", json_boolean(type && strstr(type, "LOCALIZER")));
    json_object_set_new(instance, "derived",
                        json_boolean(type && g_str_has_prefix(type, "DERIVED")));

    double thickness = dicom_get_number(root, TAG_SLICE_THICKNESS, 0);
    if (thickness <= 0)
        thickness = thickness_in_groups(root, TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE);
    if (thickness <= 0)
        thickness = thickness_in_groups(root, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE);
    if (thickness > 0)
        json_object_set_new(instance, "thickness_mm", json_real(thickness));
}

static bool read_digest(const char *path, json_t *instance, GError **error)
{
    g_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    uint8_t block[1 << 16];
    ssize_t count = -1;
    while (fd >= 0 && (count = read(fd, block, sizeof block)) > 0)
        g_checksum_update(checksum, block, count);
    if (count < 0)
        return error_set_errno(error, "cannot read %s", path);
    json_object_set_new(instance, "sha256", json_string(g_checksum_get_string(checksum)));
    return true;
}

json_t *instance_describe(const char *path, const char *sop_class, GError **error)
{
    g_autoptr(DicomFile) file =
        dicom_file_read_through(path, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, error);
    if (!file)
        return NULL;
    g_autoptr(json_t) instance = json_pack("{ss ss}", "sop_class_uid", sop_class, "modality",
                                           conformance_modality(sop_class));
    read_traits(dicom_file_root(file), instance);
    if (!read_identity(dicom_file_root(file), instance, error) ||
        !read_digest(path, instance, error))
        return NULL;
    return g_steal_pointer(&instance);
}

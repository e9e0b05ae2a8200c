#include "orbitd/report/report.h"

#include "capture.h"
#include "picture.h"
#include "seg.h"
#include "sr.h"

#include "orbitd/base/durable.h"

static const char *const KIND_NAMES[OBJECT_COUNT] = {
    [OBJECT_SEG] = "seg",
    [OBJECT_SR] = "sr",
    [OBJECT_SUMMARY] = "summary",
};

bool report_check(GError **error)
{
    g_autoptr(cairo_font_face_t) font = pen_load_font(error);
    return font != NULL;
}

static bool write_bytes(GBytes *bytes, const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return durable_write(path, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), error);
}

/* NULL if this result has no such object. */
static DicomFile *build_object(const Edition *edition, ObjectKind kind, cairo_surface_t *picture)
{
    if (kind == OBJECT_SEG)
        return edition->segments->len > 0 ? seg_build(edition) : NULL;
    return kind == OBJECT_SR ? sr_build(edition) : capture_build(edition, picture);
}

static json_t *write_objects(const Edition *edition, cairo_surface_t *picture, const char *folder,
                             GError **error)
{
    g_autoptr(json_t) objects = json_array();
    for (ObjectKind kind = 0; kind < OBJECT_COUNT; kind++) {
        g_autoptr(DicomFile) file = build_object(edition, kind, picture);
        if (file == NULL)
            continue;
        g_autofree char *name = g_strconcat(KIND_NAMES[kind], ".dcm", NULL);
        g_autoptr(GBytes) bytes = dicom_file_encode(file, error);
        if (bytes == NULL || !write_bytes(bytes, folder, name, error))
            return NULL;
        const ObjectIds *ids = &edition->objects[kind];
        json_array_append_new(objects, json_pack("{ss ss ss ss ss}", "kind", KIND_NAMES[kind],
                                                 "file", name, "sop_class_uid", ids->sop_class_uid,
                                                 "sop_instance_uid", ids->sop_instance_uid.text,
                                                 "series_uid", ids->series_uid.text));
    }
    return g_steal_pointer(&objects);
}

json_t *report_write_objects(const Report *report, const char *folder, GError **error)
{
    if (report->series->header == NULL) {
        error_set(error, ERROR_MALFORMED,
                  "No file of the series could be read, so no report can name its patient.");
        return NULL;
    }
    g_autoptr(Edition) edition = edition_new(report);
    g_autoptr(cairo_surface_t) picture = picture_draw(edition, error);
    if (picture == NULL)
        return NULL;
    g_autoptr(GBytes) png = capture_png(picture);
    if (!write_bytes(png, folder, "summary.png", error))
        return NULL;
    return write_objects(edition, picture, folder, error);
}

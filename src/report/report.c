#include "orbitd/report/report.h"

#include "capture.h"
#include "picture.h"
#include "png.h"
#include "seg.h"
#include "sr.h"

#include "orbitd/base/durable_group.h"
#include "orbitd/base/parallel.h"

static const char *const KIND_NAMES[OBJECT_COUNT] = {
    [OBJECT_SEG] = "seg",
    [OBJECT_SR] = "sr",
    [OBJECT_SUMMARY] = "summary",
};

/* Objects are made in two rounds of two turns. Only the second turn of each may read the source's
 * header, which serves one thread at a time. */
typedef struct {
    const Edition *edition;
    DurableGroup *files;
    cairo_surface_t *picture;
} Work;

bool report_check(GError **error)
{
    return pen_font(error) != NULL;
}

static bool has_object(const Edition *edition, ObjectKind kind)
{
    return kind != OBJECT_SEG || edition->segments->len > 0;
}

static char *file_name(ObjectKind kind)
{
    return g_strconcat(KIND_NAMES[kind], ".dcm", NULL);
}

static DicomFile *build_object(const Work *work, ObjectKind kind)
{
    if (kind == OBJECT_SEG)
        return seg_build(work->edition);
    return kind == OBJECT_SR ? sr_build(work->edition)
                             : capture_build(work->edition, work->picture);
}

static bool write_object(const Work *work, ObjectKind kind, GError **error)
{
    if (!has_object(work->edition, kind))
        return true;
    g_autoptr(DicomFile) file = build_object(work, kind);
    g_autoptr(GBytes) bytes = dicom_file_encode(file, error);
    g_autofree char *name = file_name(kind);
    return bytes != NULL && durable_group_add(work->files, name, bytes, error);
}

static bool draw_or_write_seg(void *context, int turn, GError **error)
{
    Work *work = context;
    if (turn == 1)
        return write_object(work, OBJECT_SEG, error);
    work->picture = picture_draw(work->edition, error);
    return work->picture != NULL;
}

static bool write_png_or_rest(void *context, int turn, GError **error)
{
    const Work *work = context;
    if (turn == 1)
        return write_object(work, OBJECT_SUMMARY, error) && write_object(work, OBJECT_SR, error);
    g_autoptr(GBytes) png = png_encode(work->picture);
    return durable_group_add(work->files, "summary.png", png, error);
}

static json_t *list_objects(const Edition *edition)
{
    json_t *objects = json_array();
    for (ObjectKind kind = 0; kind < OBJECT_COUNT; kind++) {
        if (!has_object(edition, kind))
            continue;
        g_autofree char *name = file_name(kind);
        const ObjectIds *ids = &edition->objects[kind];
        json_array_append_new(objects, json_pack("{ss ss ss ss ss}", "kind", KIND_NAMES[kind],
                                                 "file", name, "sop_class_uid", ids->sop_class_uid,
                                                 "sop_instance_uid", ids->sop_instance_uid.text,
                                                 "series_uid", ids->series_uid.text));
    }
    return objects;
}

json_t *report_write_objects(const Report *report, const char *folder, GError **error)
{
    if (report->series->header == NULL) {
        error_set(error, ERROR_MALFORMED,
                  "No file of the series could be read, so no report can name its patient.");
        return NULL;
    }
    g_autoptr(Edition) edition = edition_new(report);
    g_autoptr(DurableGroup) files = durable_group_new(folder);
    Work work = {.edition = edition, .files = files};
    const bool written = parallel_for(2, draw_or_write_seg, &work, error) &&
                         parallel_for(2, write_png_or_rest, &work, error);
    cairo_surface_destroy(work.picture);
    return written && durable_group_commit(files, error) ? list_objects(edition) : NULL;
}

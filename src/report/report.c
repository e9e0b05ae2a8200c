#include "orbitd/report/report.h"

#include "data/label_maps.h"
#include "data/stl.h"
#include "dicom/forms.h"
#include "picture/picture.h"

#include "orbitd/base/durable.h"
#include "orbitd/base/parallel.h"
#include "orbitd/catalog/result.h"

/* The second of two threads writes the DICOM objects, since the source's header serves one thread
 * at a time. Meanwhile the first draws the picture, and then encodes it. */
typedef struct {
    const ObjectSet *set;
    bool dicom;
    DurableGroup *files;
    cairo_surface_t *picture;
} Work;

Report report_new(const Series *series, const char *device)
{
    return (Report){.series = series,
                    .device = device,
                    .time = g_date_time_new_now_local(),
                    .models = g_ptr_array_new_null_terminated(1, NULL, true)};
}

void report_clear(Report *report)
{
    g_ptr_array_unref(report->models);
    g_date_time_unref(report->time);
    json_decref(report->label_maps);
    json_decref(report->meshes);
}

bool report_check(GError **error)
{
    return pen_font(error) != NULL;
}

static bool write_objects(const Work *work, bool pictures, GError **error)
{
    static DicomFile *(*const BUILDERS[])(const ObjectSet *, const Object *) = {
        [FORM_SEG] = seg_build, [FORM_SR] = sr_build, [FORM_TEXT] = sr_build_text};
    EACH (Object, object, work->set->objects) {
        const ObjectForm form = object->row->form;
        if (!work->dicom || (form == FORM_PICTURE) != pictures)
            continue;
        g_autoptr(DicomFile) file = pictures ? capture_build(work->set, object, work->picture)
                                             : BUILDERS[form](work->set, object);
        g_autoptr(GBytes) bytes = dicom_file_encode(file, error);
        if (bytes == NULL || !durable_group_add(work->files, object->row->file, bytes, error))
            return false;
    }
    return true;
}

static bool first_round(void *context, int turn, GError **error)
{
    Work *work = context;
    if (turn == 1)
        return write_objects(work, false, error);
    work->picture = picture_draw(work->set->report, error);
    return work->picture != NULL;
}

static bool second_round(void *context, int turn, GError **error)
{
    const Work *work = context;
    json_t *maps = work->set->report->label_maps;
    if (turn == 1)
        return write_objects(work, true, error) &&
               (maps == NULL || label_maps_write(work->set, work->files, maps, error));
    g_autoptr(GBytes) png = picture_encode(work->picture);
    return durable_group_add(work->files, RESULT_PICTURE, png, error) &&
           stl_write(work->set->report, work->files, error);
}

static json_t *list_objects(const ObjectSet *set)
{
    json_t *objects = json_array();
    EACH (Object, object, set->objects)
        json_array_append_new(objects, json_pack("{ss ss ss ss ss}", "kind", object->row->name,
                                                 "file", object->row->file, "sop_class_uid",
                                                 object->row->sop_class_uid, "sop_instance_uid",
                                                 object->sop_instance_uid.text, "series_uid",
                                                 object->series_uid.text));
    return objects;
}

json_t *report_write_objects(const Report *report, const char *folder, GError **error)
{
    const bool dicom = report->series->nifti == NULL;
    if (dicom && report->series->header == NULL) {
        error_set(error, ERROR_MALFORMED,
                  "No file of the series could be read, so no report can name its patient.");
        return NULL;
    }
    g_autoptr(ObjectSet) set = object_set_new(report);
    g_autoptr(DurableGroup) files = durable_group_new(folder);
    Work work = {.set = set, .dicom = dicom, .files = files};
    const bool written =
        parallel_for(2, first_round, &work, error) && parallel_for(2, second_round, &work, error);
    cairo_surface_destroy(work.picture);
    if (!written || !durable_group_commit(files, error))
        return NULL;
    return dicom ? list_objects(set) : json_array();
}

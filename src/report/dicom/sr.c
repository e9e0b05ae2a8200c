#include "forms.h"
#include "object.h"
#include "text/change_wording.h"
#include "text/flags.h"
#include "text/mass_wording.h"
#include "text/wording.h"
#include "tree.h"

static DicomItem *add_series(DicomItem *study, const char *series_uid)
{
    DicomItem *item = dicom_add_item(study, TAG_REFERENCED_SERIES_SEQUENCE);
    dicom_put_string(item, TAG_SERIES_INSTANCE_UID, series_uid);
    return item;
}

/* Of a series that gave no stack, only the file that lent its header is known. */
static void put_evidence(DicomItem *root, const ObjectSet *set)
{
    const Series *series = set->report->series;
    g_autofree char *series_uid = dicom_get_string(series->header, TAG_SERIES_INSTANCE_UID);
    g_autofree char *class_uid = dicom_get_string(series->header, TAG_SOP_CLASS_UID);
    g_autofree char *instance_uid = dicom_get_string(series->header, TAG_SOP_INSTANCE_UID);
    if (series->scan.count == 0 && !(series_uid && class_uid && instance_uid))
        return;
    DicomItem *study = dicom_add_item(root, TAG_CURRENT_REQUESTED_PROCEDURE_EVIDENCE_SEQUENCE);
    dicom_copy(study, root, TAG_STUDY_INSTANCE_UID);
    DicomItem *source = add_series(study, series->label.series_uid);
    if (series->scan.count == 0)
        put_reference(source, TAG_REFERENCED_SOP_SEQUENCE, class_uid, instance_uid);
    object_list_sources(source, TAG_REFERENCED_SOP_SEQUENCE, series);
    EACH (Object, object, set->objects)
        if (object->row->form == FORM_SEG)
            object_refer_to(add_series(study, object->series_uid.text), object);
}

static void put_predecessor(DicomItem *root, const Predecessor *earlier)
{
    DicomItem *study = dicom_add_item(root, TAG_PREDECESSOR_DOCUMENTS_SEQUENCE);
    dicom_put_string(study, TAG_STUDY_INSTANCE_UID, earlier->study_uid);
    put_reference(add_series(study, earlier->series_uid), TAG_REFERENCED_SOP_SEQUENCE,
                  earlier->sop_class_uid, earlier->sop_instance_uid);
}

static void describe_document(DicomItem *root, const ObjectSet *set)
{
    dicom_put_string(root, TAG_COMPLETION_FLAG, "COMPLETE");
    dicom_put_string(root, TAG_VERIFICATION_FLAG, "UNVERIFIED");
    dicom_put_string(root, TAG_REFERENCED_PERFORMED_PROCEDURE_STEP_SEQUENCE, NULL);
    dicom_put_string(root, TAG_PERFORMED_PROCEDURE_CODE_SEQUENCE, NULL);
    DicomItem *scheme = dicom_add_item(root, TAG_CODING_SCHEME_IDENTIFICATION_SEQUENCE);
    dicom_put_string(scheme, TAG_CODING_SCHEME_DESIGNATOR, PRIVATE_SCHEME);
    dicom_put_string(scheme, TAG_CODING_SCHEME_NAME, "Concepts of " OBJECT_SOFTWARE);
    put_evidence(root, set);
    if (set->report->replaces != NULL)
        put_predecessor(root, set->report->replaces);
}

static const Code *procedure_of(const Series *series)
{
    if (series->scan.count > 0)
        return series->scan.modality == MODALITY_CT ? &CT_PROCEDURE : &MR_PROCEDURE;
    return &IMAGING_PROCEDURE;
}

static void add_context(DicomItem *root, const Series *series)
{
    const Uid device = object_device_uid();
    tree_code(root, HAS_CONCEPT_MOD, &LANGUAGE, &ENGLISH);
    tree_code(root, HAS_OBS_CONTEXT, &OBSERVER_TYPE, &DEVICE);
    tree_uid(root, HAS_OBS_CONTEXT, &DEVICE_UID, device.text);
    tree_text(root, HAS_OBS_CONTEXT, &DEVICE_NAME, OBJECT_SOFTWARE);
    tree_code(root, HAS_CONCEPT_MOD, &PROCEDURE_REPORTED, procedure_of(series));
}

/* Takes `lines`. */
static void add_lines(DicomItem *parent, const Code *name, GStrv lines)
{
    for (GStrv line = lines; *line != NULL; line++)
        tree_text(parent, CONTAINS, name, *line);
    g_strfreev(lines);
}

static void add_source(DicomItem *root, DicomItem *parent, const Code *name, const Series *series)
{
    g_autofree char *description = object_quote(root, series, TAG_SERIES_DESCRIPTION);
    g_autofree char *source = wording_source(series, description);
    tree_quotation(parent, CONTAINS, name, source);
}

/* The template is extensible, and a plain viewer shows items in order: the answer goes first. */
static void add_summary(DicomItem *root, const Report *report, bool with_numbers)
{
    g_autofree char *summary = wording_summary(report);
    tree_text(root, CONTAINS, &SUMMARY, summary);
    if (report->findings == NULL) {
        tree_text(root, CONTAINS, &WHAT_TO_SEND, wording_advice(report->error));
        add_source(root, root, &IMAGES_RECEIVED, report->series);
    } else {
        if (with_numbers)
            add_lines(root, &FLAG, flags_sentences(report->findings, NULL));
        add_lines(root, &LOOKED_FOR, flags_sought(report->findings));
        add_lines(root, &NOT_LOOKED_FOR, flags_unsought(report->findings));
        if (with_numbers)
            add_lines(root, &MEASURED, wording_measurements(report->findings));
        add_lines(root, &MASS_SEARCH, mass_sentences(report->findings));
        add_lines(root, &COMPARISON, change_sentences(report));
        add_lines(root, &NOT_MEASURED, wording_omissions(report->findings));
    }
    add_lines(root, &COMMENT, wording_notes(report));
    if (report->replaces != NULL) {
        g_autofree char *replacement = wording_replacement(report->replaces);
        tree_text(root, CONTAINS, &COMMENT, replacement);
    }
    tree_text(root, CONTAINS, &COMMENT, WORDING_DISCLAIMER);
}

/* The slices through the segments: a list of all would bury the rest. */
static void add_image_library(DicomItem *root, const ObjectSet *set)
{
    const Series *series = set->report->series;
    DicomItem *library = tree_container(root, &IMAGE_LIBRARY, NULL);
    DicomItem *group = tree_container(library, &IMAGE_LIBRARY_GROUP, NULL);
    tree_code(group, HAS_ACQ_CONTEXT, &IMAGE_MODALITY,
              series->scan.modality == MODALITY_CT ? &CT_MODALITY : &MR_MODALITY);
    bool listed = false;
    for (int i = 0; i < series->scan.count; i++) {
        if (!segments_use_slice(set->segments, i) || (listed && series->sources[i].ambiguous))
            continue;
        object_refer_to_slice(tree_image(group, NULL), TAG_REFERENCED_SOP_SEQUENCE,
                              &series->sources[i]);
        listed = true;
    }
}

static void add_status(DicomItem *parent, const Code *analysis, const Completion *completion)
{
    static const Code *const STATUSES[] = {
        [STATUS_NOT_ATTEMPTED] = &NOT_ATTEMPTED,
        [STATUS_DONE] = &SUCCEEDED,
        [STATUS_FAILED] = &FAILED,
    };
    DicomItem *item =
        tree_code(parent, CONTAINS, &SUMMARY_OF_ANALYSES, STATUSES[completion->status]);
    tree_code(item, HAS_CONCEPT_MOD, &ANALYSIS, analysis);
}

static void add_models(DicomItem *parent, const Report *report)
{
    EACH (ModelInfo, model, report->models) {
        g_autofree char *text =
            g_strdup_printf("%s %s. Trained on: %s Evaluated on: %s", model->name, model->version,
                            model->trained_on, model->evaluated_on);
        tree_text(parent, CONTAINS, &MODEL, text);
    }
}

static void add_evaluations(DicomItem *root, const Report *report)
{
    const Findings *findings = report->findings;
    DicomItem *evaluations = tree_container(root, &QUALITATIVE_EVALUATIONS, NULL);
    if (findings == NULL) {
        const bool skipped = g_error_matches(report->error, ORBITD_ERROR, ERROR_UNSUITABLE);
        tree_code(evaluations, CONTAINS, &SUMMARY_OF_ANALYSES, skipped ? &NOT_ATTEMPTED : &FAILED);
        return;
    }
    add_lines(evaluations, &FLAG, flags_sentences(findings, NULL));
    for (Analysis analysis = 0; analysis < ANALYSIS_COUNT; analysis++)
        add_status(evaluations, &ANALYSES[analysis].code, &findings->completion[analysis]);
    add_lines(evaluations, &NOT_MEASURED, wording_omissions(findings));
    add_source(root, evaluations, &IMAGES_USED, report->series);
    add_models(evaluations, report);
}

DicomFile *sr_build(const ObjectSet *set, const Object *object)
{
    const Report *report = set->report;
    DicomFile *file = object_new(set, object);
    DicomItem *root = dicom_file_root(file);
    describe_document(root, set);
    /* OHIF draws a report of this title over the images, and has nothing to show without segments.
     */
    const bool measured = set->segments->len > 0;
    tree_root(root, measured ? &MEASUREMENT_REPORT : &TEXT_REPORT, "1500");
    add_context(root, report->series);
    add_summary(root, report, false);
    if (measured)
        add_image_library(root, set);
    measurements_add(root, set);
    add_evaluations(root, report);
    return file;
}

DicomFile *sr_build_text(const ObjectSet *set, const Object *object)
{
    DicomFile *file = object_new(set, object);
    DicomItem *root = dicom_file_root(file);
    describe_document(root, set);
    tree_root(root, &TEXT_REPORT, NULL);
    add_summary(root, set->report, true);
    add_source(root, root, &IMAGES_USED, set->report->series);
    return file;
}

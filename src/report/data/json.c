#include "changes.h"
#include "sections.h"
#include "text/flags.h"
#include "text/wording.h"
#include "walls.h"

#include "orbitd/catalog/result.h"

/* HIPAA takes any age over 89 for an identifier, unless all are given as one. */
#define OLDEST_YEARS 90.0

static json_t *flag_json(const Flag *flag)
{
    return json_pack("{ss ss ss ss? so}", "code", flag->row->name, "side",
                     findings_side_name(flag->side), "structure", flag->structure->name, "measure",
                     flag->row->measure, "text", json_printable(flag->text));
}

static const char *why_missing(const Findings *findings, const Measurement *found)
{
    const char *reason = NULL;
    EACH (Outline, outline, findings->outlines)
        if (reason == NULL && measurement_is_of(found, outline) &&
            isnan(found->value[outline->side]))
            reason = found->reason ?: outline->reason ?: findings->completion[outline->structure->analysis].reason;
    if (reason == NULL && found->measure->flag != NULL && isnan(measurement_difference(found)))
        return "It is measured only where its flag is raised.";
    return reason;
}

static json_t *reference_json(const Measurement *found)
{
    if (isnan(found->low))
        return json_null();
    return json_pack("{sf sf ss}", "low", found->low, "high", found->high, "source",
                     found->measure->norm.source);
}

static json_t *measurement_json(const Findings *findings, const Measurement *found)
{
    const Measure *measure = found->measure;
    return json_pack("{ss so* ss ss so so so so so}", "structure", measure->structure, "number",
                     found->number > 0 ? json_integer(found->number) : NULL, "measure",
                     measure->name, "unit", measure->unit->name, "right",
                     number_json(found->value[SIDE_RIGHT]), "left",
                     number_json(found->value[SIDE_LEFT]), "difference",
                     number_json(measurement_difference(found)), "reference", reference_json(found),
                     "reason", json_text_or_null(why_missing(findings, found)));
}

static json_t *findings_json(const Report *report)
{
    const SeriesLabel *label = &report->series->label;
    const Findings *findings = report->findings;
    if (findings == NULL) {
        const bool skipped = g_error_matches(report->error, ORBITD_ERROR, ERROR_UNSUITABLE);
        return result_new(label->series_uid, label->modality, skipped ? "skipped" : "failed",
                          report->error->message);
    }
    json_t *result = result_new(label->series_uid, label->modality, "analysed", NULL);
    const Verdict verdict = wording_verdict(findings);
    if (verdict != VERDICT_INCOMPLETE)
        json_object_set_new(result, "flagged", json_boolean(verdict == VERDICT_FLAGGED));
    EACH (Flag, flag, findings->flags)
        json_array_append_new(json_object_get(result, "flags"), flag_json(flag));
    json_object_update_new(result, flags_searches_json(findings));
    EACH (Measurement, found, findings->measurements)
        json_array_append_new(json_object_get(result, "measurements"),
                              measurement_json(findings, found));
    json_object_set_new(result, "approximate", json_boolean(findings->approximate));
    sections_fill(result, findings);
    json_object_set_new(result, "walls", walls_json(findings));
    g_autofree char *summary = wording_summary(report);
    json_object_set_new(result, "summary", json_printable(summary));
    json_object_set_new(result, "notes", lines_json(wording_notes(report)));
    return result;
}

static json_t *left_out_json(const LeftOut *left_out)
{
    json_t *files = json_array();
    EACH (const char, path, left_out->files) {
        g_autofree char *name = g_filename_display_basename(path);
        json_array_append_new(files, json_printable(name));
    }
    return json_pack("{ss si so}", "reason", left_out->reason, "images", left_out->images, "files",
                     files);
}

/* To the day, an age would give the date of birth. Rounded down, a child stays one. */
static double coarse_age(double years)
{
    return years > OLDEST_YEARS ? OLDEST_YEARS : floor(years * 10 + 1e-6) / 10;
}

/* Between the eyes, if they were found, since the slices may change along a scan. */
static json_t *slices_json(const Scan *scan, const Findings *findings)
{
    double thickness = NAN, step = NAN;
    if (scan->count > 0) {
        int slice = scan->count / 2;
        if (findings != NULL)
            slice = scan_slice_below(scan, vec3_dot(pose_middle(&findings->pose), scan->normal));
        double low = 0, high = 0;
        scan_slab(scan, slice, &low, &high);
        thickness = scan->slices[slice].thickness > 0 ? scan->slices[slice].thickness : NAN;
        step = high - low;
    }
    return json_pack("{so so}", "slice_thickness_mm", number_json(findings_round(thickness, 3)),
                     "slice_step_mm", number_json(findings_round(step, 3)));
}

static json_t *source_json(const Report *report)
{
    const Series *series = report->series;
    json_t *left_out = json_array();
    EACH (const LeftOut, group, series->left_out)
        json_array_append_new(left_out, left_out_json(group));
    json_t *source = json_pack(
        "{so so so so so si so so}", "age_years", number_json(coarse_age(series->age_years)), "sex",
        json_text_or_null(series->label.sex), "study_uid",
        json_text_or_null(series->label.study_uid), "series_number",
        json_text_or_null(series->label.number), "description",
        json_text_or_null(series->label.description), "images", series->scan.count, "stack",
        json_text_or_null(series->choice), "left_out", left_out);
    json_object_update_new(source, slices_json(&series->scan, report->findings));
    return source;
}

static json_t *models_json(const Report *report)
{
    json_t *models = json_array();
    EACH (ModelInfo, model, report->models) {
        json_array_append_new(models,
                              json_pack("{ss ss ss ss ss}", "name", model->name, "version",
                                        model->version, "sha256", model->sha256, "trained_on",
                                        model->trained_on, "evaluated_on", model->evaluated_on));
    }
    return models;
}

static json_t *pose_json(const Pose *pose)
{
    return json_pack("{so so so}", "right_eye_mm", vector_json(pose->eye[SIDE_RIGHT], 1),
                     "left_eye_mm", vector_json(pose->eye[SIDE_LEFT], 1), "back",
                     vector_json(pose->back, 3));
}

static json_t *checks_json(const Checks *checks)
{
    static const char *const NAMES[CHECK_COUNT] = {
        [CHECK_ORBITS_FOUND] = "orbits_found",
        [CHECK_RESOLUTION] = "resolution",
        [CHECK_UPRIGHT] = "upright",
        [CHECK_LIVING_ORBIT] = "living_orbit",
        [CHECK_HOUNSFIELD_UNITS] = "hounsfield_units",
    };
    static const char *const OUTCOMES[] = {
        [CHECK_NOT_MADE] = "not_made",       [CHECK_PASSED] = "passed",
        [CHECK_UNCONFIRMED] = "unconfirmed", [CHECK_CORRECTED] = "corrected",
        [CHECK_FAILED] = "failed",
    };
    json_t *json = json_object();
    for (Check check = 0; check < CHECK_COUNT; check++)
        json_object_set_new(json, NAMES[check], json_string(OUTCOMES[checks->outcome[check]]));
    json_object_set_new(json, "hu_offset",
                        number_json(checks->hu_offset != 0 ? checks->hu_offset : NAN));
    return json;
}

json_t *report_json(const Report *report)
{
    json_t *result = findings_json(report);
    const Predecessor *replaces = report->replaces;
    if (report->findings != NULL)
        json_object_set_new(result, "pose", pose_json(&report->findings->pose));
    if (report->findings != NULL && report->label_maps != NULL)
        json_object_set(result, "label_maps", report->label_maps);
    json_object_set_new(result, "follow_up", changes_json(report->follow_up));
    if (report->findings != NULL && report->meshes != NULL)
        json_object_set(result, "meshes", report->meshes);
    json_object_set_new(result, "checks", checks_json(&report->checks));
    json_object_set_new(result, "disclaimer", json_string(WORDING_DISCLAIMER));
    json_object_set_new(result, "source", source_json(report));
    json_object_set_new(result, "replaces",
                        json_text_or_null(replaces != NULL ? replaces->sop_instance_uid : NULL));
    json_object_set_new(result, "version", json_string(ORBITD_VERSION));
    json_object_set_new(result, "device", json_string(report->device));
    json_object_set_new(result, "models", models_json(report));
    return result;
}

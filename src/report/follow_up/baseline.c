#include "baseline.h"

#include "dicom/uid.h"

#include "orbitd/catalog/repeatability.h"
#include "orbitd/series/visit.h"
#include "orbitd/series/weighting.h"

/* From the eye and on the head's axes, so that it is the same however the patient lay. */
static json_t *place_of(const Outline *outline, const Pose *pose)
{
    const Vec3 offset = vec3_sub(outline->centre, pose->eye[outline->side]);
    return json_pack("[iii]", (int)lround(vec3_dot(offset, pose->left)),
                     (int)lround(vec3_dot(offset, pose->back)),
                     (int)lround(vec3_dot(offset, pose->up)));
}

static json_t *values_of(const Outline *outline, const Findings *findings)
{
    json_t *values = json_object();
    EACH (Measurement, found, findings->measurements)
        if (measurement_is_of(found, outline) && !isnan(found->value[outline->side]))
            json_object_set_new(values, found->measure->name,
                                json_real(found->value[outline->side]));
    return values;
}

json_t *baseline_outlines(const Findings *findings)
{
    json_t *outlines = json_array();
    EACH (Outline, outline, findings->outlines) {
        const Uid uid = uid_new();
        json_array_append_new(
            outlines, json_pack("{ss si si so* so ss}", "structure", outline->structure->name,
                                "side", (int)outline->side, "number", outline->number, "place",
                                outline->number > 0 ? place_of(outline, &findings->pose) : NULL,
                                "values", values_of(outline, findings), "tracking_uid", uid.text));
    }
    return outlines;
}

json_t *baseline_groups(void)
{
    json_t *groups = json_object();
    EACH_ROW (measure, MEASURES)
        if (measure->difference.group != NULL) {
            const Uid uid = uid_new();
            json_object_set_new(groups, measure->difference.group, json_string(uid.text));
        }
    return groups;
}

/* A set. A manifest's version covers what its checksum does not, such as its input. */
static json_t *models_of(const Report *report)
{
    json_t *models = json_object();
    EACH (ModelInfo, model, report->models) {
        g_autofree char *name =
            g_strdup_printf("%d %s %s", MEASURING_EDITION, model->version, model->sha256);
        json_object_set_new(models, name, json_true());
    }
    return models;
}

json_t *baseline_new(const Report *report, const char *key)
{
    const Series *series = report->series;
    const Findings *findings = report->findings;
    g_autofree char *patient = visit_patient(series->header);
    g_autofree char *taken = visit_time(series->header);
    if (patient == NULL || taken == NULL)
        return NULL;
    g_autofree char *digest =
        g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)key, strlen(key), patient, -1);
    const bool is_mr = series->scan.modality == MODALITY_MR;
    g_autofree char *weighting = is_mr ? weighting_read(series->header) : NULL;
    return json_pack("{ss ss ss? ss? ss ss sf so sb}", "patient", digest, "taken", taken,
                     "study_uid", series->label.study_uid, "series_uid", series->label.series_uid,
                     "modality", is_mr ? "MR" : "CT", "weighting", weighting ?: "", "slices_mm",
                     findings_round(findings->slices_mm, 2), "models", models_of(report),
                     "searched", findings->completion[OF_MASSES].status == STATUS_DONE);
}

double baseline_number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

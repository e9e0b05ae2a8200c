#include "sections.h"

#include "mass_members.h"
#include "text/flags.h"
#include "text/mass_wording.h"
#include "text/wording.h"

static void set(json_t *section, const char *first, const char *second, json_t *value)
{
    g_autofree char *key = g_strjoin("_", first, second, NULL);
    json_object_set_new(section, key, value);
}

static json_t *flag_codes(const Findings *findings, const Structure *structure)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    json_t *codes = json_array();
    EACH (Flag, flag, findings->flags)
        if (flag->structure == structure && g_hash_table_add(seen, (void *)flag->row))
            json_array_append_new(codes, json_string(flag->row->name));
    return codes;
}

static json_t *cohort_json(const Cohort *cohort)
{
    if (cohort == NULL)
        return json_null();
    return json_pack("{so sf sf}", "description", json_printable(cohort->description), "mean_ml",
                     cohort->mean_ml, "sd_ml", cohort->sd_ml);
}

static void set_judgement(json_t *section, const Findings *findings, const Measurement *found)
{
    const Structure *structure = catalog_structure(found->measure->structure);
    const Verdict verdict = wording_globe_verdict(findings);
    json_object_update_new(
        section,
        json_pack("{so so so so so so so sb}", "z", number_json(found->z), "flagged",
                  verdict == VERDICT_INCOMPLETE ? json_null()
                                                : json_boolean(verdict == VERDICT_FLAGGED),
                  "flag_reasons", flag_codes(findings, structure), "flag_texts",
                  lines_json(flags_sentences(findings, structure)), "z_reason",
                  json_text_or_null(found->no_z_reason), "cohort", cohort_json(found->cohort),
                  "limit_ml", number_json(found->limit), "adult_assumed", findings->adult_assumed));
}

/* The volumes are members of the section, and any other measure is an object in it. */
static void set_measurement(json_t *section, const Findings *findings, const Measurement *found)
{
    const Measure *measure = found->measure;
    json_t *values = section, *difference = number_json(measurement_difference(found));
    if (measure->difference.member != NULL) {
        set(section, measure->difference.member, NULL, difference);
    } else {
        values = json_object();
        set(section, measure->name, NULL, values);
        set(section, measure->name, "reason", json_text_or_null(found->reason));
        set(values, "difference", measure->unit->suffix, difference);
    }
    for (Side side = 0; side < SIDE_COUNT; side++)
        set(values, findings_side_name(side), measure->unit->suffix,
            number_json(found->value[side]));
    if (measure->headline)
        set_judgement(section, findings, found);
}

static void set_pair(json_t *section, const Findings *findings, const Structure *structure)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        set(section, findings_side_name(side), "reason",
            json_text_or_null(findings_outline(findings, structure, side)->reason));
    EACH (Measurement, found, findings->measurements)
        if (catalog_is_of(found->measure, structure))
            set_measurement(section, findings, found);
}

static json_t *mass_json(const Findings *findings, const Outline *mass)
{
    g_autofree char *label = wording_label(mass);
    g_autofree char *class = g_ascii_strdown(mass_class(findings, mass)->meaning, -1);
    json_t *json = json_pack(
        "{ss ss ss so so}", "label", label, "side", findings_side_name(mass->side), "class", class,
        "position_mm", vector_json(mass->centre, 1), "reason", json_text_or_null(mass->reason));
    EACH (Measurement, found, findings->measurements)
        if (measurement_is_of(found, mass))
            set(json, found->measure->each.member, NULL, number_json(found->value[mass->side]));
    json_object_update_new(json, mass_members(mass->description));
    return json;
}

static json_t *estimate_json(Estimate estimate)
{
    return json_pack("{sf sf sf}", "value", estimate.value, "low", estimate.low, "high",
                     estimate.high);
}

static json_t *evaluation_json(const DiagnosisRecord *record)
{
    if (record == NULL)
        return json_null();
    return json_pack(
        "{so so si si sf so so so}", "benign_diagnoses", json_printable(record->benign_diagnoses),
        "malignant_diagnoses", json_printable(record->malignant_diagnoses), "benign_patients",
        record->benign_patients, "malignant_patients", record->malignant_patients, "threshold",
        record->threshold, "auc", estimate_json(record->auc), "sensitivity",
        estimate_json(record->sensitivity), "specificity", estimate_json(record->specificity));
}

static void set_search(json_t *section, const Findings *findings, const Structure *structure)
{
    EACH (Outline, mass, findings->outlines)
        if (mass->structure == structure)
            json_array_append_new(json_object_get(section, "found"), mass_json(findings, mass));
    json_object_update_new(section, json_pack("{ss sb ss so so}", "term",
                                              findings_mass_noun(findings), "clinically_evaluated",
                                              findings->standing.clinically_evaluated, "score_name",
                                              mass_score_name(findings)->meaning, "evaluation",
                                              evaluation_json(findings->standing.diagnosis),
                                              "notes", lines_json(mass_notes(findings))));
}

void sections_fill(json_t *result, const Findings *findings)
{
    static const char *const STATUSES[] = {
        [STATUS_NOT_ATTEMPTED] = "not_attempted",
        [STATUS_DONE] = "done",
        [STATUS_FAILED] = "failed",
    };
    for (Analysis analysis = 0; analysis < ANALYSIS_COUNT; analysis++) {
        const Completion *completion = &findings->completion[analysis];
        const Structure *subject = catalog_subject(analysis);
        json_t *section = json_object_get(result, ANALYSES[analysis].name);
        json_object_set_new(section, "status", json_string(STATUSES[completion->status]));
        json_object_set_new(section, "reason", json_text_or_null(completion->reason));
        if (subject->paired)
            set_pair(section, findings, subject);
        else if (completion->status != STATUS_NOT_ATTEMPTED)
            set_search(section, findings, subject);
    }
}

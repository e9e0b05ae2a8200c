/* What a result leaves for later ones. Databases keep baselines, so a member keeps its meaning. */
#pragma once

#include "orbitd/report/report.h"

/* [{structure, side, number, place, values: {measure: value}, tracking_uid}], with new UIDs. */
json_t *baseline_outlines(const Findings *findings);

/* {group of differences: a new tracking UID} */
json_t *baseline_groups(void);

/* {patient: a keyed digest, taken, study_uid, series_uid, modality, weighting, slices_mm, models,
 *  searched}, or NULL if the patient or the date is unknown. */
json_t *baseline_new(const Report *report, const char *key);

/* NAN if the member is no number. */
double baseline_number(const json_t *object, const char *key);

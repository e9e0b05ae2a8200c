/* From findings to what people and programs read. docs/results.md describes each format. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/catalog/checks.h"
#include "orbitd/catalog/findings.h"
#include "orbitd/model/models.h"
#include "orbitd/proc/message.h"
#include "orbitd/series/series.h"

/* The SR that a new one replaces. Its `updates` are the results that came before that one. */
typedef Message_replaces Predecessor;

typedef struct FollowUp FollowUp; /* see follow_up.h */

/* All but `models`, `time`, `label_maps` and `meshes` is borrowed. */
typedef struct {
    const Series *series;
    const Findings *findings; /* NULL if the series was not analysed */
    const GError *error;      /* then why: ERROR_UNSUITABLE skips it, and any other fails it */
    Checks checks;
    GPtrArray *models; /* of ModelInfo, and then NULL */
    GDateTime *time;   /* when it was made */
    const char *device;
    const FollowUp *follow_up;   /* or NULL; only with findings */
    const Predecessor *replaces; /* or NULL */
    json_t *label_maps; /* NULL unless they are wanted; else an array that lists those written */
    json_t *meshes;     /* the same; an object */
} Report;

/* Made now, with no findings and no models yet. */
Report report_new(const Series *series, const char *device);
void report_clear(Report *report);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Report, report_clear)

/* Fails with ERROR_CONFIG if the font of the summary picture does not load. */
bool report_check(GError **error);

/* Writes the objects of the catalogue, but no SEG without a segment, and summary.png durably into
 * `folder`, which exists. Returns an array that has "kind", "file", "sop_class_uid",
 * "sop_instance_uid" and "series_uid" for each DICOM object, in the order in which to send them.
 * On failure some of the files may be there. A NIfTI file has no study, and gets no DICOM object.
 *
 * Without findings, the objects say NOT ANALYSED, why, and what to send. That reads no pixels, and
 * of the series it needs only the label and the header; with no header it is ERROR_MALFORMED. */
json_t *report_write_objects(const Report *report, const char *folder, GError **error);

/* The content of result.json, with its `seconds` still to be filled in. */
json_t *report_json(const Report *report);

/* A digest of the identifiers, the source images, and the findings or the kind of reason why there
 * are none. The caller frees it. */
char *report_fingerprint(const Report *report);

/* Whether the report, whose result.json is `result`, repeats a result that was stored under schema
 * 6, where the fingerprint covered the wording. */
bool report_repeats(const Report *report, const json_t *result, const json_t *earlier,
                    const char *fingerprint);

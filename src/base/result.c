#include "orbitd/base/result.h"

#include "orbitd/base/durable.h"

#include <stdlib.h>

json_t *result_new(const char *series_uid, const char *modality, const char *outcome,
                   const char *reason)
{
    const char *status = g_str_equal(outcome, "failed") ? "failed" : "not_attempted";
    g_autoptr(json_t) why = json_text_or_null(reason);
    json_t *globes = json_pack("{ss sO sn sn sn sn sn s[]}", "status", status, "reason", why,
                               "right_ml", "left_ml", "igvd_ml", "z", "flagged", "flag_reasons");
    json_t *orbits = json_pack("{ss sO sn sn sn}", "status", "not_attempted", "reason", why,
                               "right_ml", "left_ml", "difference_ml");
    json_t *masses = json_pack("{ss sO s[]}", "status", "not_attempted", "reason", why, "found");
    return json_pack("{so so ss sO so so so s{sn}}", "series_uid", json_text_or_null(series_uid),
                     "modality", json_text_or_null(modality), "outcome", outcome, "reason", why,
                     "globes", globes, "orbits", orbits, "masses", masses, "seconds", "total");
}

bool result_write(const json_t *result, const char *folder, GError **error)
{
    /* Ten digits print a rounded number as it was rounded. */
    char *text = json_dumps(result, JSON_INDENT(2) | JSON_REAL_PRECISION(10));
    g_autofree char *lines = g_strconcat(text, "\n", NULL);
    free(text);
    g_autofree char *path = g_build_filename(folder, "result.json", NULL);
    return durable_write(path, lines, strlen(lines), error);
}

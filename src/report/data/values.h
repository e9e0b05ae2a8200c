/* Numbers and lists as result.json holds them. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/catalog/findings.h"

static inline json_t *number_json(double value)
{
    return isnan(value) ? json_null() : json_real(value + 0.0);
}

static inline json_t *vector_json(Vec3 vector, int places)
{
    return json_pack("[fff]", findings_round(vector.x, places), findings_round(vector.y, places),
                     findings_round(vector.z, places));
}

/* Takes `lines`. */
static inline json_t *lines_json(GStrv lines)
{
    json_t *array = json_array();
    for (GStrv line = lines; *line != NULL; line++)
        json_array_append_new(array, json_printable(*line));
    g_strfreev(lines);
    return array;
}

#include "choice.h"

#include "baseline.h"

#include "orbitd/series/visit.h"

#define LIKE_WITHIN_MM (1 + SCAN_ROUNDING_MM)

static bool agree(const json_t *first, const json_t *second, const char *key)
{
    return json_equal(json_object_get(first, key), json_object_get(second, key));
}

static bool has_models_of(const json_t *baseline, const json_t *other)
{
    EACH_MEMBER (model, value, json_object_get(other, "models"))
        if (json_object_get(json_object_get(baseline, "models"), model) == NULL)
            return false;
    return true;
}

static double slices_apart_mm(const json_t *first, const json_t *second)
{
    return fabs(baseline_number(first, "slices_mm") - baseline_number(second, "slices_mm"));
}

/* One of the two may have had more analyses, and so more models. */
static const char *why_unlike(const json_t *own, const json_t *other)
{
    if (!agree(own, other, "modality"))
        return "An earlier one is of another modality.";
    if (!agree(own, other, "weighting"))
        return "An earlier one differs in weighting, fat suppression or contrast.";
    if (slices_apart_mm(own, other) > LIKE_WITHIN_MM)
        return "The slices of an earlier one differ too much in thickness.";
    if (!has_models_of(own, other) && !has_models_of(other, own))
        return "An earlier one was measured with other models.";
    return NULL;
}

static size_t count_values(const json_t *baseline)
{
    size_t count = json_member_flag(baseline, "searched");
    EACH_JSON (outline, json_object_get(baseline, "outlines"))
        count += json_object_size(json_object_get(outline, "values"));
    return count;
}

/* Of one study's series, the one that measured most, and then the one with the likest slices. */
static bool is_better(const json_t *own, const json_t *other, const json_t *best)
{
    const int order = strcmp(json_member_text(other, "taken"), json_member_text(best, "taken"));
    if (order != 0)
        return order > 0;
    if (count_values(other) != count_values(best))
        return count_values(other) > count_values(best);
    return slices_apart_mm(own, other) < slices_apart_mm(own, best);
}

const json_t *choice_of_prior(const json_t *own, const json_t *baselines, const char **reason)
{
    const json_t *best = NULL;
    const char *why = NULL;
    EACH_JSON (other, baselines) {
        if (!agree(own, other, "patient") || agree(own, other, "study_uid") ||
            agree(own, other, "series_uid") ||
            !visit_precedes(json_member_text(other, "taken"), json_member_text(own, "taken")))
            continue;
        why = why_unlike(own, other);
        if (why == NULL && (best == NULL || is_better(own, other, best)))
            best = other;
    }
    *reason = best == NULL ? why : NULL;
    return best;
}

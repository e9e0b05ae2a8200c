#include "changes.h"

#include "sections.h"
#include "text/change_wording.h"

#include "orbitd/report/follow_up.h"

static json_t *counted_json(int number)
{
    return number > 0 ? json_integer(number) : NULL;
}

static json_t *change_json(const Change *change)
{
    static const char *const KINDS[] = {
        [CHANGE_MEASURED] = "measured",
        [CHANGE_NEW] = "new",
        [CHANGE_GONE] = "gone",
        [CHANGE_UNSOUGHT] = "not_compared",
    };
    const Measure *measure = change->measure;
    return json_pack(
        "{ss so* so* ss ss ss ss so so so so so?}", "structure", measure->structure, "number",
        counted_json(change->number), "prior_number", counted_json(change->prior_number), "measure",
        measure->name, "unit", measure->unit->name, "side", findings_side_name(change->side),
        "status", KINDS[change->kind], "before", number_json(change->before), "now",
        number_json(change->now), "change", number_json(change_amount(change)), "repeatability",
        number_json(change->repeatability), "within_repeatability",
        isnan(change->repeatability) ? NULL : json_boolean(change_is_within_repeatability(change)));
}

static json_t *prior_json(const FollowUp *follow_up)
{
    g_autofree char *date = follow_up->priors->dated ? follow_up_date(follow_up) : NULL;
    return json_pack("{ss? si ss? ss?}", "date", date, "days_before", follow_up_days(follow_up),
                     "study_uid", json_member_text(follow_up->prior, "study_uid"), "series_uid",
                     json_member_text(follow_up->prior, "series_uid"));
}

json_t *changes_json(const FollowUp *follow_up)
{
    if (follow_up == NULL)
        return json_null();
    json_t *changes = json_array();
    EACH (Change, change, follow_up->changes)
        json_array_append_new(changes, change_json(change));
    g_autofree char *reason = follow_up->prior == NULL ? change_why_none(follow_up) : NULL;
    return json_pack("{so? ss? so}", "prior", reason == NULL ? prior_json(follow_up) : NULL,
                     "reason", reason, "changes", changes);
}

#include "orbitd/report/follow_up.h"

#include "baseline.h"
#include "changes.h"
#include "choice.h"

static void compare(FollowUp *follow_up, const Report *report)
{
    json_t *own = follow_up->baseline = baseline_new(report, follow_up->priors->key);
    if (own == NULL) {
        follow_up->reason = "A comparison needs the patient's ID and birth date, and a study date.";
        return;
    }
    json_object_set(own, "outlines", follow_up->outlines);
    json_object_set(own, "groups", follow_up->groups);
    follow_up->prior = choice_of_prior(own, follow_up->priors->baselines, &follow_up->reason);
    if (follow_up->prior == NULL)
        return;
    json_object_update(follow_up->groups, json_object_get(follow_up->prior, "groups"));
    changes_find(follow_up, report->series->scan.modality);
}

FollowUp *follow_up_new(const Report *report, const Priors *priors)
{
    FollowUp *follow_up = g_new(FollowUp, 1);
    *follow_up = (FollowUp){.priors = priors,
                            .outlines = baseline_outlines(report->findings),
                            .groups = baseline_groups(),
                            .changes = g_ptr_array_new_with_free_func(g_free)};
    if (priors != NULL)
        compare(follow_up, report);
    return follow_up;
}

void follow_up_free(FollowUp *follow_up)
{
    json_decref(follow_up->outlines);
    json_decref(follow_up->groups);
    json_decref(follow_up->baseline);
    g_ptr_array_unref(follow_up->changes);
    g_free(follow_up);
}

const char *follow_up_outline_uid(const FollowUp *follow_up, const Outline *outline)
{
    EACH_JSON (one, follow_up != NULL ? follow_up->outlines : NULL)
        if (json_member_is(one, "structure", outline->structure->name) &&
            json_member_int(one, "side") == outline->side &&
            json_member_int(one, "number") == outline->number)
            return json_member_text(one, "tracking_uid");
    return NULL;
}

const char *follow_up_group_uid(const FollowUp *follow_up, const char *group)
{
    return follow_up != NULL ? json_member_text(follow_up->groups, group) : NULL;
}

static GDateTime *day_of(const json_t *baseline)
{
    g_autofree char *text = g_strdup_printf("%.8sT000000Z", json_member_text(baseline, "taken"));
    return g_date_time_new_from_iso8601(text, NULL);
}

char *follow_up_date(const FollowUp *follow_up)
{
    g_autoptr(GDateTime) day = day_of(follow_up->prior);
    return g_date_time_format(day, "%F");
}

int follow_up_days(const FollowUp *follow_up)
{
    g_autoptr(GDateTime) now = day_of(follow_up->baseline);
    g_autoptr(GDateTime) before = day_of(follow_up->prior);
    return (int)(g_date_time_difference(now, before) / G_TIME_SPAN_DAY);
}

/* What has changed since the same patient's latest comparable study. docs/follow-up.md gives the
 * rules. A result leaves a baseline, a JSON object, to which later ones are compared. */
#pragma once

#include "orbitd/report/report.h"

/* The baselines on offer, of any patient and date, and the key of the patients' digests. */
typedef Message_priors Priors;

typedef enum {
    CHANGE_MEASURED,
    CHANGE_NEW,      /* a mass that the prior's search did not find */
    CHANGE_GONE,     /* a mass of the prior that this search did not find */
    CHANGE_UNSOUGHT, /* a mass, where the prior had no whole search */
} ChangeKind;

typedef struct {
    ChangeKind kind;
    const Measure *measure;
    Side side;
    int number, prior_number;          /* of a mass, now and then; else 0 */
    double before, now, repeatability; /* NAN where there is none */
} Change;

struct FollowUp {
    const Priors *priors;
    json_t *outlines;    /* this result's, each with its values and tracking UID */
    json_t *groups;      /* the tracking UIDs of the differences, by their group */
    json_t *baseline;    /* NULL if the patient or the date is unknown */
    const json_t *prior; /* one of `priors`, or NULL */
    const char *reason;  /* why there is none, where there is more to say than that; or NULL */
    GPtrArray *changes;  /* of Change */
};

/* For a report that has findings. `priors` must outlast the result; with NULL, nothing is compared.
 */
FollowUp *follow_up_new(const Report *report, const Priors *priors);
void follow_up_free(FollowUp *follow_up);

/* Those of the prior where it has them. Each is NULL if `follow_up` is. */
const char *follow_up_outline_uid(const FollowUp *follow_up, const Outline *outline);
const char *follow_up_group_uid(const FollowUp *follow_up, const char *group);

/* These need a prior. Its study's date, as YYYY-MM-DD, is the caller's to free. */
char *follow_up_date(const FollowUp *follow_up);
int follow_up_days(const FollowUp *follow_up);

/* Now minus before, rounded as the unit says. */
double change_amount(const Change *change);
bool change_is_within_repeatability(const Change *change);

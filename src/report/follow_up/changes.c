#include "changes.h"

#include "baseline.h"

#include "orbitd/catalog/repeatability.h"
#include "orbitd/volume/ellipsoid.h"

/* Places are counted from the eye, which a growing mass pushes forward. */
#define LEAST_REACH_MM 5.0

static double value_of(const json_t *outline, const char *measure)
{
    return baseline_number(json_object_get(outline, "values"), measure);
}

static Vec3 place_of(const json_t *outline)
{
    Vec3 at = {0};
    json_unpack(json_object_get(outline, "place"), "[FFF]", &at.x, &at.y, &at.z);
    return at;
}

/* The radius of a ball of its volume. */
static double reach_mm(const json_t *mass)
{
    return fmax(LEAST_REACH_MM, ellipsoid_ball_radius(value_of(mass, "volume")));
}

/* INFINITY unless they may be the same thing. Two masses may, if such balls would overlap. */
static double distance_mm(const json_t *now, const json_t *before)
{
    if (!json_member_is(now, "structure", json_member_text(before, "structure")) ||
        json_member_int(now, "side") != json_member_int(before, "side"))
        return INFINITY;
    const double mm = vec3_length(vec3_sub(place_of(now), place_of(before)));
    return mm <= reach_mm(now) + reach_mm(before) ? mm : INFINITY;
}

/* Each outline's partner, both ways. The nearest pair is made first. */
static GHashTable *pair_up(const json_t *outlines, const json_t *earlier)
{
    GHashTable *partners = g_hash_table_new(NULL, NULL);
    for (;;) {
        json_t *pair[2] = {NULL};
        double least = INFINITY;
        EACH_JSON (now, outlines)
            EACH_JSON (before, g_hash_table_contains(partners, now) ? NULL : earlier)
                if (!g_hash_table_contains(partners, before) && distance_mm(now, before) < least) {
                    least = distance_mm(now, before);
                    pair[0] = now;
                    pair[1] = before;
                }
        if (pair[0] == NULL)
            return partners;
        g_hash_table_insert(partners, pair[0], pair[1]);
        g_hash_table_insert(partners, pair[1], pair[0]);
    }
}

/* One of the outlines may be NULL. */
static Change change_between(ChangeKind kind, const Measure *measure, const json_t *now,
                             const json_t *before)
{
    return (Change){.kind = kind,
                    .measure = measure,
                    .side = (Side)json_member_int(now ?: before, "side"),
                    .number = (int)json_member_int(now, "number"),
                    .prior_number = (int)json_member_int(before, "number"),
                    .before = value_of(before, measure->name),
                    .now = value_of(now, measure->name),
                    .repeatability = NAN};
}

static void add(FollowUp *follow_up, Change change)
{
    g_ptr_array_add(follow_up->changes, g_memdup2(&change, sizeof change));
}

static const Measure *mass_volume(void)
{
    return catalog_measure(catalog_subject(OF_MASSES), "volume");
}

static void add_measured(FollowUp *follow_up, GHashTable *partners, Modality modality)
{
    const double slices_mm = fmax(baseline_number(follow_up->baseline, "slices_mm"),
                                  baseline_number(follow_up->prior, "slices_mm"));
    EACH_ROW (measure, MEASURES)
        EACH_JSON (now, follow_up->outlines) {
            if (!json_member_is(now, "structure", measure->structure))
                continue;
            Change change =
                change_between(CHANGE_MEASURED, measure, now, g_hash_table_lookup(partners, now));
            change.repeatability = repeatability_of(measure, modality, slices_mm, change.before);
            /* Silence about a mass would read as no change. */
            const bool followed = measure == mass_volume() || !isnan(change.repeatability);
            if (followed && !isnan(change_amount(&change)))
                add(follow_up, change);
        }
}

static void add_lone_masses(FollowUp *follow_up, GHashTable *partners, const json_t *outlines,
                            ChangeKind kind)
{
    const Structure *mass = catalog_subject(OF_MASSES);
    const bool gone = kind == CHANGE_GONE;
    EACH_JSON (one, outlines)
        if (json_member_is(one, "structure", mass->name) && !g_hash_table_contains(partners, one))
            add(follow_up,
                change_between(kind, mass_volume(), gone ? NULL : one, gone ? one : NULL));
}

void changes_find(FollowUp *follow_up, Modality modality)
{
    const json_t *earlier = json_object_get(follow_up->prior, "outlines");
    g_autoptr(GHashTable) partners = pair_up(follow_up->outlines, earlier);
    EACH_JSON (now, follow_up->outlines) {
        const json_t *before = g_hash_table_lookup(partners, now);
        if (before != NULL)
            json_object_set(now, "tracking_uid", json_object_get(before, "tracking_uid"));
    }
    add_measured(follow_up, partners, modality);
    add_lone_masses(follow_up, partners, follow_up->outlines,
                    json_member_flag(follow_up->prior, "searched") ? CHANGE_NEW : CHANGE_UNSOUGHT);
    if (json_member_flag(follow_up->baseline, "searched"))
        add_lone_masses(follow_up, partners, earlier, CHANGE_GONE);
}

double change_amount(const Change *change)
{
    return findings_round(change->now - change->before, change->measure->unit->places);
}

bool change_is_within_repeatability(const Change *change)
{
    return fabs(change_amount(change)) <= change->repeatability;
}

#include "orbitd/select/route.h"

#include <math.h>

enum {
    DAY_SECONDS = 86400,
    EVERY_ANALYSIS = ANALYSIS_GLOBES | ANALYSIS_ORBITS | ANALYSIS_MASSES,
};

typedef struct {
    const char *source, *called;
    bool manual;
    const json_t *image;
    double thickness_mm, age_days; /* NAN if unknown */
} Arrival;

/* The number in `count` digits from the `first`. Old scanners put dots and colons between them. */
static int read_digits(const char *text, int first, int count)
{
    int number = 0;
    for (int seen = 0; text && *text && seen < first + count; text++)
        if (g_ascii_isdigit(*text) && seen++ >= first)
            number = (10 * number) + g_ascii_digit_value(*text);
    return number;
}

/* NULL if the date is none. Another time zone explains a day in the future, and no more. */
static GDateTime *study_start(const json_t *image, GDateTime *now)
{
    const char *date = json_member_text(image, "study_date");
    const char *time = json_member_text(image, "study_time");
    g_autoptr(GDateTime) start = g_date_time_new(
        g_date_time_get_timezone(now), read_digits(date, 0, 4), read_digits(date, 4, 2),
        read_digits(date, 6, 2), MIN(read_digits(time, 0, 2), 23), MIN(read_digits(time, 2, 2), 59),
        MIN(read_digits(time, 4, 2), 59));
    bool credible = start && g_date_time_difference(start, now) <= G_TIME_SPAN_DAY;
    return credible ? g_steal_pointer(&start) : NULL;
}

/* Undated studies go after tonight's and before a migration, in the order of their arrival. */
static int64_t priority_of(GDateTime *start, GDateTime *now)
{
    return start ? g_date_time_to_unix(start)
                 : ((g_date_time_to_unix(now) / DAY_SECONDS) - 1) * DAY_SECONDS;
}

static bool is_listed(GStrv list, const char *text)
{
    return !list || g_strv_contains((const char *const *)list, text);
}

/* `margin` is what may surround a pattern: "*" for anything. */
static bool fits_pattern(GStrv patterns, const char *margin, const char *text)
{
    g_autofree char *folded = g_utf8_casefold(text ? text : "", -1);
    for (GStrv pattern = patterns; pattern && *pattern; pattern++) {
        g_autofree char *core = g_utf8_casefold(*pattern, -1);
        g_autofree char *whole = g_strconcat(margin, core, margin, NULL);
        if (g_pattern_match_simple(whole, folded))
            return true;
    }
    return !patterns;
}

static bool is_within(ConfigRange range, double value)
{
    bool open = isinf(range.minimum) && isinf(range.maximum);
    return open || (value >= range.minimum && value <= range.maximum);
}

static bool fits(const ConfigCondition *when, const Arrival *arrival)
{
    const json_t *image = arrival->image;
    return is_listed(when->sources, arrival->source) && is_listed(when->called, arrival->called) &&
           is_listed(when->modes, arrival->manual ? "manual" : "auto") &&
           is_listed(when->modalities, json_member_text(image, "modality")) &&
           fits_pattern(when->descriptions, "*", json_member_text(image, "description")) &&
           fits_pattern(when->study_descriptions, "*",
                        json_member_text(image, "study_description")) &&
           fits_pattern(when->body_parts, "", json_member_text(image, "body_part")) &&
           is_within(when->thickness_mm, arrival->thickness_mm) &&
           is_within(when->age_days, arrival->age_days);
}

/* No filter overrules a person who chose the series. */
static const ConfigRule *find_rule(const Config *config, const Arrival *arrival)
{
    EACH (const ConfigRule, rule, config->rules)
        if (!(rule->skip && arrival->manual) && fits(&rule->when, arrival))
            return rule;
    return NULL;
}

static json_t *find_exclusion(const ConfigRule *rule, const Arrival *arrival)
{
    const char *skip_reason = json_member_text(arrival->image, "skip_reason");
    if (skip_reason && !arrival->manual)
        return json_sprintf("it is %s", skip_reason);
    return rule && rule->skip ? json_sprintf("the rule '%s' skips it", rule->name) : NULL;
}

/* What an auto-routing source lists is for its routing, not for a person who sends through it. */
static unsigned choose_analyses(const ConfigSource *source, const ConfigRule *rule, bool manual)
{
    if (rule && rule->analyses)
        return rule->analyses;
    if (source->analyses && source->manual == manual)
        return source->analyses;
    return EVERY_ANALYSIS;
}

bool route_is_manual(const Config *config, const ConfigSource *source, const char *called)
{
    return source->manual || g_str_equal(called, config->node.manual_ae_title);
}

json_t *route_image(const Config *config, const ConfigSource *source, const char *called,
                    const json_t *image, GDateTime *now)
{
    g_autoptr(GDateTime) start = study_start(image, now);
    const json_t *thickness = json_object_get(image, "thickness_mm");
    const Arrival arrival = {
        .source = source->ae_title,
        .called = called,
        .manual = route_is_manual(config, source, called),
        .image = image,
        .thickness_mm = json_is_number(thickness) ? json_number_value(thickness) : NAN,
        .age_days =
            start ? fmax(0, (double)g_date_time_difference(now, start) / G_TIME_SPAN_DAY) : NAN,
    };
    const ConfigRule *rule = find_rule(config, &arrival);
    const json_t *reply_to = rule && rule->reply_to ? rule->reply_to : source->reply_to;
    json_t *exclusion = find_exclusion(rule, &arrival);
    return json_pack("{sb sI si so so?}", "manual", arrival.manual, "priority",
                     (json_int_t)priority_of(start, now), "analyses",
                     exclusion ? 0 : (int)choose_analyses(source, rule, arrival.manual), "reply_to",
                     exclusion ? json_array() : json_deep_copy(reply_to), "exclusion", exclusion);
}

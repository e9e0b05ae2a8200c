#include "age.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

#define DAYS_PER_YEAR 365.25
#define OLDEST_YEARS 125.0
#define LAST_DUMMY_YEAR 1901

static double stated_years(const char *text)
{
    if (text == NULL || !g_ascii_isdigit(text[0]))
        return NAN;
    char *unit = NULL;
    const double count = (double)g_ascii_strtoull(text, &unit, 10);
    if (g_str_equal(unit, "Y"))
        return count;
    if (g_str_equal(unit, "M"))
        return count / 12;
    if (g_str_equal(unit, "W"))
        return count * 7 / DAYS_PER_YEAR;
    return g_str_equal(unit, "D") ? count / DAYS_PER_YEAR : NAN;
}

/* YYYYMMDD as a number, or 0. */
static int parse_date(const char *text)
{
    guint64 date = 0;
    if (text == NULL || !g_ascii_string_to_unsigned(text, 10, 0, 99991231, &date, NULL))
        return 0;
    const bool real = date / 10000 > LAST_DUMMY_YEAR &&
                      g_date_valid_dmy(date % 100, date / 100 % 100, date / 10000);
    return real ? (int)date : 0;
}

/* Counted by the calendar, so that an age is whole on the birthday. */
static double years_between(int from, int to)
{
    const int years = to / 10000 - from / 10000;
    const int months = to / 100 % 100 - from / 100 % 100;
    return years + (months + (to % 100 - from % 100) / 31.0) / 12;
}

static bool is_plausible(double years)
{
    return years > 0 && years <= OLDEST_YEARS;
}

double age_years(const char *stated_age, const char *birth_date, const char *study_date)
{
    const double stated = stated_years(stated_age);
    if (is_plausible(stated))
        return stated;
    const int birth = parse_date(birth_date);
    const int study = parse_date(study_date);
    const double counted = years_between(birth, study);
    return birth != 0 && study != 0 && is_plausible(counted) ? counted : NAN;
}

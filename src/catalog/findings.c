#include "orbitd/catalog/findings.h"

static void outline_free(Outline *outline)
{
    volume_free(outline->surface);
    mask_free(outline->mask);
    g_free(outline->reason);
    g_free(outline->description);
    g_free(outline);
}

static void measurement_free(Measurement *measurement)
{
    g_free(measurement->reason);
    g_free(measurement->no_z_reason);
    g_free(measurement);
}

static void flag_free(Flag *flag)
{
    g_free(flag->text);
    g_free(flag);
}

static void *add(GPtrArray *list, const void *item, size_t size)
{
    g_ptr_array_add(list, g_memdup2(item, size));
    return list->pdata[list->len - 1];
}

static Outline *add_outline(Findings *findings, const Structure *structure, Side side, int number)
{
    const Outline outline = {
        .structure = structure, .side = side, .number = number, .object = structure->object};
    return add(findings->outlines, &outline, sizeof outline);
}

static void add_measurements(Findings *findings, const Structure *structure, int number)
{
    EACH_ROW (measure, MEASURES) {
        const Measurement blank = {measure,     number,       {NAN, NAN}, .low = NAN,
                                   .high = NAN, .limit = NAN, .z = NAN};
        if (catalog_is_of(measure, structure))
            add(findings->measurements, &blank, sizeof blank);
    }
}

static size_t flag_row_count(void)
{
    size_t count = 0;
    EACH_ROW (row, FLAGS)
        count++;
    return count;
}

Findings *findings_new(void)
{
    Findings *findings = g_new0(Findings, 1);
    findings->searches = g_malloc0_n(flag_row_count(), sizeof *findings->searches);
    findings->outlines = g_ptr_array_new_null_terminated(1, (GDestroyNotify)outline_free, true);
    findings->measurements =
        g_ptr_array_new_null_terminated(1, (GDestroyNotify)measurement_free, true);
    findings->flags = g_ptr_array_new_null_terminated(1, (GDestroyNotify)flag_free, true);
    EACH_ROW (structure, STRUCTURES) {
        if (!structure->paired)
            continue;
        for (Side side = 0; side < SIDE_COUNT; side++)
            add_outline(findings, structure, side, 0);
        add_measurements(findings, structure, 0);
    }
    return findings;
}

void findings_free(Findings *findings)
{
    if (findings == NULL)
        return;
    g_ptr_array_unref(findings->outlines);
    g_ptr_array_unref(findings->measurements);
    g_ptr_array_unref(findings->flags);
    EACH_ROW (row, FLAGS)
        for (Side side = 0; side < SIDE_COUNT; side++)
            g_free(findings_search(findings, row, side)->why_not);
    g_free(findings->searches);
    for (Analysis analysis = 0; analysis < ANALYSIS_COUNT; analysis++)
        g_free(findings->completion[analysis].reason);
    g_free(findings);
}

Outline *findings_outline(const Findings *findings, const Structure *structure, Side side)
{
    EACH (Outline, outline, findings->outlines)
        if (outline->structure == structure && outline->side == side)
            return outline;
    g_assert_not_reached();
}

int findings_count(const Findings *findings, const Structure *structure)
{
    int count = 0;
    EACH (Outline, outline, findings->outlines)
        count += outline->structure == structure;
    return count;
}

Outline *findings_add_outline(Findings *findings, const Structure *structure, Side side)
{
    const int number = findings_count(findings, structure) + 1;
    add_measurements(findings, structure, number);
    return add_outline(findings, structure, side, number);
}

bool measurement_is_of(const Measurement *measurement, const Outline *outline)
{
    return measurement->number == outline->number &&
           catalog_is_of(measurement->measure, outline->structure);
}

Measurement *findings_measurement(const Findings *findings, const Outline *outline,
                                  const char *measure)
{
    EACH (Measurement, measurement, findings->measurements)
        if (measurement_is_of(measurement, outline) &&
            g_str_equal(measurement->measure->name, measure))
            return measurement;
    g_error("the catalogue has no %s of the %s", measure, outline->structure->name);
}

double findings_value(const Findings *findings, const Outline *outline, const char *measure)
{
    return findings_measurement(findings, outline, measure)->value[outline->side];
}

void measurement_set(Measurement *measurement, Side side, double value)
{
    measurement->value[side] = findings_round(value, measurement->measure->unit->places);
}

double measurement_difference(const Measurement *measurement)
{
    return findings_round(measurement->value[SIDE_LEFT] - measurement->value[SIDE_RIGHT],
                          measurement->measure->unit->places);
}

Flag *findings_raise(Findings *findings, const char *flag, Side side, ...)
{
    const FlagRow *row = catalog_flag(flag);
    GString *text = g_string_new(row->text);
    g_string_replace(text, "{side}", findings_side_name(side), 0);
    va_list details;
    va_start(details, side);
    for (const char *detail = NULL; (detail = va_arg(details, const char *)) != NULL;)
        g_string_replace(text, "{}", detail, 1);
    va_end(details);
    const Flag raised = {row,        catalog_structure(row->structure),
                         side,       g_string_free_and_steal(text),
                         row->plane, .point = {NAN, NAN, NAN}};
    findings_sought(findings, flag, side, NULL);
    return add(findings->flags, &raised, sizeof raised);
}

const Flag *findings_flag(const Findings *findings, const char *flag, Side side)
{
    EACH (Flag, raised, findings->flags)
        if (raised->row == catalog_flag(flag) && raised->side == side)
            return raised;
    return NULL;
}

bool findings_has(const Findings *findings, const char *flag, Side side)
{
    return findings_flag(findings, flag, side) != NULL;
}

void findings_sought(Findings *findings, const char *flag, Side side, const char *why_not)
{
    FlagSearch *search = &findings->searches[catalog_flag(flag) - FLAGS][side];
    search->done = why_not == NULL;
    g_set_str(&search->why_not, why_not);
}

const FlagSearch *findings_search(const Findings *findings, const FlagRow *row, Side side)
{
    return &findings->searches[row - FLAGS][side];
}

void findings_switch_off(Findings *findings, const FlagRow *row)
{
    for (guint i = findings->flags->len; i-- > 0;)
        if (((const Flag *)findings->flags->pdata[i])->row == row)
            g_ptr_array_remove_index(findings->flags, i);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        findings_sought(findings, row->name, side, "switched off");
        EACH (Measurement, found, findings->measurements)
            if (g_strcmp0(found->measure->flag, row->name) == 0)
                found->value[side] = NAN;
        if (g_str_equal(row->name, WALLS_FLAG))
            findings->walls[side].searched = findings->walls[side].mirrored = false;
    }
}

Measurement *findings_behind(const Findings *findings, const Flag *flag)
{
    const bool own =
        flag->row->measure != NULL && catalog_measure(flag->structure, flag->row->measure) != NULL;
    const Structure *structure = own ? flag->structure : catalog_structure(flag->row->structure);
    EACH (Measurement, found, findings->measurements)
        if (found->number == 0 && catalog_is_of(found->measure, structure) &&
            g_strcmp0(found->measure->name, flag->row->measure) == 0)
            return found;
    return NULL;
}

void findings_raise_by_limits(Findings *findings)
{
    EACH_ROW (flag, FLAGS)
        for (Side side = 0; (flag->from > 0 || flag->differs_by > 0) && side < SIDE_COUNT; side++) {
            const Outline *outline =
                findings_outline(findings, catalog_structure(flag->structure), side);
            const Measurement *found = findings_measurement(findings, outline, flag->measure);
            const double excess = measurement_difference(found) * (side == SIDE_LEFT ? 1 : -1);
            if (!isnan(flag->from > 0 ? found->value[side] : excess))
                findings_sought(findings, flag->name, side, NULL);
            if ((flag->from > 0 && found->value[side] >= flag->from) ||
                (flag->differs_by > 0 && excess >= flag->differs_by))
                findings_raise(findings, flag->name, side, NULL);
        }
}

bool findings_flagged(const Findings *findings, const Structure *structure)
{
    EACH (Flag, flag, findings->flags)
        if (flag->structure == structure)
            return true;
    return false;
}

const char *findings_mass_noun(const Findings *findings)
{
    return findings->standing.clinically_evaluated ? "mass" : "mass-like region";
}

const char *findings_side_name(Side side)
{
    return side == SIDE_RIGHT ? "right" : "left";
}

double findings_round(double value, int places)
{
    return round(value * pow(10, places)) / pow(10, places) + 0.0;
}

void findings_fail(Completion *completion, const char *reason)
{
    completion->status = STATUS_FAILED;
    g_autofree char *earlier = completion->reason;
    completion->reason = earlier == NULL || g_str_equal(earlier, reason)
                             ? g_strdup(reason)
                             : g_strjoin(" ", earlier, reason, NULL);
}

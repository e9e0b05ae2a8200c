#include "csv.h"

#include "identifiers.h"

#include "orbitd/base/durable.h"
#include "orbitd/base/text.h"
#include "orbitd/catalog/catalog.h"
#include "orbitd/catalog/result.h"

/* A member of result.json. */
typedef struct {
    const char *name, *section, *member;
} Column;

/* Users may count on these places, so further columns come after those of the masses. */
static const Column FIRST_COLUMNS[] = {
    {"series_uid", NULL, "series_uid"},
    {"modality", NULL, "modality"},
    {"series_number", "source", "series_number"},
    {"description", "source", "description"},
    {"images", "source", "images"},
    {"outcome", NULL, "outcome"},
    {"reason", NULL, "reason"},
    {"globes_status", "globes", "status"},
    {"globes_reason", "globes", "reason"},
    {"right_globe_ml", "globes", "right_ml"},
    {"left_globe_ml", "globes", "left_ml"},
    {"igvd_ml", "globes", "igvd_ml"},
    {"z", "globes", "z"},
    {"flagged", NULL, "flagged"},
    {"flag_reasons", "globes", "flag_reasons"},
    {"orbits_status", "orbits", "status"},
    {"orbits_reason", "orbits", "reason"},
    {"right_orbit_ml", "orbits", "right_ml"},
    {"left_orbit_ml", "orbits", "left_ml"},
    {"orbit_difference_ml", "orbits", "difference_ml"},
    {"seconds", "seconds", "total"},
    {NULL},
};

static const Column LATER_COLUMNS[] = {
    {"globes_flagged", "globes", "flagged"},
    {"study_uid", "source", "study_uid"},
    {"age_years", "source", "age_years"},
    {"sex", "source", "sex"},
    {"slice_thickness_mm", "source", "slice_thickness_mm"},
    {"slice_step_mm", "source", "slice_step_mm"},
    {"approximate", NULL, "approximate"},
    {"version", NULL, "version"},
    {NULL},
};

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static void append_text(GString *row, const char *text)
{
    g_autofree char *printable = text_printable(text);
    g_autoptr(GString) cell = g_string_new(printable);
    const char first = printable[strspn(printable, " ")];
    if (first != '\0' && strchr("=+-@", first) != NULL)
        g_string_prepend_c(cell, '\'');
    g_string_replace(cell, "\"", "\"\"", 0);
    g_string_append_printf(row, "\"%s\"", cell->str);
}

static void append_value(GString *row, const json_t *value)
{
    g_autofree char *list = json_is_array(value) ? json_join(value, " ") : NULL;
    if (list != NULL || json_is_string(value))
        append_text(row, list ?: json_string_value(value));
    else if (json_is_number(value))
        g_string_append_printf(row, "%g", json_number_value(value));
    else if (json_is_boolean(value))
        g_string_append(row, json_is_true(value) ? "true" : "false");
}

static json_t *list_of(const json_t *entries, const char *member)
{
    json_t *list = json_array();
    EACH_JSON (item, entries)
        json_array_append(list, json_object_get(item, member));
    return list;
}

/* One mass gives a plain cell; several give their values in order. */
static json_t *each_of(const json_t *masses, const char *member)
{
    g_autoptr(json_t) values = list_of(masses, member);
    if (json_array_size(values) <= 1)
        return json_incref(json_array_get(values, 0));
    g_autofree char *joined = json_join(values, "; ");
    return json_string(joined);
}

/* Takes `value`, which may be NULL. A heading that is there already keeps its cell. */
static void add(json_t *cells, json_t *value, const char *first, const char *second)
{
    g_autofree char *heading = g_strjoin("_", first, second, NULL);
    g_autoptr(json_t) owned = value ?: json_null();
    if (json_object_get(cells, heading) == NULL)
        json_object_set(cells, heading, owned);
}

static json_t *member(const json_t *object, const char *key)
{
    return json_incref(json_object_get(object, key));
}

static void add_search(json_t *cells, const json_t *result, const Structure *structure)
{
    const json_t *section = json_object_get(result, ANALYSES[structure->analysis].name);
    const json_t *found = json_object_get(section, "found");
    const json_int_t count = (json_int_t)json_array_size(found);
    add(cells, member(section, "status"), structure->plural, "status");
    add(cells, member(section, "reason"), structure->plural, "reason");
    add(cells, count > 0 || json_member_is(section, "status", "done") ? json_integer(count) : NULL,
        structure->name, "count");
    add(cells, each_of(found, "side"), structure->name, "sides");
    EACH_ROW (measure, MEASURES)
        if (catalog_is_of(measure, structure))
            add(cells, each_of(found, measure->each.member), measure->each.column, NULL);
    add(cells, each_of(found, "class"), structure->name, "classes");
    add(cells, member(section, "notes"), structure->name, "notes");
}

/* As in right_orbit_ml, right_globe_diameter_mm and globe_diameter_difference_mm. */
static void add_pair(json_t *cells, const json_t *result, const Measure *measure)
{
    const json_t *found = result_measurement(result, measure->structure, measure->name);
    g_autofree char *what = g_strjoin("_", measure->structure,
                                      measure->method == BY_VOLUME ? NULL : measure->name, NULL);
    g_autofree char *value = g_strjoin("_", what, measure->unit->suffix, NULL);
    g_autofree char *difference = g_strjoin("_", what, "difference", measure->unit->suffix, NULL);
    add(cells, member(found, "right"), "right", value);
    add(cells, member(found, "left"), "left", value);
    if (!measure->headline)
        add(cells, member(found, "difference"), difference, NULL);
}

static void add_columns(json_t *cells, const json_t *result, const Column *columns)
{
    EACH_ROW (column, columns) {
        const json_t *section = column->section ? json_object_get(result, column->section) : result;
        add(cells, member(section, column->member), column->name, NULL);
    }
}

static json_t *versions_of(const json_t *models)
{
    json_t *list = json_array();
    EACH_JSON (model, models)
        json_array_append_new(list, json_sprintf("%s:%s", json_member_text(model, "name") ?: "",
                                                 json_member_text(model, "version") ?: ""));
    return list;
}

/* By heading, in their order. A series with no result has the same headings. */
static json_t *cells_of(const FoundSeries *series, bool identifiers)
{
    const json_t *result = series->result;
    json_t *cells = json_object();
    add_columns(cells, result, FIRST_COLUMNS);
    g_autofree char *folder = output_folder_name(series);
    add(cells, json_printable(folder), "folder", NULL);
    add(cells, json_printable(series->location), "source", NULL);
    EACH_ROW (structure, STRUCTURES)
        if (!structure->paired)
            add_search(cells, result, structure);
    add(cells, list_of(json_object_get(result, "flags"), "code"), "flags", NULL);
    add_columns(cells, result, LATER_COLUMNS);
    add(cells, versions_of(json_object_get(result, "models")), "models", NULL);
    const json_t *masses = json_object_get(json_object_get(result, "masses"), "found");
    add(cells, each_of(masses, "compartment"), "mass_compartments", NULL);
    add(cells, each_of(masses, "pattern"), "mass_patterns", NULL);
    EACH_ROW (measure, MEASURES)
        if (catalog_structure(measure->structure)->paired)
            add_pair(cells, result, measure);
    EACH_ROW (identifier, IDENTIFIERS)
        if (identifiers)
            add(cells, member(series->identifiers, identifier->name), identifier->name, NULL);
    return cells;
}

static void append_line(GString *table, const FoundSeries *series, bool identifiers, bool headings)
{
    g_autoptr(json_t) cells = cells_of(series, identifiers);
    EACH_MEMBER (heading, value, cells) {
        if (headings)
            g_string_append(table, heading);
        else
            append_value(table, value);
        g_string_append_c(table, ',');
    }
    g_string_append(g_string_truncate(table, table->len - 1), "\r\n");
}

void csv_append_row(GString *table, const FoundSeries *series, bool identifiers)
{
    append_line(table, series, identifiers, false);
}

GString *csv_new_table(bool identifiers)
{
    GString *table = g_string_new(NULL);
    append_line(table, &(FoundSeries){.uid = "", .location = ""}, identifiers, true);
    return table;
}

bool csv_write_table(const char *path, const GPtrArray *found, bool identifiers, GError **error)
{
    g_autoptr(GString) table = csv_new_table(identifiers);
    EACH (const FoundSeries, series, found)
        csv_append_row(table, series, identifiers);
    return durable_write(path, table->str, table->len, error);
}

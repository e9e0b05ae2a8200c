/* OHIF shows nothing unless each group has a place. It finds one as the only child of a number, and
 * labels it with the comments and with the numbers that have no other children. */
#include "forms.h"
#include "object.h"
#include "text/mass_wording.h"
#include "text/wording.h"
#include "tree.h"

#include "orbitd/report/follow_up.h"

#define LABELS_APART_MM 16.0

static DicomItem *add_group(DicomItem *parent, const char *template_id, const char *label,
                            const Uid *tracking_uid)
{
    DicomItem *group = tree_container(parent, &MEASUREMENT_GROUP, template_id);
    tree_text(group, HAS_OBS_CONTEXT, &TRACKING_IDENTIFIER, label);
    tree_uid(group, HAS_OBS_CONTEXT, &TRACKING_UID, tracking_uid->text);
    return group;
}

static void name_algorithm(DicomItem *item)
{
    tree_text(item, HAS_CONCEPT_MOD, &ALGORITHM_NAME, OBJECT_SOFTWARE);
    tree_text(item, HAS_CONCEPT_MOD, &ALGORITHM_VERSION, ORBITD_VERSION);
}

static DicomItem *add_site(DicomItem *group, const Code *code)
{
    DicomItem *site = tree_code(group, HAS_CONCEPT_MOD, &FINDING_SITE, code);
    name_algorithm(group);
    return site;
}

static void add_place(DicomItem *parent, Relationship how, const Series *series, Vec3 point)
{
    const Scan *scan = &series->scan;
    const double height = vec3_dot(point, scan->normal);
    int slice = MIN(scan_slice_below(scan, height), scan->count - 2);
    slice += 2 * height > scan_height(scan, slice) + scan_height(scan, slice + 1);
    const Vec3 at = scan_project(scan, slice, point);
    DicomItem *image =
        tree_point(parent, how, how == CONTAINS ? &CENTRE : &SOURCE_OF_MEASUREMENT,
                   CLAMP(at.x + 0.5, 0, scan->columns), CLAMP(at.y + 0.5, 0, scan->rows));
    object_refer_to_slice(image, TAG_REFERENCED_SOP_SEQUENCE, &series->sources[slice]);
}

static DicomItem *add_number(DicomItem *group, const Code *name, double value, const Unit *unit)
{
    return tree_number(group, CONTAINS, name, value, &unit->code);
}

static void add_range(DicomItem *number, const Measurement *found)
{
    const Measure *measure = found->measure;
    g_autofree char *description =
        g_strconcat("Mean and two SDs of adults: ", measure->norm.source, NULL);
    tree_number(number, HAS_PROPERTIES, &NORMAL_LOW, found->low, &measure->unit->code);
    tree_number(number, HAS_PROPERTIES, &NORMAL_HIGH, found->high, &measure->unit->code);
    tree_text(number, HAS_PROPERTIES, &NORMAL_DESCRIPTION, description);
}

/* Readers take a group's first number for its volume, so without one it has no number at all. */
static void add_numbers(DicomItem *group, const Report *report, const Outline *outline)
{
    const Findings *findings = report->findings;
    if (outline->reason != NULL)
        add_place(group, CONTAINS, report->series, outline->centre);
    EACH (Measurement, found, findings->measurements) {
        const Measure *measure = found->measure;
        if (outline->reason != NULL || !measurement_is_of(found, outline) ||
            isnan(found->value[outline->side]))
            continue;
        const Code *name = measure->code.value != NULL ? &measure->code : mass_score_name(findings);
        DicomItem *number = add_number(group, name, found->value[outline->side], measure->unit);
        if (measure->derivation.value != NULL)
            tree_code(number, HAS_CONCEPT_MOD, &DERIVATION, &measure->derivation);
        if (!isnan(found->low))
            add_range(number, found);
        if (measure->method == BY_VOLUME)
            add_place(number, INFERRED_FROM, report->series, outline->centre);
        else
            name_algorithm(number);
    }
}

/* A program may lift the group out of the report, so it carries its own warnings. */
static void add_mass_words(DicomItem *group, const Findings *findings, const Outline *mass)
{
    tree_code(group, CONTAINS, &CLASS, mass_class(findings, mass));
    if (mass_is_classed(findings, mass)) {
        g_autofree char *evaluation = mass_evaluation(findings->standing.diagnosis);
        tree_text(group, CONTAINS, &COMMENT, evaluation);
    }
    g_autofree char *caution = mass_caution(findings);
    tree_text(group, CONTAINS, &COMMENT, caution);
}

static void add_segment_group(DicomItem *parent, const Report *report, const Segment *segment)
{
    const Outline *outline = segment->outline;
    DicomItem *group = add_group(parent, "1411", segment->label, &segment->tracking_uid);
    tree_code(group, CONTAINS, &FINDING_CATEGORY, code_of_category(outline->structure));
    tree_code(group, CONTAINS, &FINDING, &outline->structure->code);
    put_integer(object_refer_to(tree_image(group, &REFERENCED_SEGMENT), segment->object),
                TAG_REFERENCED_SEGMENT_NUMBER, segment->number);
    tree_uid(group, CONTAINS, &SOURCE_SERIES, report->series->label.series_uid);
    DicomItem *site = add_site(group, code_of_site(outline->structure));
    tree_code(site, HAS_CONCEPT_MOD, &LATERALITY, code_of_side(outline->side));
    add_numbers(group, report, outline);
    tree_text(group, CONTAINS, &COMMENT, segment->label);
    if (outline->reason != NULL)
        tree_text(group, CONTAINS, &NOT_MEASURED, outline->reason);
    if (!outline->structure->paired)
        add_mass_words(group, report->findings, outline);
}

/* Returns the last number. */
static DicomItem *add_difference(DicomItem *group, const Measurement *found)
{
    const Measure *measure = found->measure;
    DicomItem *number =
        add_number(group, &measure->difference.code, measurement_difference(found), measure->unit);
    if (!isnan(found->z)) {
        tree_number(number, HAS_PROPERTIES, &POPULATION_MEAN, found->cohort->mean_ml,
                    &measure->unit->code);
        tree_number(number, HAS_PROPERTIES, &POPULATION_SD, found->cohort->sd_ml,
                    &measure->unit->code);
        tree_text(number, HAS_PROPERTIES, &POPULATION_DESCRIPTION, found->cohort->description);
        return tree_number(group, CONTAINS, &Z_SCORE, found->z, &DEVIATIONS);
    }
    return number;
}

/* Between the two sides and above them, with lengths further forward, so that the labels stay
 * apart. */
static Vec3 place_of_difference(const Findings *findings, const Measure *measure)
{
    const Structure *structure = catalog_structure(measure->structure);
    const Vec3 sum = vec3_add(findings_outline(findings, structure, SIDE_RIGHT)->centre,
                              findings_outline(findings, structure, SIDE_LEFT)->centre);
    const Vec3 above = vec3_step(vec3_scale(sum, 0.5), findings->pose.up, LABELS_APART_MM);
    return vec3_step(above, findings->pose.back,
                     measure->method == BY_VOLUME ? 0 : -LABELS_APART_MM);
}

static void add_difference_groups(DicomItem *parent, const Report *report)
{
    DicomItem *group = NULL;
    const char *label = NULL;
    EACH (Measurement, found, report->findings->measurements) {
        const Measure *measure = found->measure;
        if (measure->difference.group == NULL || isnan(measurement_difference(found)))
            continue;
        const bool starts = g_strcmp0(label, measure->difference.group) != 0;
        if (starts) {
            label = measure->difference.group;
            const Uid tracking_uid = uid_or_new(follow_up_group_uid(report->follow_up, label));
            group = add_group(parent, "1501", label, &tracking_uid);
            add_site(group, &catalog_structure(measure->structure)->code);
        }
        DicomItem *number = add_difference(group, found);
        if (starts)
            add_place(number, INFERRED_FROM, report->series,
                      place_of_difference(report->findings, measure));
        g_autofree char *sentence = wording_difference(found);
        if (!isnan(found->z))
            tree_text(group, CONTAINS, &COMMENT, sentence);
    }
}

void measurements_add(DicomItem *root, const ObjectSet *set)
{
    DicomItem *measurements = tree_container(root, &IMAGING_MEASUREMENTS, NULL);
    if (set->segments->len == 0) {
        tree_text(measurements, CONTAINS, &COMMENT, "Nothing was measured.");
        return;
    }
    EACH (Segment, segment, set->segments)
        add_segment_group(measurements, set->report, segment);
    add_difference_groups(measurements, set->report);
}

#include "measurements.h"

#include "mass_wording.h"
#include "object.h"
#include "tree.h"

static DicomItem *add_group(DicomItem *parent, const char *template_id, const char *label,
                            const Uid *tracking_uid)
{
    DicomItem *group = tree_container(parent, &MEASUREMENT_GROUP, template_id);
    tree_text(group, HAS_OBS_CONTEXT, &TRACKING_IDENTIFIER, label);
    tree_uid(group, HAS_OBS_CONTEXT, &TRACKING_UID, tracking_uid->text);
    return group;
}

static void name_algorithm(DicomItem *measurement)
{
    tree_text(measurement, HAS_CONCEPT_MOD, &ALGORITHM_NAME, OBJECT_SOFTWARE);
    tree_text(measurement, HAS_CONCEPT_MOD, &ALGORITHM_VERSION, ORBITD_VERSION);
}

static void add_length(DicomItem *group, const Code *name, double mm)
{
    if (!isnan(mm))
        name_algorithm(tree_number(group, CONTAINS, name, mm, &MILLIMETRE));
}

/* Readers take a group's first number for its volume, so without one it has no number at all. */
static void add_mass_numbers(DicomItem *group, const MassFindings *masses, const Mass *mass)
{
    if (isnan(mass->volume_ml))
        return;
    add_length(group, &LONG_AXIS, mass->longest_mm);
    if (!isnan(mass->mean_hu)) {
        DicomItem *mean =
            tree_number(group, CONTAINS, &ATTENUATION, mass->mean_hu, &HOUNSFIELD_UNIT);
        tree_code(mean, HAS_CONCEPT_MOD, &DERIVATION, &MEAN);
        name_algorithm(mean);
    }
    if (!isnan(mass->score))
        name_algorithm(
            tree_number(group, CONTAINS, mass_score_name(masses), mass->score, &ZERO_TO_ONE));
}

/* A program may lift the group out of the report, so it carries its own warnings. */
static void add_mass_words(DicomItem *group, const MassFindings *masses, const Mass *mass)
{
    if (mass->reason != NULL)
        tree_text(group, CONTAINS, &NOT_MEASURED, mass->reason);
    const Code *class = mass_class(masses, mass);
    tree_code(group, CONTAINS, &CLASS, class);
    if (!g_str_equal(class->value, INDETERMINATE.value)) {
        g_autofree char *evaluation = mass_evaluation(masses->diagnosis);
        tree_text(group, CONTAINS, &COMMENT, evaluation);
    }
    g_autofree char *caution = mass_caution(masses);
    tree_text(group, CONTAINS, &COMMENT, caution);
}

static void add_segment_group(DicomItem *parent, const Edition *edition, guint index)
{
    const Segment *segment = edition_segment(edition, index);
    DicomItem *group = add_group(parent, "1411", segment->label, &segment->tracking_uid);
    tree_code(group, CONTAINS, &FINDING_CATEGORY, segment->category);
    tree_code(group, CONTAINS, &FINDING, segment->type);
    put_integer(object_refer_to_seg(tree_image(group, &REFERENCED_SEGMENT), edition),
                TAG_REFERENCED_SEGMENT_NUMBER, (int)index + 1);
    tree_uid(group, CONTAINS, &SOURCE_SERIES, edition->report->series->label.series_uid);
    DicomItem *site = tree_code(group, HAS_CONCEPT_MOD, &FINDING_SITE, segment->site);
    tree_code(site, HAS_CONCEPT_MOD, &LATERALITY, segment->laterality);
    if (!isnan(segment->volume_ml))
        name_algorithm(
            tree_number(group, CONTAINS, &VOLUME, segment->volume_ml, &CUBIC_CENTIMETRE));
    add_length(group, &DIAMETER, segment->diameter_mm);
    add_length(group, &PROTRUSION, segment->protrusion_mm);
    if (segment->mass != NULL) {
        add_mass_numbers(group, &edition->report->findings->masses, segment->mass);
        add_mass_words(group, &edition->report->findings->masses, segment->mass);
    }
}

static DicomItem *add_difference_group(DicomItem *parent, const char *label, const Code *site)
{
    const Uid tracking_uid = uid_new();
    DicomItem *group = add_group(parent, "1501", label, &tracking_uid);
    tree_code(group, HAS_CONCEPT_MOD, &FINDING_SITE, site);
    return group;
}

static void add_igvd_group(DicomItem *parent, const GlobeFindings *globes)
{
    DicomItem *group = add_difference_group(parent, "Globe volume difference", &EYEBALL);
    DicomItem *igvd = tree_number(group, CONTAINS, &IGVD, globes->igvd_ml, &CUBIC_CENTIMETRE);
    if (!isnan(globes->z)) {
        tree_number(igvd, HAS_PROPERTIES, &POPULATION_MEAN, globes->cohort->mean_ml,
                    &CUBIC_CENTIMETRE);
        tree_number(igvd, HAS_PROPERTIES, &POPULATION_SD, globes->cohort->sd_ml, &CUBIC_CENTIMETRE);
        tree_text(igvd, HAS_PROPERTIES, &POPULATION_DESCRIPTION, globes->cohort->description);
        tree_number(group, CONTAINS, &Z_SCORE, globes->z, &DEVIATIONS);
    }
    name_algorithm(igvd);
}

void measurements_add(DicomItem *root, const Edition *edition)
{
    DicomItem *measurements = tree_container(root, &IMAGING_MEASUREMENTS, NULL);
    if (edition->segments->len == 0) {
        tree_text(measurements, CONTAINS, &COMMENT, "Nothing was measured.");
        return;
    }
    const GlobeFindings *globes = &edition->report->findings->globes;
    for (guint i = 0; i < edition->segments->len; i++)
        add_segment_group(measurements, edition, i);
    if (!isnan(globes->igvd_ml))
        add_igvd_group(measurements, globes);
    if (!isnan(findings_difference(globes->diameter_mm))) {
        DicomItem *group = add_difference_group(measurements, "Globe length differences", &EYEBALL);
        add_length(group, &DIAMETER_DIFFERENCE, findings_difference(globes->diameter_mm));
        add_length(group, &PROTRUSION_DIFFERENCE, findings_difference(globes->protrusion_mm));
    }
    const double orbits_ml = edition->report->findings->orbits.difference_ml;
    if (!isnan(orbits_ml)) {
        DicomItem *group = add_difference_group(measurements, "Orbit volume difference", &ORBIT);
        name_algorithm(
            tree_number(group, CONTAINS, &ORBIT_DIFFERENCE, orbits_ml, &CUBIC_CENTIMETRE));
    }
}

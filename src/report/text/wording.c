#include "wording.h"

#include "flags.h"
#include "mass_wording.h"

#include "orbitd/base/text.h"

#define NO_DIAGNOSIS "A flag is not a diagnosis."
#define NO_EXCLUSION "Equal volumes do not exclude an open globe."
#define ADULT_ASSUMED "The age is unknown, so an adult was assumed."
#define APPROXIMATE "The slices are thick for the eyes, so every number is approximate."
#define SHIELDED                                                                                   \
    "Behind eye shields, dense contents are seen only if one globe is denser than the other."
#define SIDES_UNCONFIRMED                                                                          \
    "Left and right rest on the recorded patient position, which the anatomy did not confirm."
#define NOTHING_EXCLUDED                                                                           \
    "Nothing was measured, so an injury or a mass is not excluded. A severe injury can itself "    \
    "prevent the analysis: read the images."

enum {
    LABEL_CHARACTERS = 16
};

Verdict wording_globe_verdict(const Findings *findings)
{
    if (findings_flagged(findings, catalog_subject(OF_GLOBES)))
        return VERDICT_FLAGGED;
    /* A globe that is absent ends the analysis well, but its flag may be switched off. */
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (findings_outline(findings, catalog_subject(OF_GLOBES), side)->reason != NULL)
            return VERDICT_INCOMPLETE;
    return findings->completion[OF_GLOBES].status == STATUS_DONE ? VERDICT_UNFLAGGED
                                                                 : VERDICT_INCOMPLETE;
}

Verdict wording_verdict(const Findings *findings)
{
    if (findings == NULL)
        return VERDICT_NOT_ANALYSED;
    return findings->flags->len > 0 ? VERDICT_FLAGGED : wording_globe_verdict(findings);
}

const char *wording_headline(Verdict verdict)
{
    static const char *const HEADLINES[] = {
        [VERDICT_FLAGGED] = "Flagged for review",
        [VERDICT_UNFLAGGED] = "No flag raised",
        [VERDICT_INCOMPLETE] = "Globes not compared",
        [VERDICT_NOT_ANALYSED] = "Not analysed",
    };
    return HEADLINES[verdict];
}

/* What the headline leaves out. */
static char *caveats(const Findings *findings)
{
    g_autoptr(GStrvBuilder) parts = g_strv_builder_new();
    const Verdict verdict = wording_verdict(findings);
    const char *why_incomplete = findings->completion[OF_GLOBES].reason;
    if (verdict == VERDICT_UNFLAGGED)
        g_strv_builder_add(parts, "an injury is not excluded");
    if (verdict == VERDICT_INCOMPLETE && why_incomplete != NULL) {
        GString *clause = g_string_new(NULL);
        wording_append_clause(clause, why_incomplete);
        g_strv_builder_take(parts, g_string_free_and_steal(clause));
    }
    /* A headline of "none found" would reassure more than it may. */
    if (findings->completion[OF_MASSES].status != STATUS_DONE)
        g_strv_builder_take(parts, mass_count(findings) > 0 ? g_strdup("search incomplete")
                                                            : mass_summary(findings, false));
    if (findings->approximate)
        g_strv_builder_add(parts, "approximate");
    if (verdict == VERDICT_FLAGGED && wording_globe_verdict(findings) == VERDICT_INCOMPLETE)
        g_strv_builder_add(parts, "globes not compared");
    g_auto(GStrv) list = g_strv_builder_end(parts);
    return g_strjoinv("; ", list);
}

GStrv wording_subhead(const Findings *findings)
{
    if (findings == NULL)
        return g_strdupv((char *[]){"nothing was measured", NULL});
    GStrvBuilder *lines = g_strv_builder_new();
    g_auto(GStrv) flags = flags_brief(findings);
    g_strv_builder_addv(lines, (const char **)flags);
    g_strv_builder_take(lines, caveats(findings));
    return g_strv_builder_unref_to_strv(lines);
}

char *wording_title(const Measure *measure)
{
    char *title = g_strjoin(" ", catalog_structure(measure->structure)->noun, measure->name, NULL);
    title[0] = g_ascii_toupper(title[0]);
    return g_strdelimit(title, "_", ' ');
}

static void append_difference(GString *text, const Measurement *found)
{
    const Unit *unit = found->measure->unit;
    g_autofree char *difference = wording_signed(measurement_difference(found), unit->places);
    if (!isnan(measurement_difference(found)))
        g_string_append_printf(text, ", left minus right %s %s", difference, unit->name);
}

char *wording_difference(const Measurement *measurement)
{
    GString *text = g_string_new_take(wording_title(measurement->measure));
    append_difference(text, measurement);
    return g_string_free_and_steal(text);
}

char *wording_measurement(const Measurement *found)
{
    if (isnan(found->value[SIDE_RIGHT]) && isnan(found->value[SIDE_LEFT]))
        return NULL;
    GString *text = g_string_new_take(wording_title(found->measure));
    g_autofree char *right = wording_value(found, SIDE_RIGHT);
    g_autofree char *left = wording_value(found, SIDE_LEFT);
    g_string_append_printf(text, ": right %s, left %s", right, left);
    append_difference(text, found);
    g_autofree char *z = wording_signed(found->z, 2);
    if (!isnan(found->z))
        g_string_append_printf(text, ", z-score %s", z);
    g_autofree char *range = wording_range(found);
    if (range != NULL)
        g_string_append_printf(text, "; reference %s %s", range, found->measure->unit->name);
    return g_string_free_and_steal(g_string_append_c(text, '.'));
}

GStrv wording_measurements(const Findings *findings)
{
    GStrvBuilder *lines = g_strv_builder_new();
    EACH (Measurement, found, findings->measurements) {
        char *line = found->number == 0 ? wording_measurement(found) : NULL;
        if (line != NULL)
            g_strv_builder_take(lines, line);
    }
    return g_strv_builder_unref_to_strv(lines);
}

static void append_headline_measure(GString *text, const Measurement *found)
{
    const Measure *measure = found->measure;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autofree char *value = wording_value(found, side);
        g_string_append_printf(text, "%s%s %s %s", side > 0 ? ", " : "", findings_side_name(side),
                               catalog_structure(measure->structure)->noun, value);
    }
    append_difference(text, found);
    g_string_append(text, "; ");
}

/* What was found comes first. Each clause ends with "; ". */
static void append_findings(GString *text, const Findings *findings)
{
    g_autofree char *masses = mass_summary(findings, true);
    g_auto(GStrv) flags = flags_sentences(findings, NULL);
    for (GStrv flag = flags; *flag != NULL; flag++) {
        wording_append_clause(text, *flag);
        g_string_append(text, "; ");
    }
    if (mass_count(findings) > 0)
        g_string_append_printf(text, "%s; ", masses);
    g_string_append(text, findings->approximate ? "approximate volumes: " : "");
    EACH (Measurement, found, findings->measurements)
        if (found->measure->headline)
            append_headline_measure(text, found);
    if (mass_count(findings) == 0)
        g_string_append_printf(text, "%s; ", masses);
    g_string_truncate(text, text->len - 2);
}

char *wording_summary(const Report *report)
{
    GString *text = g_string_new(wording_headline(wording_verdict(report->findings)));
    g_string_append(text, ": ");
    if (report->findings == NULL) {
        g_autofree char *reason = text_printable(report->error->message);
        wording_append_clause(text, reason);
    } else {
        append_findings(text, report->findings);
    }
    g_string_append_c(text, '.');
    return g_string_free_and_steal(text);
}

static char *limit_note(const Measurement *found)
{
    const char *unit = found->measure->unit->name;
    if (isnan(found->z))
        return g_strdup_printf("In this scan a difference is flagged from %.2f %s.", found->limit,
                               unit);
    const Cohort *cohort = found->cohort;
    return g_strdup_printf(
        "A difference is flagged from %g SD. Reference: %.2f %s, SD %.2f %s. %s%s", FLAG_FROM_Z,
        cohort->mean_ml, unit, cohort->sd_ml, unit, cohort->description,
        g_str_has_suffix(cohort->description, ".") ? "" : ".");
}

static void add_check_notes(GStrvBuilder *lines, const Checks *checks)
{
    if (checks->hu_offset != 0)
        g_strv_builder_take(
            lines,
            g_strdup_printf("The scan reads about %.0f HU too %s, which was corrected before "
                            "measuring. Have the scanner's calibration checked.",
                            fabs(checks->hu_offset), checks->hu_offset > 0 ? "high" : "low"));
    if (checks->outcome[CHECK_UPRIGHT] == CHECK_UNCONFIRMED)
        g_strv_builder_add(lines, SIDES_UNCONFIRMED);
}

static GStrv anatomy_notes(const Report *report)
{
    const Findings *findings = report->findings;
    GStrvBuilder *lines = g_strv_builder_new();
    g_autoptr(GHashTable) told = g_hash_table_new(g_str_hash, g_str_equal);
    add_check_notes(lines, &report->checks);
    if (findings->approximate)
        g_strv_builder_add(lines, APPROXIMATE);
    if (findings->shielded)
        g_strv_builder_add(lines, SHIELDED);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (findings->lens_unseen[side])
            g_strv_builder_take(lines,
                                g_strdup_printf("No natural lens is seen in the %s eye. It may be "
                                                "artificial, lost, or hidden by dense contents.",
                                                findings_side_name(side)));
    if (findings->flags->len > 0)
        g_strv_builder_add(lines, NO_DIAGNOSIS);
    EACH (Flag, flag, findings->flags)
        if (flag->row->causes != NULL && g_hash_table_add(told, (void *)flag->row->causes))
            g_strv_builder_add(lines, flag->row->causes);
    g_strv_builder_add(lines, NO_EXCLUSION);
    EACH (Measurement, found, findings->measurements)
        if (!isnan(measurement_difference(found)) && !isnan(found->limit))
            g_strv_builder_take(lines, limit_note(found));
    if (findings->adult_assumed)
        g_strv_builder_add(lines, ADULT_ASSUMED);
    return g_strv_builder_unref_to_strv(lines);
}

GStrv wording_notes(const Report *report)
{
    if (report->findings == NULL)
        return g_strdupv((char *[]){NOTHING_EXCLUDED, NULL});
    g_auto(GStrv) anatomy = anatomy_notes(report);
    g_auto(GStrv) masses = mass_notes(report->findings);
    GStrvBuilder *lines = g_strv_builder_new();
    g_strv_builder_addv(lines, (const char **)anatomy);
    g_strv_builder_addv(lines, (const char **)masses);
    return g_strv_builder_unref_to_strv(lines);
}

const char *wording_advice(const GError *error)
{
    if (g_error_matches(error, ORBITD_ERROR, ERROR_UNSUITABLE))
        return "Send a whole CT or MRI series that covers both orbits: the thinnest original "
               "slices, and for CT a soft-tissue kernel.";
    return "Send the whole series again. If it fails again, tell whoever looks after orbitd.";
}

static void append_label(GString *text, const char *before, const char *label, const char *after)
{
    if (label == NULL)
        return;
    g_autofree char *printable = text_printable(label);
    g_autofree char *ascii = g_str_to_ascii(printable, "C");
    g_string_append_printf(text, "%s%.*s%s", before, LABEL_CHARACTERS, ascii, after);
}

char *wording_source(const Series *series, const char *description)
{
    GString *text = g_string_new(NULL);
    append_label(text, "", series->label.modality, " ");
    g_string_append(text, text->len > 0 ? "series" : "Series");
    append_label(text, " ", series->label.number, "");
    if (description != NULL)
        g_string_append_printf(text, ", \"%s\"", description);
    if (series->scan.count > 0)
        g_string_append_printf(text, ": %d images", series->scan.count);
    if (series->choice != NULL)
        g_string_append_printf(text, " (%s)", series->choice);
    EACH (const LeftOut, left_out, series->left_out)
        g_string_append_printf(text, "; %d left out as %s", left_out->images, left_out->reason);
    g_string_append_c(text, '.');
    return g_string_free_and_steal(text);
}

char *wording_replacement(const Predecessor *earlier)
{
    return g_strdup_printf(
        "This result replaces an earlier one, SR %s. It is update %" G_GINT64_FORMAT ".",
        earlier->sop_instance_uid, earlier->updates + 1);
}

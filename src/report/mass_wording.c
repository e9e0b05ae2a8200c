#include "mass_wording.h"

#define NONE_IS_NO_PROOF "\"None found\" does not rule out a mass."
#define SIMULATED_SCORE                                                                            \
    "The score, from 0 to 1, is resemblance to a lymphoma pattern rather than a haemangioma "      \
    "pattern, learned from simulations. It is not a probability of cancer."
#define LEARNED_SCORE                                                                              \
    "The score, from 0 to 1, is resemblance to the cancers that the classifier was trained on. "   \
    "It is not a probability of cancer."
#define NO_CLASS                                                                                   \
    "The class is Indeterminate because the classifier has not passed an evaluation on patients "  \
    "with a tissue diagnosis."

char *mass_label(guint index)
{
    return g_strdup_printf("Mass %u", index + 1);
}

const char *mass_noun(const MassFindings *masses)
{
    return masses->clinically_evaluated ? "mass" : "mass-like region";
}

const Code *mass_class(const MassFindings *masses, const Mass *mass)
{
    if (masses->diagnosis == NULL || isnan(mass->score) || mass->class == MASS_INDETERMINATE)
        return &INDETERMINATE;
    return mass->class == MASS_BENIGN ? &BENIGN : &MALIGNANT;
}

const Code *mass_score_name(const MassFindings *masses)
{
    return masses->score_simulated ? &PATTERN_SCORE : &CLASSIFIER_SCORE;
}

static char *describe_search(const MassFindings *masses, const char *details)
{
    const Status status = masses->completion.status;
    const guint count = masses->found->len;
    if (count == 0 && status == STATUS_DONE)
        return g_strdup_printf("no %s found, which does not rule one out", mass_noun(masses));
    if (count == 0)
        return g_strdup(status == STATUS_FAILED ? "search for masses failed"
                                                : "masses not searched for");
    const char *plural = masses->clinically_evaluated ? "es" : "s";
    return g_strdup_printf("%u %s%s%s%s", count, mass_noun(masses), count > 1 ? plural : "",
                           details, status == STATUS_DONE ? "" : ", search incomplete");
}

char *mass_tally(const MassFindings *masses)
{
    return describe_search(masses, "");
}

char *mass_summary(const MassFindings *masses)
{
    g_autoptr(GString) details = g_string_new(" (");
    for (guint i = 0; i < masses->found->len; i++) {
        const Mass *mass = mass_at(masses, i);
        g_string_append_printf(details, "%s%s ", i > 0 ? ", " : "", findings_side_name(mass->side));
        if (isnan(mass->volume_ml))
            g_string_append(details, "not measured");
        else
            g_string_append_printf(details, "%.2f mL", mass->volume_ml);
    }
    return describe_search(masses, g_string_append(details, ")")->str);
}

char *mass_title(const MassFindings *masses, const Mass *mass)
{
    char *title =
        g_strdup_printf("%s in the %s orbit", mass_noun(masses), findings_side_name(mass->side));
    title[0] = g_ascii_toupper(title[0]);
    return title;
}

char *mass_sentence(const MassFindings *masses, guint index)
{
    const Mass *mass = mass_at(masses, index);
    GString *text = g_string_new_take(mass_label(index));
    g_string_append_printf(text, ": %s in the %s orbit", mass_noun(masses),
                           findings_side_name(mass->side));
    if (isnan(mass->volume_ml))
        g_string_append(text, ", size not measured");
    else
        g_string_append_printf(text, ", %.2f mL, longest diameter %.1f mm", mass->volume_ml,
                               mass->longest_mm);
    if (!isnan(mass->mean_hu))
        g_string_append_printf(text, ", mean %.0f HU", mass->mean_hu);
    if (!isnan(mass->score))
        g_string_append_printf(text, ", score %.2f", mass->score);
    g_string_append_printf(text, ", class %s.", mass_class(masses, mass)->meaning);
    return g_string_free_and_steal(text);
}

static const char *look_alikes(const MassFindings *masses)
{
    return masses->clinically_evaluated
               ? "The models cannot tell a mass from blood or inflammation."
               : "A mass-like region may be blood or inflammation.";
}

static const char *untested(const MassFindings *masses)
{
    if (masses->clinically_evaluated)
        return NULL;
    return masses->diagnosis == NULL
               ? "The mass models have not been tested on real tumours."
               : "The model that finds and outlines masses has not been tested on real tumours.";
}

char *mass_caution(const MassFindings *masses)
{
    return g_strjoin(" ", look_alikes(masses), untested(masses), NULL);
}

static void append_estimate(GString *text, const char *before, Estimate estimate)
{
    g_string_append_printf(text, "%s %.1f%% (95%% CI %.1f to %.1f)", before, 100 * estimate.value,
                           100 * estimate.low, 100 * estimate.high);
}

char *mass_evaluation(const DiagnosisRecord *record)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "The classifier was evaluated only on %s (benign, %d patients) against %s "
                    "(malignant, %d patients)",
                    record->benign_diagnoses, record->benign_patients, record->malignant_diagnoses,
                    record->malignant_patients);
    append_estimate(text, ": sensitivity", record->sensitivity);
    append_estimate(text, ", specificity", record->specificity);
    g_string_append_printf(text, ", with scores from %.2f classed as malignant.",
                           record->threshold);
    return g_string_free_and_steal(text);
}

static bool any_scored(const MassFindings *masses)
{
    for (guint i = 0; i < masses->found->len; i++)
        if (!isnan(mass_at(masses, i)->score))
            return true;
    return false;
}

GStrv mass_notes(const MassFindings *masses)
{
    GStrvBuilder *lines = g_strv_builder_new();
    if (masses->completion.status == STATUS_NOT_ATTEMPTED)
        return g_strv_builder_unref_to_strv(lines);
    if (masses->found->len > 0)
        g_strv_builder_add(lines, look_alikes(masses));
    if (untested(masses) != NULL)
        g_strv_builder_add(lines, untested(masses));
    g_strv_builder_add(lines, NONE_IS_NO_PROOF);
    if (any_scored(masses)) {
        g_strv_builder_add(lines, masses->score_simulated ? SIMULATED_SCORE : LEARNED_SCORE);
        g_strv_builder_take(lines, masses->diagnosis != NULL ? mass_evaluation(masses->diagnosis)
                                                             : g_strdup(NO_CLASS));
    }
    return g_strv_builder_unref_to_strv(lines);
}

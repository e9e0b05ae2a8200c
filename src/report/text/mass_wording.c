#include "mass_wording.h"

#include "labels.h"
#include "mass_description.h"

#define NONE_IS_NO_PROOF "\"None found\" does not rule out a mass."
#define PATTERN_IS_NO_PROOF                                                                        \
    "A pattern follows published series and is untested; a benign one does not exclude cancer."
#define SIMULATED_SCORE "The score was learned from simulations, and is no probability of cancer."
#define LEARNED_SCORE "The score is no probability of cancer."

static const Code PATTERN_SCORE = {PRIVATE_SCHEME, "PATTERN_SCORE",
                                   "Resemblance to simulated lymphoma rather than haemangioma"};
static const Code CLASSIFIER_SCORE = {PRIVATE_SCHEME, "CLASSIFIER_SCORE", "Classifier score"};
static const Code BENIGN = {"SCT", "30807003", "Benign"};
static const Code MALIGNANT = {"SCT", "21594007", "Malignant"};
static const Code INDETERMINATE = {"SCT", "280416009", "Indeterminate"};

bool mass_is_classed(const Findings *findings, const Outline *mass)
{
    return findings->standing.diagnosis != NULL && mass->class != MASS_INDETERMINATE &&
           !isnan(findings_value(findings, mass, "score"));
}

const Code *mass_class(const Findings *findings, const Outline *mass)
{
    if (!mass_is_classed(findings, mass))
        return &INDETERMINATE;
    return mass->class == MASS_BENIGN ? &BENIGN : &MALIGNANT;
}

const Code *mass_score_name(const Findings *findings)
{
    return findings->standing.score_simulated ? &PATTERN_SCORE : &CLASSIFIER_SCORE;
}

char *mass_summary(const Findings *findings, bool with_volumes)
{
    const Status status = findings->completion[OF_MASSES].status;
    const int count = mass_count(findings);
    if (count == 0 && status == STATUS_DONE)
        return g_strdup_printf("no %s found, which does not rule one out",
                               findings_mass_noun(findings));
    if (count == 0)
        return g_strdup(status == STATUS_FAILED ? "search for masses failed"
                                                : "masses not searched for");
    const char *plural = findings->standing.clinically_evaluated ? "es" : "s";
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%d %s%s", count, findings_mass_noun(findings), count > 1 ? plural : "");
    EACH (Outline, mass, findings->outlines) {
        if (!with_volumes || mass->number == 0)
            continue;
        g_autofree char *volume =
            wording_value(findings_measurement(findings, mass, "volume"), mass->side);
        g_string_append_printf(text, "%s%s %s%s", mass->number > 1 ? ", " : " (",
                               findings_side_name(mass->side), volume,
                               mass->number == count ? ")" : "");
    }
    g_string_append(text, status == STATUS_DONE ? "" : ", search incomplete");
    return g_string_free_and_steal(text);
}

char *mass_title(const Findings *findings, const Outline *mass)
{
    char *title = g_strdup_printf("%s in the %s orbit", findings_mass_noun(findings),
                                  findings_side_name(mass->side));
    title[0] = g_ascii_toupper(title[0]);
    return title;
}

static void append_numbers(GString *text, const Findings *findings, const Outline *mass, bool brief)
{
    EACH (Measurement, found, findings->measurements) {
        const char *phrase = brief ? found->measure->each.brief : found->measure->each.phrase;
        if (!measurement_is_of(found, mass) || phrase == NULL || isnan(found->value[mass->side]))
            continue;
        g_autofree char *number =
            g_strdup_printf("%.*f", found->measure->unit->places, found->value[mass->side]);
        g_string_append_printf(text, "%s%s", text->len == 0 ? "" : brief ? " · " : ", ", phrase);
        g_string_replace(text, "{}", number, 1);
    }
}

char *mass_brief(const Findings *findings, const Outline *mass)
{
    GString *text = g_string_new(mass->reason != NULL ? "Size not measured" : "");
    append_numbers(text, findings, mass, true);
    g_string_append_printf(text, " · %s", mass_class(findings, mass)->meaning);
    return g_string_free_and_steal(text);
}

char *mass_description(const Outline *mass)
{
    return mass->description != NULL ? description_sentences(mass->description) : NULL;
}

GStrv mass_sentences(const Findings *findings)
{
    GStrvBuilder *lines = g_strv_builder_new();
    if (findings->completion[OF_MASSES].status == STATUS_DONE && mass_count(findings) == 0)
        g_strv_builder_add(lines, "None found.");
    EACH (Outline, mass, findings->outlines) {
        if (mass->number == 0)
            continue;
        GString *text = g_string_new_take(wording_label(mass));
        g_string_append_printf(text, ": %s in the %s orbit%s", findings_mass_noun(findings),
                               findings_side_name(mass->side),
                               mass->reason != NULL ? ", size not measured" : "");
        append_numbers(text, findings, mass, false);
        g_string_append_printf(text, ", class %s.", mass_class(findings, mass)->meaning);
        g_autofree char *description = mass_description(mass);
        if (description != NULL)
            g_string_append_printf(text, " %s", description);
        g_strv_builder_take(lines, g_string_free_and_steal(text));
    }
    return g_strv_builder_unref_to_strv(lines);
}

static const char *look_alikes(const Findings *findings)
{
    return findings->standing.clinically_evaluated
               ? "The models cannot tell a mass from blood or inflammation."
               : "A mass-like region may be blood or inflammation.";
}

static const char *untested(const Findings *findings)
{
    if (findings->standing.clinically_evaluated)
        return NULL;
    return findings->standing.diagnosis == NULL
               ? "The mass models have not been tested on real tumours."
               : "The model that finds and outlines masses has not been tested on real tumours.";
}

char *mass_caution(const Findings *findings)
{
    return g_strjoin(" ", look_alikes(findings), untested(findings), NULL);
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

/* How to read whichever of a pattern, a score and a class the masses have. It may be empty. */
static char *reading_note(const Findings *findings)
{
    bool patterned = false, scored = false;
    EACH (Outline, mass, findings->outlines) {
        patterned |= mass->description != NULL && mass->description->pattern != PATTERN_NONE;
        scored |= mass->number > 0 && !isnan(findings_value(findings, mass, "score"));
    }
    const MassStanding *standing = &findings->standing;
    GStrvBuilder *sentences = g_strv_builder_new();
    if (patterned)
        g_strv_builder_add(sentences, PATTERN_IS_NO_PROOF);
    if (scored)
        g_strv_builder_add(sentences, standing->score_simulated ? SIMULATED_SCORE : LEARNED_SCORE);
    if (scored && standing->diagnosis != NULL)
        g_strv_builder_take(sentences, mass_evaluation(standing->diagnosis));
    g_auto(GStrv) all = g_strv_builder_unref_to_strv(sentences);
    return g_strjoinv(" ", all);
}

GStrv mass_notes(const Findings *findings)
{
    GStrvBuilder *lines = g_strv_builder_new();
    if (mass_count(findings) > 0) {
        g_autofree char *reading = reading_note(findings);
        g_strv_builder_take(lines, mass_caution(findings));
        if (*reading != '\0')
            g_strv_builder_add(lines, reading);
    } else if (findings->completion[OF_MASSES].status != STATUS_NOT_ATTEMPTED) {
        g_strv_builder_add_many(lines, NONE_IS_NO_PROOF, untested(findings), NULL);
    }
    return g_strv_builder_unref_to_strv(lines);
}

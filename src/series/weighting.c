#include "orbitd/series/weighting.h"

#include "marks.h"

#include "orbitd/base/pattern.h"

enum {
    TAG_REPETITION_TIME = 0x00180080,
    TAG_INVERSION_TIME = 0x00180082,
    TAG_SPECTRALLY_SELECTED_SUPPRESSION = 0x00189025,
    TAG_INVERSION_TIMES = 0x00189079,
    TAG_MR_TIMING_SEQUENCE = 0x00189112,
    TAG_MR_MODIFIER_SEQUENCE = 0x00189115,
};

#define UNENHANCED                                                                                 \
    PATTERN_WORD("NON|NO|WO|W/O|WITHOUT|PRE|SANS|SIN|OHNE")                                        \
    ".?(CON|GAD|GD|IV|KM|$)|NONCON|PRECON|NATIV|" PATTERN_WORD("VNC|NONE")
#define ENHANCED                                                                                   \
    "CONTRAST|ANGIO|ARTERI|VENOUS|\\+ ?C(?![A-Z])|" PATTERN_WORD("C\\+|CE|KM|GAD|GD|POST|CT[AV]")

bool weighting_is_enhanced(const char *description, const char *contrast_agent)
{
    /* Scanners copy the agent into every series of a protocol, the plain ones too. */
    if (pattern_matches(UNENHANCED, description) || pattern_matches(UNENHANCED, contrast_agent))
        return false;
    return contrast_agent || pattern_matches(ENHANCED, description);
}

/* The first that fits counts: a "T1 FLAIR" looks like T1, and a "T2 FLAIR" like no T2. */
static const char *kind_by_name(const char *description)
{
    static const char *const KINDS[][2] = {
        {"T1", "T1(?!\\d)|MP.?RAGE|BRAVO|SPGR"},
        {"FLAIR", "FLAIR|DA(RK)?.?FL"},
        {"STIR", "STIR|TIRM"},
        {"T2*", "T2.?(\\*|STAR)|SWI|SWAN"},
        {"steady state", "CISS|FIESTA|TRUFI|B-?FFE"},
        {"T2", "T2(?!\\d)"},
        {"PD", PATTERN_WORD("PDW?")},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(KINDS); i++)
        if (pattern_matches(KINDS[i][1], description))
            return KINDS[i][0];
    return NULL;
}

/* In milliseconds. The bounds lie in the gaps between the usual protocols at 1.5 and 3 T. */
static const char *kind_by_timing(const FrameView *view)
{
    const double repetition = view_number(view, TAG_MR_TIMING_SEQUENCE, TAG_REPETITION_TIME, 0);
    const double echo = view_number(view, TAG_MR_ECHO_SEQUENCE, TAG_EFFECTIVE_ECHO_TIME,
                                    dicom_get_number(view->root, TAG_ECHO_TIME, 0));
    const double inversion = view_number(view, TAG_MR_MODIFIER_SEQUENCE, TAG_INVERSION_TIMES,
                                         dicom_get_number(view->root, TAG_INVERSION_TIME, 0));
    if (repetition <= 0 || echo <= 0)
        return NULL;
    if (inversion > 0 && inversion < 300 && repetition > 1000)
        return "STIR";
    if (echo >= 50)
        return inversion >= 1400 ? "FLAIR" : "T2";
    return repetition <= 1000 || inversion > 0 ? "T1" : "PD";
}

static bool suppresses_fat(const FrameView *view, const char *description)
{
    const char *words = "S?FS|FAT.?SAT|SPA?IR|WATER";
    g_auto(Marks) marks = marks_read(view, MODALITY_MR);
    g_autofree char *suppressed = dicom_get_utf8(view->root, TAG_SPECTRALLY_SELECTED_SUPPRESSION);
    return pattern_matches_words(words, description) ||
           pattern_matches_words(words, marks.sequence) ||
           pattern_matches_words("WATER", marks.type) || pattern_matches("FAT", suppressed);
}

char *weighting_read(DicomItem *root)
{
    const FrameView view = {root, dicom_get_item(root, TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE, 0),
                            dicom_get_item(root, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE, 0)};
    g_autofree char *description = dicom_get_utf8(root, TAG_SERIES_DESCRIPTION);
    g_autofree char *agent = dicom_get_utf8(root, TAG_CONTRAST_BOLUS_AGENT);
    const char *named = kind_by_name(description), *timed = kind_by_timing(&view);
    GString *text = g_string_new(named ?: timed ?: description);
    if (named != NULL && timed != NULL && !g_str_equal(named, timed))
        g_string_append_printf(text, ", timed as %s", timed);
    g_string_append(text, suppresses_fat(&view, description) ? ", fat suppressed" : "");
    g_string_append(text, weighting_is_enhanced(description, agent) ? ", enhanced" : "");
    return g_string_free_and_steal(text);
}

#include "orbitd/select/traits.h"

#include "orbitd/base/pattern.h"
#include "orbitd/series/weighting.h"

/* GE's names; Siemens's numbers from 50; Canon's FC30s, FC50s and FC80s; Philips's letters. */
#define SHARP_KERNELS                                                                              \
    "BONE|EDGE|LUNG|SHARP|ULTRA|^[BHIJQU][A-Z]?[5-9]\\d|^FC[358]\\d|^(Y[A-F]|[DEL])$"

static unsigned ct_traits(const TraitTexts *texts)
{
    bool sharp =
        pattern_matches(SHARP_KERNELS, texts->kernel) ||
        pattern_matches(PATTERN_WORD("BONE|BONEPLUS|KNOCHEN|OS|HUESO|OSSO"), texts->description);
    return (pattern_matches("PERF(?!OR)|" PATTERN_WORD("V?CTP|VPCT"), texts->description)
                ? TRAIT_PERFUSION
                : 0) |
           (sharp ? TRAIT_SHARP : 0);
}

unsigned traits_read(const TraitTexts *texts)
{
    bool orbital =
        pattern_matches("[OÓ]RBIT|FACIAL|GESICHT|" PATTERN_WORD("FACE|EYES?"), texts->description);
    bool flair = pattern_matches("FLAIR|DA(RK)?.?FL", texts->description);
    return (texts->is_mr ? 0 : ct_traits(texts)) | (flair ? TRAIT_FLAIR : 0) |
           (orbital ? TRAIT_ORBITAL : 0) |
           (weighting_is_enhanced(texts->description, texts->contrast_agent) ? TRAIT_ENHANCED : 0);
}

/* Bolus tracking is typed like any slice, and comes a minute before the scan that it times. */
const char *traits_skip_reason(const TraitTexts *texts)
{
    const char *tracking = "^(PRE.?)?MONITORING|^(TRACKER|LOCATOR)$|SMART.?PREP SERIES|TEST.?BOLUS";
    return pattern_matches(tracking, texts->description) ? "a series that times the contrast"
                                                         : NULL;
}

#include "content.h"

#define NOT_HU "a CT image whose values are not Hounsfield units, such as an iodine map"

/* Patterns match whole words. This matches only a whole value: PHASE, but not IN_PHASE. */
#define VALUE(alternatives) "(?<![^\\\\])(" alternatives ")(?![^\\\\])"

/* A description that names one of these means the rest otherwise: "T1 post MRA". */
#define ANATOMICAL_NAMES                                                                           \
    "T1W?|T2W?(?!.?(\\*|STAR))|PDW?|FLAIR|STIR|CISS|FIESTA|MP.?RAGE|F?SPGR|BRAVO|ANAT[A-Z]*"

typedef enum {
    IN_TYPE,
    IN_SEQUENCE,
    /* Only for images that are not ORIGINAL, since others may be a "source for MIP". */
    IN_DERIVED_NAME,
    /* In the name or the sequence, unless the name is also one of ANATOMICAL_NAMES. */
    IN_HINT,
    PLACE_COUNT
} Place;

enum {
    FOR_CT = 1 << MODALITY_CT,
    FOR_MR = 1 << MODALITY_MR,
    OF_ACQUISITION = 1 << 2,
};

/* The first rule that matches gives the reason, so the more particular come first. */
static const struct {
    int flags;
    const char *objection;
    const char *words[PLACE_COUNT];
} RULES[] = {
    {FOR_CT | FOR_MR, "a localizer", {"LOCALIZER|SCOUT|TOPOGRAM"}},
    {FOR_MR, "a localizer", {[IN_HINT] = "LOCALI[SZ]ER|(AAHEAD.?)?SCOUT|(SMART.?)?SURVEY"}},
    {FOR_CT | FOR_MR, "a screenshot or dose page", {"SCREEN SAVE|SCREENSHOT|DOSE|PROT"}},
    {FOR_CT | FOR_MR,
     "a projection or rendering, such as a MIP",
     {"MIP|MI?NIP|MAX.IP|MIN.IP|MAXIMUM|MINIMUM|PROJECTION|PJN|COLLAPSE|VRT|SSD|RENDER",
      [IN_DERIVED_NAME] = "MIP|MINIP|VRT"}},
    {FOR_CT,
     NOT_HU,
     {"IODINE|MAT_(SPECIFIC|FRACTIONAL|MODIFIED|VALUE_BASED)|EFF_ATOMIC_NUM|ELECTRON_DENSITY|"
      "R?CB[FV]|MTT|TTP|TMAX",
      [IN_DERIVED_NAME] = "IODINE (MAP|DENSITY|NO WATER)|Z.?EFF(ECTIVE)?"}},
    {FOR_MR | OF_ACQUISITION,
     "a diffusion MR image, or a map made from one",
     {"DIFFUSION|E?ADC|TRACEW|FA|TENSOR|CALC_BVALUE", "DWI[A-Z]*|DWDUO|[A-Z]+_B[0-9]+[A-Z]?",
      "E?ADC", "DWI|DTI|E?ADC|DIFF(USION)?|RESOLVE"}},
    {FOR_MR | OF_ACQUISITION,
     "a perfusion MR image, or a map made from one",
     {"PERFUSION|PWI|ASL|(R|REL)?(CB[FV]|MTT)|TTP|TMAX", "D?ASL", "R?CB[FV]|MTT|TTP|TMAX",
      "PERF(USION)?|PWI|DSC|(D|P|PC)?ASL"}},
    {FOR_MR | OF_ACQUISITION, "a functional MR image", {"FMRI|BOLD", [IN_HINT] = "(RS)?FMRI|BOLD"}},
    {FOR_MR | OF_ACQUISITION,
     "an MR field map",
     {"(FIELD|B[01]|FLIP ANGLE).?MAP", "FM[23]D[0-9]R?|B[01]MAP",
      [IN_HINT] = "FIELD.?MAP(PING)?|B[01].?MAP"}},
    {FOR_MR | OF_ACQUISITION,
     "a susceptibility-weighted MR image",
     {"SWI|SW_[MP]|QSM", "SWI|E?SWAN", [IN_HINT] = "SWIP?|E?SWAN|QSM|VEN.?BOLD"}},
    {FOR_MR | OF_ACQUISITION,
     "an MR angiogram",
     {"TOF|ANGIO|PCA|FLOW_ENCODED|VELOCITY",
      VALUE("TOF") "|FL_(TOF|PC)|FL[23]D1R_T[MS]?|PCA|PC[23]D|FL[23]D[0-9]R?_V[0-9]+[A-Z]*|VASCPC",
      [IN_HINT] = "(VASC)?TOF|MR[AV]|ANGIO[A-Z]*|PCA|S?3DI.MC"}},
    {FOR_CT | FOR_MR,
     "a subtraction image",
     {"SUB|SUBTRACT(ION|ED)?", [IN_DERIVED_NAME] = "SUB(?!.?M[MI])|SUBTRACT(ION|ED)?"}},
    {FOR_MR, "an MR phase image", {VALUE("P|PHASE|PHASE MAP")}},
    {FOR_MR, "the real or imaginary part of an MR image", {VALUE("R|I|REAL|IMAGINARY")}},
    {FOR_MR,
     "a parametric MR map",
     {"Q?MAP|(STAR|PD)MAP|FAT.?FRAC(TION)?|QUANTITY|T_TEST|Z_SCORE|STD_?DEV(IATION)?",
      [IN_DERIVED_NAME] = "MAP"}},
    {FOR_MR,
     "a Dixon fat or opposed-phase image",
     {VALUE("F|FAT|OP|(OPP|OUT|OUT_OF)_PHASE"), "DIXF"}},
    {FOR_MR | OF_ACQUISITION, "an echo-planar MR image", {"EPI|MOSAIC", "EP|(FE|SE)?EPI"}},
};

typedef struct {
    GRegex *rules[G_N_ELEMENTS(RULES)][PLACE_COUNT];
    GRegex *anatomical;
} Patterns;

static GRegex *compile(const char *words)
{
    if (words == NULL)
        return NULL;
    g_autofree char *pattern = g_strdup_printf("(?<![A-Z])(%s)(?![A-Z])", words);
    return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

static void *compile_all(void *data)
{
    Patterns *patterns = data;
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        for (Place place = 0; place < PLACE_COUNT; place++)
            patterns->rules[i][place] = compile(RULES[i].words[place]);
    patterns->anatomical = compile(ANATOMICAL_NAMES);
    return patterns;
}

static bool matches(const GRegex *pattern, const char *text)
{
    return pattern != NULL && text != NULL && g_regex_match(pattern, text, 0, NULL);
}

static const char *first_rule(const Marks *marks, Modality modality, bool original)
{
    static GOnce once = G_ONCE_INIT;
    static Patterns storage;
    const Patterns *patterns = g_once(&once, compile_all, &storage);
    g_autofree char *hint = matches(patterns->anatomical, marks->name)
                                ? NULL
                                : g_strconcat(marks->sequence, marks->name, NULL);
    const char *const texts[PLACE_COUNT] = {marks->type, marks->sequence,
                                            original ? NULL : marks->name, hint};
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        for (Place place = 0; place < PLACE_COUNT; place++)
            if ((RULES[i].flags & (1 << modality)) != 0 &&
                matches(patterns->rules[i][place], texts[place]))
                return RULES[i].objection;
    return NULL;
}

static bool is_hounsfield(const FrameView *view, bool original)
{
    DicomItem *rescale = view_group(view, TAG_PIXEL_VALUE_TRANSFORMATION_SEQUENCE);
    g_autofree char *unit = dicom_get_string(rescale, TAG_RESCALE_TYPE);
    if (unit == NULL || g_ascii_strcasecmp(unit, "HU") == 0)
        return true;
    /* Scanners spell the name in several ways, and some call their own slices "unspecified". */
    return g_ascii_strncasecmp(unit, "Houn", 4) == 0 || (original && g_str_equal(unit, "US"));
}

const char *content_objection(const FrameView *view, const Marks *marks, Modality modality)
{
    const bool original = g_str_has_prefix(marks->type, "ORIGINAL");
    const char *objection = first_rule(marks, modality, original);
    if (objection == NULL && modality == MODALITY_CT && !is_hounsfield(view, original))
        return NOT_HU;
    return objection;
}

bool content_is_of_acquisition(const char *objection)
{
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        if (g_strcmp0(objection, RULES[i].objection) == 0)
            return (RULES[i].flags & OF_ACQUISITION) != 0;
    return false;
}

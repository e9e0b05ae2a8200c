#include "content.h"

#define NOT_HU "a CT image whose values are not Hounsfield units, such as an iodine map"
#define PROJECTION "a projection or rendering, such as a MIP"
#define DIFFUSION "a diffusion or other echo-planar MR image"

enum {
    FOR_CT = 1 << MODALITY_CT,
    FOR_MR = 1 << MODALITY_MR,
};

/* A description is free text and may only say what the images are meant for ("source for MIP"),
 * so it counts only for images that are not ORIGINAL. */
static const struct {
    int modalities;
    const char *type_words, *description_words;
    const char *objection;
} RULES[] = {
    {FOR_CT | FOR_MR, "LOCALIZER|SCOUT|TOPOGRAM", NULL, "a localizer"},
    {FOR_CT | FOR_MR, "SCREEN SAVE|SCREENSHOT|DOSE|PROT", NULL, "a screenshot or dose page"},
    {FOR_CT | FOR_MR, "MIP|MINIP|MAX.IP|MIN.IP|MAXIMUM|MINIMUM|PROJECTION|VRT|SSD", "MIP|MINIP|VRT",
     PROJECTION},
    {FOR_CT,
     "IODINE|MAT_(SPECIFIC|FRACTIONAL|MODIFIED|VALUE_BASED)|EFF_ATOMIC_NUM|ELECTRON_DENSITY|"
     "SUBTRACTION",
     "IODINE (MAP|DENSITY|NO WATER)|Z.?EFF(ECTIVE)?", NOT_HU},
    {FOR_MR, "DIFFUSION|ADC|TRACEW|FA|MOSAIC", "DWI|DTI|ADC", DIFFUSION},
    {FOR_MR, "P|PHASE", NULL, "an MR phase image"},
};

static bool has_word(const char *text, const char *words)
{
    if (text == NULL || words == NULL)
        return false;
    g_autofree char *pattern = g_strdup_printf("(?<![A-Z])(%s)(?![A-Z])", words);
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

char *content_type(const FrameView *view, Modality modality)
{
    const DicomTag group = modality == MODALITY_CT ? TAG_CT_IMAGE_FRAME_TYPE_SEQUENCE
                                                   : TAG_MR_IMAGE_FRAME_TYPE_SEQUENCE;
    char *type = dicom_get_string(view_group(view, group), TAG_FRAME_TYPE);
    if (type == NULL)
        type = dicom_get_string(view->root, TAG_IMAGE_TYPE);
    return type != NULL ? type : g_strdup("");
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

static bool is_echo_planar(const FrameView *view)
{
    g_autofree char *sequence = dicom_get_string(view->root, TAG_SCANNING_SEQUENCE);
    g_autofree char *enhanced = dicom_get_string(view->root, TAG_ECHO_PLANAR_PULSE_SEQUENCE);
    return has_word(sequence, "EP") || g_strcmp0(enhanced, "YES") == 0 ||
           view_number(view, TAG_MR_DIFFUSION_SEQUENCE, TAG_DIFFUSION_B_VALUE, 0) > 0;
}

const char *content_objection(const FrameView *view, Modality modality)
{
    g_autofree char *type = content_type(view, modality);
    const bool original = g_str_has_prefix(type, "ORIGINAL");
    g_autofree char *description =
        original ? NULL : dicom_get_string(view->root, TAG_SERIES_DESCRIPTION);
    for (size_t i = 0; i < G_N_ELEMENTS(RULES); i++)
        if ((RULES[i].modalities & (1 << modality)) != 0 &&
            (has_word(type, RULES[i].type_words) ||
             has_word(description, RULES[i].description_words)))
            return RULES[i].objection;
    if (modality == MODALITY_CT)
        return is_hounsfield(view, original) ? NULL : NOT_HU;
    return is_echo_planar(view) ? DIFFUSION : NULL;
}

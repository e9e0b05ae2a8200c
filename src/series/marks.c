#include "marks.h"

/* Private attributes, in the blocks that their makers always use. */
enum {
    TAG_GE_PULSE_SEQUENCE_NAME = 0x0019109C,
    TAG_SIEMENS_IMAGE_TYPE = 0x00211175,
    TAG_SIEMENS_FRAME_SEQUENCE = 0x002111FE,
    TAG_GE_CREATOR = 0x00430010,
    TAG_GE_COMPONENT = 0x0043102F,
    TAG_PHILIPS_TECHNIQUE = 0x20011020,
    TAG_PHILIPS_FRAME_SEQUENCE = 0x2005140F,
};

/* A Legacy Converted image keeps its classic attributes in a group of their own, and a classic
 * image from Philips keeps its enhanced ones in a private one. */
static char *find_text(const FrameView *view, DicomItem *group, DicomTag tag)
{
    DicomItem *const items[] = {
        group,
        view->root,
        view_group(view, TAG_UNASSIGNED_SHARED_CONVERTED_ATTRIBUTES_SEQUENCE),
        dicom_get_item(view->root, TAG_PHILIPS_FRAME_SEQUENCE, 0),
    };
    char *text = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(items) && text == NULL; i++)
        text = dicom_get_string(items[i], tag);
    return text;
}

/* Takes `value`, which may be NULL. */
static void add(GString *text, char *value)
{
    if (value != NULL)
        g_string_append_printf(text, "%s\\", value);
    g_free(value);
}

static void add_if_yes(GString *text, const FrameView *view, DicomTag tag, const char *word)
{
    g_autofree char *answer = find_text(view, NULL, tag);
    if (g_strcmp0(answer, "YES") == 0)
        add(text, g_strdup(word));
}

/* GE's Image Type is the same for all four. */
static char *ge_component(DicomItem *root)
{
    static const char *const NAMES[] = {"MAGNITUDE", "PHASE", "REAL", "IMAGINARY"};
    g_autofree char *creator = dicom_get_string(root, TAG_GE_CREATOR);
    const double code = dicom_get_number(root, TAG_GE_COMPONENT, -1);
    const bool known = g_strcmp0(creator, "GEMS_PARM_01") == 0 && code >= 0 && code <= 3;
    return known ? g_strdup(NAMES[(int)code]) : NULL;
}

static char *read_type(const FrameView *view, Modality modality)
{
    DicomItem *group = view_group(view, modality == MODALITY_CT ? TAG_CT_IMAGE_FRAME_TYPE_SEQUENCE
                                                                : TAG_MR_IMAGE_FRAME_TYPE_SEQUENCE);
    GString *text = g_string_new(NULL);
    add(text, dicom_get_string(group, TAG_FRAME_TYPE));
    if (text->len == 0)
        add(text, dicom_get_string(view->root, TAG_IMAGE_TYPE));
    add(text, find_text(view, group, TAG_VOLUME_BASED_CALCULATION_TECHNIQUE));
    if (modality == MODALITY_MR) {
        add(text, find_text(view, group, TAG_ACQUISITION_CONTRAST));
        add(text, find_text(view, group, TAG_COMPLEX_IMAGE_COMPONENT));
        add(text, ge_component(view->root));
        add(text,
            dicom_get_string(view_group(view, TAG_SIEMENS_FRAME_SEQUENCE), TAG_SIEMENS_IMAGE_TYPE));
        add(text, dicom_get_string(dicom_get_item(view->own, TAG_PHILIPS_FRAME_SEQUENCE, 0),
                                   TAG_IMAGE_TYPE));
    }
    return g_string_free_and_steal(text);
}

static char *read_sequence(const FrameView *view)
{
    static const DicomTag TAGS[] = {
        TAG_SCANNING_SEQUENCE,   TAG_SCAN_OPTIONS,           TAG_SEQUENCE_NAME,
        TAG_PULSE_SEQUENCE_NAME, TAG_GE_PULSE_SEQUENCE_NAME, TAG_PHILIPS_TECHNIQUE,
    };
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(TAGS); i++)
        add(text, find_text(view, NULL, TAGS[i]));
    add_if_yes(text, view, TAG_ECHO_PLANAR_PULSE_SEQUENCE, "EP");
    add_if_yes(text, view, TAG_PHASE_CONTRAST, "PCA");
    add_if_yes(text, view, TAG_TIME_OF_FLIGHT_CONTRAST, "TOF");
    if (view_number(view, TAG_MR_DIFFUSION_SEQUENCE, TAG_DIFFUSION_B_VALUE, 0) > 0)
        add(text, g_strdup("DWI"));
    return g_string_free_and_steal(text);
}

Marks marks_read(const FrameView *view, Modality modality)
{
    char *name = dicom_get_string(view->root, TAG_SERIES_DESCRIPTION);
    return (Marks){
        .type = read_type(view, modality),
        .sequence = modality == MODALITY_MR ? read_sequence(view) : g_strdup(""),
        .name = name != NULL ? name : g_strdup(""),
    };
}

void marks_clear(Marks *marks)
{
    g_free(marks->type);
    g_free(marks->sequence);
    g_free(marks->name);
}

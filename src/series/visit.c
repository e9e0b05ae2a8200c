#include "orbitd/series/visit.h"

#include "orbitd/dicom/tags.h"
#include "orbitd/series/mend.h"

#define FIRST_REAL_BIRTH "1902"

static char *read_mended(DicomItem *root, DicomTag tag)
{
    g_autofree char *text = dicom_get_string(root, tag);
    return text != NULL ? mend_value(tag, text) : NULL;
}

char *visit_patient(DicomItem *root)
{
    g_autofree char *id = dicom_get_utf8(root, TAG_PATIENT_ID);
    g_autofree char *issuer = dicom_get_utf8(root, TAG_ISSUER_OF_PATIENT_ID);
    g_autofree char *birth = read_mended(root, TAG_PATIENT_BIRTH_DATE);
    if (id == NULL || g_strcmp0(birth, FIRST_REAL_BIRTH) < 0)
        return NULL;
    g_autofree char *all = g_strdup_printf("%s %zu %s%s", birth, strlen(id), id, issuer ?: "");
    /* Two IDs may differ only in the bytes that could not be converted. */
    return strstr(all, "\uFFFD") == NULL ? g_steal_pointer(&all) : NULL;
}

char *visit_time(DicomItem *root)
{
    g_autofree char *date = read_mended(root, TAG_STUDY_DATE);
    g_autofree char *time = read_mended(root, TAG_STUDY_TIME);
    return date != NULL ? g_strdup_printf("%s%.*s", date, (int)strcspn(time ?: "", "."), time ?: "")
                        : NULL;
}

bool visit_precedes(const char *first, const char *second)
{
    return strncmp(first, second, MIN(strlen(first), strlen(second))) < 0;
}

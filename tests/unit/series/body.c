#include "series/body.h"

#include "orbitd/dicom/tags.h"

#include <cmocka.h>

static const struct {
    BodyPart expected;
    const char *series, *body_part, *region, *protocol, *study;
} CASES[] = {
    {BODY_UNKNOWN, .series = "Axial 1.0 H30s"},
    {BODY_HEAD, .body_part = "HEAD"},
    {BODY_HEAD, .region = "Orbital structure"},
    {BODY_HEAD, .protocol = "01_HeadRoutine (Adult)"},
    {BODY_HEAD, .study = "TDM CRÂNE SANS IV"},
    {BODY_HEAD, .series = "Schädel nativ"},
    {BODY_HEAD, .study = "TC de cráneo"},
    {BODY_HEAD, .study = "КТ ГОЛОВЫ"},
    {BODY_HEAD, .series = "単純頭部CT"},
    {BODY_OTHER, .body_part = "LSPINE"},
    {BODY_OTHER, .study = "TC TÓRAX"},
    {BODY_OTHER, .series = "Knie links"},
    {BODY_OTHER, .series = "femoral head", .body_part = "HIP"},
    {BODY_OTHER, .protocol = "Chest head first craniocaudal"},
    {BODY_OTHER, .series = "PE caudo-cranial", .body_part = "CHEST"},
    {BODY_OTHER, .series = "LAE kraniokaudal", .body_part = "CHEST"},
    {BODY_OTHER, .series = "arms above head", .body_part = "CHEST"},
    {BODY_UNKNOWN, .series = "Surface overhead"},
    {BODY_UNKNOWN, .body_part = "NECK"},
    {BODY_UNKNOWN, .study = "CT HEAD CHEST ABDOMEN PELVIS"},
    {BODY_HEAD, .body_part = "HEAD", .study = "CT HEAD CHEST ABDOMEN PELVIS"},
    {BODY_OTHER, .series = "Thorax 3.0", .body_part = "HEAD", .study = "Trauma head and chest"},
    {BODY_HEAD, .series = "Face bone", .body_part = "CHEST"},
    {BODY_UNKNOWN, .body_part = "CHEST", .protocol = "Polytrauma Kopf Thorax"},
};

static void the_most_particular_text_decides(void **state G_GNUC_UNUSED)
{
    assert_true(dicom_start(NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(DicomFile) file = dicom_file_new();
        DicomItem *root = dicom_file_root(file);
        dicom_put_string(root, TAG_SPECIFIC_CHARACTER_SET, "ISO_IR 192");
        dicom_put_string(root, TAG_SERIES_DESCRIPTION, CASES[i].series);
        dicom_put_string(root, TAG_BODY_PART_EXAMINED, CASES[i].body_part);
        dicom_put_string(dicom_add_item(root, TAG_ANATOMIC_REGION_SEQUENCE), TAG_CODE_MEANING,
                         CASES[i].region);
        dicom_put_string(root, TAG_PROTOCOL_NAME, CASES[i].protocol);
        dicom_put_string(root, TAG_STUDY_DESCRIPTION, CASES[i].study);
        if (body_part_read(root) != CASES[i].expected)
            fail_msg("case %zu gives %d", i, body_part_read(root));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_most_particular_text_decides)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

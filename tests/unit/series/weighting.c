/* Which MR series count as alike. */
#include "orbitd/series/weighting.h"

#include "orbitd/dicom/tags.h"

#include <cmocka.h>

static void name_and_timing_give_the_weighting(void **state G_GNUC_UNUSED)
{
    /* The description, Repetition, Echo and Inversion Time, and Scan Options. */
    static const DicomTag TAGS[] = {TAG_SERIES_DESCRIPTION, 0x00180080, TAG_ECHO_TIME, 0x00180082,
                                    TAG_SCAN_OPTIONS};
    static const char *const CASES[][6] = {
        {"AX T1 SE", "550", "12", NULL, NULL, "T1"},
        {"sag MPRAGE", "2300", "2.98", "900", NULL, "T1"},
        {"T1 FLAIR", "2000", "24", "860", NULL, "T1"},
        {"orbits", "600", "9", NULL, NULL, "T1"},
        {"t2_tse_tra", "4000", "98", NULL, "PFP", "T2"},
        {"Ax T2 FLAIR", "9000", "120", "2500", NULL, "FLAIR"},
        {"cor", "4000", "60", "160", NULL, "STIR"},
        {"pd+t2_tse", "3000", "14", NULL, NULL, "T2, timed as PD"},
        {"t1_tse_fs_cor", NULL, NULL, NULL, NULL, "T1, fat suppressed"},
        {"T1 +C", "550", "12", NULL, "SAT1\\FS", "T1, fat suppressed, enhanced"},
        {"T1 FSE pre", "550", "12", NULL, NULL, "T1"},
        {"protocol 7", NULL, NULL, NULL, NULL, "protocol 7"},
        {NULL, NULL, NULL, NULL, NULL, ""},
    };
    assert_true(dicom_start(NULL));
    for (size_t i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(DicomFile) file = dicom_file_new();
        for (size_t k = 0; k < G_N_ELEMENTS(TAGS); k++)
            dicom_put_string(dicom_file_root(file), TAGS[k], CASES[i][k]);
        g_autofree char *weighting = weighting_read(dicom_file_root(file));
        assert_string_equal(weighting, CASES[i][5]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(name_and_timing_give_the_weighting)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

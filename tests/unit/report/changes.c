/* What is said of a mass that both studies have. */
#include "report/follow_up/changes.h"

#include "report/data/changes.h"
#include "report/text/change_wording.h"

#include <cmocka.h>

static json_t *study_with_mass(const char *taken, double ml)
{
    return json_pack("{ss sf sb s[{ss si si s[iii] s{sf sf}}]}", "taken", taken, "slices_mm", 3.0,
                     "searched", true, "outlines", "structure", "mass", "side", SIDE_LEFT, "number",
                     1, "place", 0, 20, 0, "values", "volume", ml, "score", 0.9);
}

static void a_mass_that_doubles_on_mri_is_told_though_no_limit_is_known(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) before = study_with_mass("20230102", 1);
    g_autoptr(json_t) now = study_with_mass("20240102", 2);
    g_autoptr(GPtrArray) changes = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Findings) findings = findings_new();
    FollowUp follow_up = {.priors = &(Priors){0},
                          .outlines = json_object_get(now, "outlines"),
                          .baseline = now,
                          .prior = before,
                          .changes = changes};
    changes_find(&follow_up, MODALITY_MR);
    assert_int_equal(changes->len, 1);

    const Report report = {.findings = findings, .follow_up = &follow_up};
    g_auto(GStrv) lines = change_sentences(&report);
    assert_string_equal(lines[0], "Since the study of 2023-01-02: left mass-like region 1 volume "
                                  "+1.00 mL (not judged against repeatability).");
    assert_string_equal(lines[1],
                        "Left mass-like region 1 volume +1.00 mL, from 1.00 to 2.00 mL: not judged "
                        "against repeatability, which is not known for such a scan.");
    g_autoptr(json_t) json = changes_json(&follow_up);
    const json_t *entry = json_array_get(json_object_get(json, "changes"), 0);
    assert_true(json_is_null(json_object_get(entry, "within_repeatability")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_mass_that_doubles_on_mri_is_told_though_no_limit_is_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

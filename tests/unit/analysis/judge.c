#include "analysis/judge/globes.h"

#include <cmocka.h>

static GlobeEvidence sphere(double ml)
{
    double r = cbrt(ml * 3000 / (4 * G_PI));
    return (GlobeEvidence){.volume_ml = ml,
                           .shape.radii = {r, r, r},
                           .width_mm = 2 * r,
                           .height_mm = 2 * r,
                           .length_mm = 2 * r,
                           .equator_mm = 2 * r};
}

static Evidence adult(double right_ml, double left_ml)
{
    return (Evidence){.side = {sphere(right_ml), sphere(left_ml)},
                      .coarseness_mm = 1,
                      .orbit_difference_ml = NAN,
                      .age_years = 40};
}

static const Measurement *volume_of(const Findings *findings)
{
    return findings->measurements->pdata[0];
}

static const char *reason_of(const Findings *findings, Side side)
{
    return findings_outline(findings, catalog_subject(OF_GLOBES), side)->reason;
}

/* Asserts the flags, as their codes with a space after each. */
static Findings *judged(Evidence evidence, const char *codes)
{
    Findings *findings = findings_new();
    judge_globes(&evidence, findings);
    g_autoptr(GString) raised = g_string_new(NULL);
    EACH (Flag, flag, findings->flags)
        g_string_append_printf(raised, "%s ", flag->row->name);
    assert_string_equal(raised->str, codes);
    return findings;
}

static void expect(Evidence evidence, const char *codes)
{
    findings_free(judged(evidence, codes));
}

static void expect_withheld(Evidence evidence, const char *codes)
{
    g_autoptr(Findings) findings = judged(evidence, codes);
    assert_int_equal(findings->completion[OF_GLOBES].status, STATUS_FAILED);
    assert_non_null(strstr(findings->completion[OF_GLOBES].reason, "head"));
    assert_true(reason_of(findings, SIDE_RIGHT) && reason_of(findings, SIDE_LEFT));
}

static void a_dense_globe_is_flagged_through_motion_and_shields(void **state G_GNUC_UNUSED)
{
    Evidence evidence = adult(7.9, 7.9);
    evidence.side[SIDE_RIGHT].median_hu = 35, evidence.side[SIDE_LEFT].median_hu = 44;
    expect(evidence, "");
    evidence.side[SIDE_RIGHT].median_hu = 30;
    expect(evidence, "dense_inside ");
    evidence.side[SIDE_LEFT].median_hu = 60;
    expect(evidence, "dense_inside ");
    evidence.motion = MOTION_CERTAIN;
    expect_withheld(evidence, "dense_inside ");
    evidence.motion = adult(7.9, 7.9).motion, evidence.shielded = true;
    expect(evidence, "dense_inside ");
    evidence.side[SIDE_RIGHT].median_hu = 55;
    expect(evidence, "");
    evidence.shielded = false;
    expect(evidence, "dense_inside dense_inside ");
}

static void
the_difference_is_left_minus_right_and_flags_at_three_deviations(void **state G_GNUC_UNUSED)
{
    g_autoptr(Findings) findings = judged(adult(7.9, 6.6), "volumes_differ ");
    assert_double_equal(volume_of(findings)->z, -3.91, 1e-9);
    assert_non_null(strstr(((Flag *)findings->flags->pdata[0])->text, "left is smaller"));
    assert_false(findings->adult_assumed);
    expect(adult(8, 7.01), "");
    expect(adult(8, 7.00), "volumes_differ ");
    expect(adult(7, 7.97), "");
    expect(adult(7, 7.98), "volumes_differ ");
}

static void expect_named(Evidence evidence, const char *words)
{
    g_autoptr(Findings) findings = judged(evidence, "volumes_differ ");
    assert_non_null(strstr(((Flag *)findings->flags->pdata[0])->text, words));
}

static void the_odd_globe_is_named_and_a_long_one_called_so(void **state G_GNUC_UNUSED)
{
    expect_named(adult(7.8, 11), "left is larger");
    expect_named(adult(9.3, 7.6), "left is smaller");
    Evidence myopic = adult(7.4, 9);
    myopic.side[SIDE_LEFT].length_mm = 28, myopic.side[SIDE_LEFT].equator_mm = 25;
    expect_named(myopic, "left is mainly longer");
    myopic.side[SIDE_RIGHT].length_mm -= 2; /* its chamber is lost */
    expect_named(myopic, "right is smaller");
}

static void outside_the_cohort_there_is_no_z_and_a_wider_limit(void **state G_GNUC_UNUSED)
{
    Evidence cases[] = {adult(8, 6.95), adult(8, 6.95), adult(8, 6.95), adult(8, 6.95)};
    cases[0].coarseness_mm = 2.5, cases[1].coarseness_mm = 5;
    cases[2].age_years = 17, cases[3].modality = MODALITY_MR;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Findings) findings = judged(cases[i], "");
        assert_true(isnan(volume_of(findings)->z));
        assert_non_null(volume_of(findings)->no_z_reason);
        cases[i].side[SIDE_LEFT] = sphere(6.5);
        expect(cases[i], "volumes_differ ");
    }
}

static void a_site_cohort_applies_to_its_own_modality_slices_and_adults(void **state G_GNUC_UNUSED)
{
    const Cohort thin = {"Ours", MODALITY_CT, 1, 0.1, 0.2}, mr = {"Ours", MODALITY_MR, 3, 0, 0.5};
    const struct {
        const Cohort *site;
        Modality modality;
        double coarseness_mm, age_years, z, limit_ml;
    } cases[] = {
        {&thin, MODALITY_CT, 1.05, 40, -2, 0.6}, {&thin, MODALITY_CT, 2, 40, -0.88, 0.99},
        {&thin, MODALITY_CT, 3, 40, NAN, 1.1},   {&thin, MODALITY_CT, 1, 12, NAN, 1.1},
        {&thin, MODALITY_MR, 1, 40, NAN, 1.1},   {&mr, MODALITY_MR, 3, NAN, -0.6, 1.5},
        {&mr, MODALITY_MR, 3.5, 40, NAN, 1.5},   {&mr, MODALITY_CT, 1, 40, -0.88, 0.99},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Evidence evidence = adult(8, 7.7);
        evidence.site_cohort = cases[i].site, evidence.modality = cases[i].modality;
        evidence.coarseness_mm = cases[i].coarseness_mm, evidence.age_years = cases[i].age_years;
        g_autoptr(Findings) findings = judged(evidence, "");
        const Measurement *globes = volume_of(findings);
        assert_true(isnan(cases[i].z) ? isnan(globes->z) : fabs(globes->z - cases[i].z) < 1e-9);
        assert_true((globes->no_z_reason != NULL) == (globes->cohort == NULL));
        assert_double_equal(globes->limit, cases[i].limit_ml, 1e-9);
    }
}

static void each_globe_is_judged_alone_and_for_its_age(void **state G_GNUC_UNUSED)
{
    Evidence small = adult(4, 4);
    expect(small, "volume_out_of_range volume_out_of_range ");
    small.age_years = 1;
    expect(small, "");
    small.age_years = NAN;
    g_autoptr(Findings) findings = judged(small, "volume_out_of_range volume_out_of_range ");
    assert_true(findings->adult_assumed);

    Evidence odd = adult(8, 8);
    odd.side[SIDE_RIGHT].shape = (EllipsoidFit){.radii = {12, 12, 16}, .deviation_mm = 1};
    expect(odd, "");
    Evidence dented = odd;
    dented.side[SIDE_RIGHT].shape.deviation_mm = 2.2;
    expect(dented, "contour_deformed ");
    dented.coarseness_mm = 5;
    expect(dented, "");
    odd.side[SIDE_RIGHT].shape = (EllipsoidFit){.radii = {9, 13, 13}, .deviation_mm = 1};
    odd.side[SIDE_LEFT].contents = (Contents){.gas.found = true, .dense.found = true};
    expect(odd, "contour_deformed gas_inside metal_inside ");
}

static void an_absent_globe_is_flagged_and_a_cut_one_is_not(void **state G_GNUC_UNUSED)
{
    Evidence evidence = adult(8, 0);
    evidence.side[SIDE_LEFT].state = GLOBE_ABSENT;
    g_autoptr(Findings) absent = judged(evidence, "globe_not_found ");
    assert_int_equal(absent->completion[OF_GLOBES].status, STATUS_DONE);
    assert_true(reason_of(absent, SIDE_LEFT) && isnan(volume_of(absent)->z));

    evidence.side[SIDE_LEFT] = (GlobeEvidence){.state = GLOBE_UNSEEN, .coverage = COVERAGE_CUT};
    g_autoptr(Findings) cut = judged(evidence, "");
    assert_string_equal(cut->completion[OF_GLOBES].reason, "The scan cuts the left globe.");
    assert_null(reason_of(cut, SIDE_RIGHT));
    assert_true(reason_of(cut, SIDE_LEFT) && isnan(volume_of(cut)->z));
}

static void motion_withholds_what_it_would_explain(void **state G_GNUC_UNUSED)
{
    Evidence evidence = adult(8, 8);
    evidence.motion = MOTION_CERTAIN;
    expect_withheld(evidence, "");
    evidence.motion = MOTION_POSSIBLE;
    expect(evidence, "");
    evidence.side[SIDE_LEFT].volume_ml = 6.5;
    expect_withheld(evidence, "");
    evidence.side[SIDE_LEFT].width_mm *= 0.95;
    expect_withheld(evidence, "heights_differ ");
    evidence.side[SIDE_LEFT] = sphere(6.5);
    expect(evidence, "volumes_differ ");

    Evidence rolled = adult(8, 8);
    rolled.side[SIDE_LEFT].volume_ml = 9.2, rolled.side[SIDE_LEFT].height_mm *= 1.15;
    expect_withheld(rolled, "heights_differ ");

    Evidence flattened = adult(8, 8);
    flattened.side[SIDE_LEFT].volume_ml = 6.6, flattened.side[SIDE_LEFT].height_mm *= 0.82;
    expect(flattened, "volumes_differ ");
    flattened.coarseness_mm = 3;
    expect_withheld(flattened, "heights_differ ");

    Evidence nodded = adult(8, 8);
    nodded.motion = MOTION_POSSIBLE;
    for (Side side = 0; side < SIDE_COUNT; side++)
        nodded.side[side].volume_ml = 6.6, nodded.side[side].height_mm *= 0.82;
    expect_withheld(nodded, "");
}

static void the_bony_orbits_tell_a_roll_from_a_flattened_globe(void **state G_GNUC_UNUSED)
{
    Evidence evidence = adult(8, 8);
    evidence.coarseness_mm = 3;
    evidence.side[SIDE_LEFT].volume_ml = 6.5, evidence.side[SIDE_LEFT].width_mm *= 0.97;
    evidence.orbit_difference_ml = -2.5;
    expect_withheld(evidence, "");
    evidence.orbit_difference_ml = -1.2;
    expect_withheld(evidence, "heights_differ ");
    evidence.orbit_difference_ml = -0.3;
    expect(evidence, "volumes_differ ");
    evidence.orbit_difference_ml = 2.5; /* a broken floor */
    expect(evidence, "volumes_differ ");
    evidence.side[SIDE_LEFT] = sphere(6.5); /* a small eye in a small orbit */
    evidence.orbit_difference_ml = -2.5;
    expect(evidence, "volumes_differ ");
}

static void motion_does_not_hide_a_collapsed_globe(void **state G_GNUC_UNUSED)
{
    Evidence evidence = adult(8, 3.6);
    evidence.motion = MOTION_CERTAIN;
    expect_withheld(evidence, "globe_narrow ");
    evidence.side[SIDE_RIGHT] = sphere(4);
    expect_withheld(evidence, "globe_narrow globe_narrow ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_dense_globe_is_flagged_through_motion_and_shields),
        cmocka_unit_test(the_difference_is_left_minus_right_and_flags_at_three_deviations),
        cmocka_unit_test(the_odd_globe_is_named_and_a_long_one_called_so),
        cmocka_unit_test(outside_the_cohort_there_is_no_z_and_a_wider_limit),
        cmocka_unit_test(a_site_cohort_applies_to_its_own_modality_slices_and_adults),
        cmocka_unit_test(each_globe_is_judged_alone_and_for_its_age),
        cmocka_unit_test(an_absent_globe_is_flagged_and_a_cut_one_is_not),
        cmocka_unit_test(motion_withholds_what_it_would_explain),
        cmocka_unit_test(the_bony_orbits_tell_a_roll_from_a_flattened_globe),
        cmocka_unit_test(motion_does_not_hide_a_collapsed_globe),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

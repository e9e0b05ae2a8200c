/* What an order offers as priors, and what becomes of a job whose prior is withdrawn. */
#include "world.h"

/* Consumes `image`. */
static void receive_in(World *world, int study, json_t *image)
{
    json_object_update_new(image, json_pack("{so so}", "study_uid", json_sprintf("%d", study),
                                            "study_date", json_sprintf("%d0101", 2000 + study)));
    json_decref(call(world, store_add_instance, image));
    assert_true(go_quiet(world));
}

static void receive(World *world, int study, const char *patient)
{
    receive_in(world, study, instance(world, study, 0, patient, 0));
}

static const json_t *offered(World *world)
{
    const json_t *order = json_object_get(json_array_get(world->running, 0), "order");
    return json_object_get(json_object_get(order, "priors"), "baselines");
}

/* As a worker that cites the first on offer. */
static void finish_measuring(World *world, int study, double ml)
{
    const json_t *job = json_array_get(world->running, 0);
    json_t *result = analyse(world, job), *prior = json_array_get(offered(world), 0);
    json_t *baseline = db_row(world->store,
                              "SELECT 'digest' AS patient, series_uid FROM jobs j"
                              " JOIN series s ON s.id = series_id WHERE j.id = :job",
                              DB_MEMBERS(job));
    json_object_update_new(baseline, json_pack("{so s[{s{sf} sO}]}", "taken",
                                               json_sprintf("%d0101", 2000 + study), "outlines",
                                               "values", "volume", ml, "tracking_uid",
                                               json_object_get(job, "attempt")));
    json_object_update_new(
        result, json_pack("{so sO* so}", "baseline", baseline, "prior", prior, "fingerprint",
                          json_sprintf("%s %f", json_member_text(result, "fingerprint"), ml)));
    json_decref(
        call(world, store_finish_attempt,
             json_pack("{sO so}", "attempt", json_object_get(job, "attempt"), "result", result)));
    json_array_remove(world->running, 0);
}

static void finish_citing(World *world, int study)
{
    finish_measuring(world, study, 7);
}

static size_t answer(World *world, int study, const char *patient)
{
    receive(world, study, patient);
    assert_true(claim_job(world));
    const size_t count = json_array_size(offered(world));
    finish_citing(world, study);
    return count;
}

static void only_earlier_studies_of_the_id_are_offered(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    assert_int_equal(answer(world, 2, "A"), 0);
    assert_int_equal(answer(world, 1, "A"), 0);
    assert_int_equal(answer(world, 3, "B"), 0);
    restart(world);
    assert_int_equal(answer(world, 4, "A"), 2);
    finish_all(world);
    while (expire(world, true))
        ;
    assert_int_equal(db_int(world->store, "SELECT count(*) FROM baselines"), 0);
}

static void a_job_whose_prior_goes_while_it_runs_is_not_published(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    answer(world, 1, "A");
    receive(world, 2, "A");
    assert_true(claim_job(world));
    assert_int_equal(json_array_size(offered(world)), 1);
    receive(world, 1, "B");
    finish_citing(world, 2);
    const char *published = "SELECT count(*) FROM results WHERE series_id = 2";
    assert_int_equal(db_int(world->store, published), 0);
    finish_all(world);
    assert_int_equal(db_int(world->store, published), 1);
    assert_int_equal(db_int(world->store, "SELECT count(*) FROM jobs WHERE series_id = 2"), 2);
}

static void a_result_that_left_no_baseline_is_a_prior_once_it_is_rerun(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = world_new(0);
    receive(world, 1, "A");
    finish_all(world);
    assert_int_equal(answer(world, 2, "A"), 0);
    json_decref(call(world, store_rerun, json_pack("{si}", "job", 1)));
    assert_true(claim_job(world));
    finish_citing(world, 1);
    assert_int_equal(answer(world, 3, "A"), 2);
}

/* Job 2 cites job 1, and nothing has been sent. */
static World *two_studies(void)
{
    World *world = world_new(0);
    answer(world, 1, "A");
    assert_int_equal(answer(world, 2, "A"), 1);
    return world;
}

static bool is_void(World *world)
{
    return db_int(world->store, "SELECT prior_withdrawn FROM baselines WHERE job_id = 2");
}

static void measure_first_again(World *world, double ml)
{
    assert_true(claim_job(world));
    finish_measuring(world, 1, ml);
}

static void deliver_and_delete_images(World *world)
{
    finish_all(world);
    while (expire(world, false))
        ;
}

static void a_prior_falls_with_its_series(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = two_studies();
    receive_in(world, 1, instance(world, 0, 0, "A", 0));
    measure_first_again(world, 7);
    assert_true(is_void(world));
    assert_true(claim_job(world));
    assert_int_equal(json_array_size(offered(world)), 1);
    assert_string_equal(json_member_text(json_array_get(offered(world), 0), "series_uid"), "0");
}

static void a_prior_falls_if_other_pixels_give_other_values(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = two_studies();
    receive_in(world, 1, instance(world, 1, 0, "A", 1));
    measure_first_again(world, 7);
    assert_false(is_void(world));
    receive_in(world, 1, instance(world, 1, 0, "A", 2));
    measure_first_again(world, 7.01);
    assert_true(is_void(world));
}

static void a_prior_outlasts_a_rerun_with_other_models(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = two_studies();
    json_decref(call(world, store_rerun, json_pack("{si}", "job", 1)));
    measure_first_again(world, 8);
    assert_false(is_void(world));
}

static void a_study_is_a_prior_only_under_its_latest_id(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = two_studies();
    deliver_and_delete_images(world);
    receive_in(world, 1, instance(world, 9, 0, "B", 0));
    assert_true(is_void(world));
    measure_first_again(world, 7);
    assert_int_equal(answer(world, 3, "A"), 1);
    assert_int_equal(answer(world, 4, "B"), 1);
    receive(world, 1, "A");
    assert_false(is_void(world));
}

static void a_late_image_voids_nothing_unless_its_labels_differ(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) world = two_studies();
    deliver_and_delete_images(world);
    receive_in(world, 1, instance(world, 1, 1, "A", 0));
    assert_int_equal(db_int(world->store, "SELECT incomplete FROM jobs WHERE id = 3"), 1);
    assert_false(is_void(world));
    json_t *corrected = instance(world, 1, 1, "A", 1);
    json_object_set_new(corrected, "labels", json_integer(1));
    receive_in(world, 1, corrected);
    assert_true(is_void(world));
}

static void a_void_comparison_is_not_sent(void **state G_GNUC_UNUSED)
{
    g_autoptr(World) waiting = two_studies();
    receive(waiting, 1, "B");
    assert_false(claim_delivery(waiting));

    g_autoptr(World) world = two_studies();
    while (claim_delivery(world))
        settle_delivery(world, "held");
    deliver_and_delete_images(world);
    receive(world, 1, "B");
    g_autoptr(json_t) request = json_pack("{si}", "job", 2);
    g_autoptr(GError) error = NULL;
    assert_null(store_run(world->store, store_retry, request, &error));
    assert_non_null(strstr(error->message, "prior was corrected"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_earlier_studies_of_the_id_are_offered),
        cmocka_unit_test(a_job_whose_prior_goes_while_it_runs_is_not_published),
        cmocka_unit_test(a_result_that_left_no_baseline_is_a_prior_once_it_is_rerun),
        cmocka_unit_test(a_prior_falls_with_its_series),
        cmocka_unit_test(a_prior_falls_if_other_pixels_give_other_values),
        cmocka_unit_test(a_prior_outlasts_a_rerun_with_other_models),
        cmocka_unit_test(a_study_is_a_prior_only_under_its_latest_id),
        cmocka_unit_test(a_late_image_voids_nothing_unless_its_labels_differ),
        cmocka_unit_test(a_void_comparison_is_not_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

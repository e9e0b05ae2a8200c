/* What an order offers as priors, and what becomes of a job whose prior is withdrawn. */
#include "world.h"

static void receive(World *world, int study, const char *patient)
{
    json_t *image = instance(world, study, 0, patient, 0);
    json_object_update_new(image, json_pack("{so so}", "study_uid", json_sprintf("%d", study),
                                            "study_date", json_sprintf("%d0101", 2000 + study)));
    json_decref(call(world, store_add_instance, image));
    assert_true(go_quiet(world));
}

static const json_t *offered(World *world)
{
    const json_t *order = json_object_get(json_array_get(world->running, 0), "order");
    return json_object_get(json_object_get(order, "priors"), "baselines");
}

/* As a worker that cites the first on offer. */
static void finish_citing(World *world, int study)
{
    const json_t *job = json_array_get(world->running, 0);
    json_t *result = analyse(world, job), *prior = json_array_get(offered(world), 0);
    json_object_update_new(result,
                           json_pack("{s{ss so} sO*}", "baseline", "patient", "digest", "taken",
                                     json_sprintf("%d0101", 2000 + study), "prior", prior));
    json_decref(
        call(world, store_finish_attempt,
             json_pack("{sO so}", "attempt", json_object_get(job, "attempt"), "result", result)));
    json_array_remove(world->running, 0);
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_earlier_studies_of_the_id_are_offered),
        cmocka_unit_test(a_job_whose_prior_goes_while_it_runs_is_not_published),
        cmocka_unit_test(a_result_that_left_no_baseline_is_a_prior_once_it_is_rerun),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

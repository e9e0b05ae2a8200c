#include "orbitd/select/route.h"

#include <cmocka.h>
#include <glib/gstdio.h>

enum {
    NO_MASSES = ANALYSIS_GLOBES | ANALYSIS_ORBITS,
    ALL = NO_MASSES | ANALYSIS_MASSES,
};

/* For the first source of the config, at noon on 10 June 2030. NULL if the call is refused. */
static json_t *route(const char *source, const char *rules, const char *called, const char *image)
{
    g_autofree char *text =
        g_strdup_printf("node: {ae_title: ORBITD, listen: '127.0.0.1:1', data_dir: x}\n"
                        "sources: [{ae_title: PACS, address: 127.0.0.1, %s},\n"
                        "          {ae_title: OTHER, address: 127.0.0.1}]\n"
                        "rules: [%s]\n",
                        source, rules);
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents_full(path, text, -1, 0, 0600, NULL));
    g_autoptr(Config) config = config_load(path, CONFIG_FOR_NODE, NULL);
    g_unlink(path);
    assert_non_null(config);
    if (!config_answers_to(config, config->sources->pdata[0], called))
        return NULL;
    g_autoptr(json_t) members = json_loads(image, 0, NULL);
    assert_non_null(members);
    g_autoptr(GDateTime) now = g_date_time_new_utc(2030, 6, 10, 12, 0, 0);
    return route_image(config, config->sources->pdata[0], called, members, now);
}

static void all_is_analysed_unless_the_config_lists_less(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *source, *rules, *called;
        int analyses; /* 0 if the call is refused */
    } cases[] = {
        {"", "", "ORBITD", ALL},
        {"", "", "ORBITD_NOW", ALL},
        {"mode: manual", "", "ORBITD", ALL},
        {"analyses: [globes, orbits]", "", "ORBITD", NO_MASSES},
        {"analyses: []", "", "ORBITD", ANALYSIS_GLOBES},
        {"analyses: [globes]", "", "ORBITD_NOW", ALL},
        {"mode: manual, analyses: orbits", "", "ORBITD_NOW", NO_MASSES},
        {"", "{when: {mode: manual}, analyses: orbits}", "ORBITD_NOW", NO_MASSES},
        {"analyses: orbits", "{when: {called: MASS}, analyses: [orbits, masses]}", "MASS", ALL},
        {"analyses: orbits", "{when: {called: MASS}, analyses: [orbits, masses]}", "ORBITD",
         NO_MASSES},
        {"", "{when: {called: MASS, source: OTHER}}", "MASS", 0},
        {"", "{}, {analyses: masses}", "ORBITD", ALL},
        {"", "{skip: true}", "ORBITD_NOW", ALL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) chosen = route(cases[i].source, cases[i].rules, cases[i].called, "{}");
        if (json_member_int(chosen, "analyses") != cases[i].analyses)
            fail_msg("case %zu", i);
    }
}

static void a_condition_fits_only_what_is_known_to_meet_it(void **state G_GNUC_UNUSED)
{
    const char *known = "{\"modality\": \"CT\", \"description\": \"SCHÄDEL 1.0 (Knochen)\","
                        " \"study_description\": \"Trauma\", \"body_part\": \"HEADNECK\","
                        " \"thickness_mm\": 2.5, \"study_date\": \"20300603\"}";
    static const char *const conditions[][2] = {
        /* fits, does not fit */
        {"modality: [mr, ct]", "modality: MR"},
        {"description: schädel*(knochen)", "description: '1.0|x'"},
        {"study_description: [orbit, RAUM]", "study_description: schädel"},
        {"body_part: head*", "body_part: HEAD"},
        {"thickness_mm: {min: 2.5, max: 2.5}", "thickness_mm: {max: 2}"},
        {"study_age_days: {min: 7}", "study_age_days: {max: 7}"},
        {"source: PACS, description: '1.0'", "source: OTHER, description: '1.0'"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(conditions) * 2; i++) {
        const char *condition = conditions[i / 2][i % 2];
        g_autofree char *rule = g_strdup_printf("{when: {%s}, skip: true}", condition);
        g_autoptr(json_t) chosen = route("", rule, "ORBITD", known);
        g_autoptr(json_t) blank = route("", rule, "ORBITD", "{\"modality\": \"\"}");
        if (json_member_is(chosen, "exclusion", "the rule 'rules[0]' skips it") != (i % 2 == 0) ||
            json_member_text(blank, "exclusion"))
            fail_msg("%s", condition);
    }
}

static void newer_studies_go_first_and_a_false_date_gains_nothing(void **state G_GNUC_UNUSED)
{
    /* Each row goes before the next, and ties with its second member. */
    static const char *const rows[][2][2] = {
        {{"20300610", "2000"}, {"2030.06.10", "20:00:00"}},
        {{"20300610", "115900.25"}, {"20300610", "1159"}},
        {{"20300609", "23"}, {"20300609", "230000"}},
        {{"", ""}, {"20990101", "12"}},
        {{"20300608", ""}, {"20300608", "noon"}},
        {{"19000101", ""}, {"19000101", "00"}},
    };
    int64_t previous = G_MAXINT64;
    for (size_t i = 0; i < G_N_ELEMENTS(rows) * 2; i++) {
        g_autofree char *image = g_strdup_printf("{\"study_date\": \"%s\", \"study_time\": \"%s\"}",
                                                 rows[i / 2][i % 2][0], rows[i / 2][i % 2][1]);
        g_autoptr(json_t) chosen = route("", "", "ORBITD", image);
        int64_t priority = json_member_int(chosen, "priority");
        assert_true(i % 2 ? priority == previous : priority < previous);
        previous = priority;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_is_analysed_unless_the_config_lists_less),
        cmocka_unit_test(a_condition_fits_only_what_is_known_to_meet_it),
        cmocka_unit_test(newer_studies_go_first_and_a_false_date_gains_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "orbitd/config/config.h"

#include <cmocka.h>
#include <glib/gstdio.h>

static const char SMALLEST[] = "node:\n"
                               "  ae_title: ORBITD\n"
                               "  listen: 127.0.0.1:11112\n"
                               "  data_dir: ./data\n"
                               "sources:\n"
                               "  - ae_title: PACS\n"
                               "    address: 10.1.0.0/16\n"
                               "    reply_to: [pacs]\n"
                               "destinations:\n"
                               "  pacs: {ae_title: NO, host: pacs.example, port: 104}\n";

static Config *load(const char *text, gssize size, ConfigUse use, GError **error)
{
    g_autofree char *path = NULL;
    g_close(g_file_open_tmp(NULL, &path, NULL), NULL);
    assert_true(g_file_set_contents(path, text, size, NULL));
    Config *config = config_load(path, use, error);
    g_unlink(path);
    return config;
}

static GString *edited(const char *find, const char *replacement)
{
    GString *text = g_string_new(SMALLEST);
    assert_true(g_string_replace(text, find, replacement, 0) > 0);
    return text;
}

static void assert_is_smallest(const char *text, gssize size)
{
    g_autoptr(Config) config = load(text, size, CONFIG_FOR_NODE, NULL);
    assert_non_null(config);
    g_autofree char *data_dir = g_build_filename(g_get_tmp_dir(), "data", NULL);
    assert_string_equal(config->node.data_dir, data_dir);
    assert_string_equal(config->node.ae_title, "ORBITD");
    assert_true(config->node.quiet_seconds == 20);
    assert_null(config->node.http.text);
    assert_true(config->retention.images_days == 7 && config->retention.records_days == 90);
    assert_string_equal(config_find_destination(config, "pacs")->ae_title, "NO");
    assert_int_equal(config_find_destination(config, "pacs")->port, 104);
}

static void reads_the_same_when_saved_on_windows(void **state G_GNUC_UNUSED)
{
    assert_is_smallest(SMALLEST, -1);
    g_autoptr(GString) windows = g_string_prepend(edited("\n", "\r\n"), "\uFEFF");
    assert_is_smallest(windows->str, -1);
    glong units = 0;
    g_autofree gunichar2 *wide = g_utf8_to_utf16(windows->str, -1, NULL, &units, NULL);
    assert_is_smallest((const char *)wide, units * 2);
}

static void names_the_line_and_key_of_a_mistake(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][3] = {
        {"data_dir", "datadir", ":4: node.datadir: unknown key; did you mean 'data_dir'?"},
        {"data_dir", "colour", ":4: node.colour: unknown key; the keys here are ae_title, "},
        {"[pacs]", "[PACS]", "no destination named 'PACS'; did you mean 'pacs'?"},
        {"./data", "x\n  http_hosts: a", ":5: node.http_hosts: a page that is reached by name"},
        {"./data", "x\n  http_password_file:", ":5: node.http_password_file: a value is"},
        {"  data_dir: ./data\n", "", ":1: node.data_dir: a value is required"},
        {"./data", "~/data", ":4: node.data_dir: '~' is not expanded"},
        {"./data", "x\n  data_dir: y", ":5: node.data_dir: this key is given twice"},
        {"./data", "x\n  quiet_seconds: 1,5", ":5: node.quiet_seconds: '1,5' is not a number"},
        {"./data", "x\n  quiet_seconds: nan", ":5: node.quiet_seconds: 'nan' is not a number"},
        {"ORBITD", "SEVENTEEN_LETTERS", ":2: node.ae_title: 'SEVENTEEN_LETTERS' is not an AE"},
        {"ORBITD", "[A, B]", ":2: node.ae_title: expected a single value"},
        {"ORBITD", "\"A\\0B\"", ":2: node.ae_title: the value is empty or holds a null"},
        {":11112", "", ":3: node.listen: '127.0.0.1' is not an IP address and a port"},
        {"/16", "/33", ":7: sources[0].address: in '10.1.0.0/33', the prefix length"},
        {"10.1.0.0/16", "pacs.example", ":7: sources[0].address: 'pacs.example' is not an IP"},
        {"[pacs]", "[pax]", ":8: sources[0].reply_to[0]: there is no destination named 'pax'"},
        {"  - ae_title", "    ae_title", ":5: sources: expected a list"},
        {"104", "65536", ":10: destinations.pacs.port: '65536' is not a whole number"},
        {"pacs.example", "'pacs:104'", ":10: destinations.pacs.host: 'pacs:104' is not a host"},
        {"  listen", "\tlisten", ":3: this is not YAML"},
        {"sources:", "---\nsources:", ":5: a second YAML document"},
        {"PACS",
         "P\xc4"
         "CS",
         ":6: invalid trailing UTF-8 octet; save the file as UTF-8"},
        {"104}", "104}\nanalysis: {device: gpu}", ":11: analysis.device: 'gpu' is not auto"},
        {"104}", "104}\nanalysis: {flags_off: [gas_insid]}", ":11: analysis.flags_off[0]: 'gas_i"},
        {"104}", "104}\nanalysis: {flags_off: gas-inside}", "; did you mean 'gas_inside'?"},
        {"104}", "104}\nanalysis: {flags_off: {gas_inside: true}}", "flags_off: expected a list"},
        {"[pacs]", "[]\n    mode: hand", ":9: sources[0].mode: 'hand' is not one of auto, manual"},
        {"[pacs]", "[]\n    analyses: [mass]", ":9: sources[0].analyses[0]: 'mass' is not one of"},
        {"104}", "104, objects: []}", ":10: destinations.pacs.objects: the list is empty"},
        {"104}", "104}\nrules: [{when: {source: PAX}}]", "source: there is no source with the"},
        {"104}", "104}\nrules: [{when: {modality: }}]", "when.modality: a value is required"},
        {"104}", "104}\nrules: [{when: {thickness_mm: 3}}]", "thickness_mm: expected keys"},
        {"104}", "104}\nrules: [{skip: true, reply_to: pacs}]", ":11: rules[0]: a rule that skips"},
        {"./data", "x\n  tls:", ":5: node.tls: a value is required"},
        {"./data", "x\n  tls: {certificate: a}", ":5: node.tls.key: a value is required"},
        {"./data", "x\n  tls: {certificate: a, key: b, client_ca: }", "client_ca: a value is"},
        {"[pacs]", "[]\n    tls: true", ":9: sources[0].tls: the node has no certificate"},
        {"104}", "104, tls: true}", ":10: destinations.pacs.tls: expected keys"},
        {"104}", "104, tls: {name: a}}", ":10: destinations.pacs.tls.ca: a value is required"},
        {"104}", "104, tls: {ca: a, name: .example}}", "tls.name: '.example' is not a host"},
        {"104}", "104}\nretention: {records_days: 1}", "records cannot be deleted before"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = edited(cases[i][0], cases[i][1]);
        g_autoptr(GError) error = NULL;
        assert_null(load(text->str, -1, CONFIG_FOR_NODE, &error));
        if (!strstr(error->message, cases[i][2]))
            fail_msg("expected '%s' in '%s'", cases[i][2], error->message);
    }
}

static void names_every_mistake_once(void **state G_GNUC_UNUSED)
{
    g_autoptr(GString) text = edited("port", "prot");
    g_string_replace(text, "/16", "/33", 0);
    g_string_append(text, "  other: 7\n");
    g_autoptr(GError) error = NULL;
    assert_null(load(text->str, -1, CONFIG_FOR_NODE, &error));
    g_auto(GStrv) lines = g_strsplit(error->message, "\n", -1);
    assert_int_equal(g_strv_length(lines), 3);
    assert_non_null(
        strstr(lines[0], ":10: destinations.pacs.prot: unknown key; did you mean 'port'"));
    assert_non_null(strstr(lines[1], ":11: destinations.other: expected keys"));
    assert_non_null(strstr(lines[2], ":7: sources[0].address: "));
}

static void titles_stay_text(void **state G_GNUC_UNUSED)
{
    static const char *const titles[] = {"1234", "0123", "1e3", "true", "NULL", "12:30"};
    for (size_t i = 0; i < G_N_ELEMENTS(titles); i++) {
        g_autoptr(GString) text = edited("ORBITD", titles[i]);
        g_autoptr(Config) config = load(text->str, -1, CONFIG_FOR_NODE, NULL);
        assert_string_equal(config->node.ae_title, titles[i]);
    }
}

static void a_renewal_takes_the_routing_and_names_the_rest(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config = load(SMALLEST, -1, CONFIG_FOR_NODE, NULL);
    ConfigDestination *kept = g_rc_box_acquire(config->destinations->pdata[0]);
    g_autoptr(GString) text = edited("104", "105");
    g_string_replace(text, "11112", "11113\n  quiet_seconds: 20.0\n  http: 127.0.0.1:1", 0);
    Config *fresh = load(text->str, -1, CONFIG_FOR_NODE, NULL);
    g_autofree char *fixed = config_renew(config, fresh);
    config_free(fresh);
    assert_string_equal(fixed, "node.listen, node.http");
    assert_string_equal(config->node.listen.text, "127.0.0.1:11112");
    assert_int_equal(config_find_destination(config, "pacs")->port, 105);
    assert_string_equal(kept->host, "pacs.example");
    config_release_destination(kept);
}

static void analysis_alone_is_enough_for_a_run_but_not_for_a_node(void **state G_GNUC_UNUSED)
{
    const char *text = "analysis: {device: 'cuda:1', models: {globe: /models/../ours}}";
    assert_null(load(text, -1, CONFIG_FOR_NODE, NULL));
    g_autoptr(Config) config = load(text, -1, CONFIG_FOR_ANALYSIS, NULL);
    assert_string_equal(config->analysis.device, "cuda:1");
    assert_string_equal(json_member_text(config->analysis.models, "globe"), "/ours");
}

static void flags_are_off_in_any_order_and_case_and_after_a_restart(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) plain = load(SMALLEST, -1, CONFIG_FOR_NODE, NULL);
    assert_int_equal(json_array_size(plain->analysis.flags_off), 0);
    g_autoptr(GString) text =
        edited("104}", "104}\nanalysis: {flags_off: [mass_found, Gas_Inside, mass_found]}");
    g_autoptr(Config) config = load(text->str, -1, CONFIG_FOR_NODE, NULL);
    g_autofree char *off = json_dumps(config->analysis.flags_off, JSON_COMPACT);
    assert_string_equal(off, "[\"gas_inside\",\"mass_found\"]");
    g_autofree char *fixed = config_renew(plain, config);
    assert_string_equal(fixed, "analysis.flags_off");
}

static void random_damage_gives_a_config_or_a_message(void **state G_GNUC_UNUSED)
{
    static const char marks[] = "[]{}:,-#&*!|>'\"\n ~?";
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (int round = 0; round < 500; round++) {
        g_autofree char *text = g_strdup(SMALLEST);
        for (int i = 0; i < 2; i++)
            text[g_rand_int_range(chance, 0, sizeof SMALLEST - 1)] =
                marks[g_rand_int_range(chance, 0, sizeof marks - 1)];
        g_autoptr(GError) error = NULL;
        g_autoptr(Config) config = load(text, -1, CONFIG_FOR_NODE, &error);
        assert_true(config ? config->node.ae_title && !error : error->code == ERROR_CONFIG);
    }
}

static void ranges_hold_the_right_addresses(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *range, *endpoint;
        bool inside;
    } cases[] = {
        {"10.0.0.7", "10.0.0.7:1", true},
        {"10.0.0.7", "10.0.0.6:1", false},
        {"10.0.4.0/22", "10.0.7.255:1", true},
        {"10.0.4.0/22", "10.0.8.0:1", false},
        {"10.0.4.0/22", "[::ffff:10.0.5.1]:1", true},
        {"::ffff:10.0.0.0/120", "10.0.0.9:1", true},
        {"0.0.0.0/0", "192.0.2.1:1", true},
        {"0.0.0.0/0", "[::1]:1", false},
        {"fd00::/8", "[fdff::1]:1", true},
        {"fd00::/8", "[fc00::1]:1", false},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        AddressRange range;
        struct sockaddr_storage address;
        assert_true(address_parse_range(cases[i].range, &range, NULL));
        assert_true(address_parse_endpoint(cases[i].endpoint, &address, NULL));
        assert_int_equal(address_in_range(&address, &range), cases[i].inside);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_the_same_when_saved_on_windows),
        cmocka_unit_test(names_the_line_and_key_of_a_mistake),
        cmocka_unit_test(names_every_mistake_once),
        cmocka_unit_test(titles_stay_text),
        cmocka_unit_test(a_renewal_takes_the_routing_and_names_the_rest),
        cmocka_unit_test(analysis_alone_is_enough_for_a_run_but_not_for_a_node),
        cmocka_unit_test(flags_are_off_in_any_order_and_case_and_after_a_restart),
        cmocka_unit_test(random_damage_gives_a_config_or_a_message),
        cmocka_unit_test(ranges_hold_the_right_addresses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

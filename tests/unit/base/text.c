#include "orbitd/base/text.h"

#include <cmocka.h>

static void keeps_letters_and_disarms_the_rest(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"Schädel 頭部", "Schädel 頭部"},
        {"a\r\nb\x1b[2J", "a  b [2J"},
        {"C1 \xc2\x9b", "C1  "},
        {"Latin-1 \xe4", "Latin-1 \uFFFD"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *printable = text_printable(cases[i][0]);
        assert_string_equal(printable, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(keeps_letters_and_disarms_the_rest)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* The rows must agree with each other, and with what DICOM allows. */
#include "orbitd/catalog/catalog.h"

#include <cmocka.h>
#include <glib.h>

static void each_structure_has_a_volume_first_and_a_seg(void **state G_GNUC_UNUSED)
{
    EACH_ROW (structure, STRUCTURES) {
        const Measure *first = MEASURES;
        while (first->name != NULL && !catalog_is_of(first, structure))
            first++;
        assert_ptr_equal(first, catalog_measure(structure, "volume"));
        int objects = 0;
        EACH_ROW (object, OBJECTS)
            objects += object->form == FORM_SEG && g_str_equal(object->file, structure->object);
        assert_int_equal(objects, 1);
    }
}

static void each_measure_has_its_words(void **state G_GNUC_UNUSED)
{
    EACH_ROW (measure, MEASURES) {
        if (!catalog_structure(measure->structure)->paired)
            assert_true(measure->each.member != NULL && measure->each.column != NULL);
        else if (measure->method != BY_VOLUME)
            assert_true(measure->title != NULL && measure->code.value != NULL);
        assert_true((measure->difference.group == NULL) ==
                    (measure->difference.code.value == NULL));
        const Code *codes[] = {&measure->code, &measure->difference.code};
        for (size_t i = 0; i < G_N_ELEMENTS(codes); i++)
            assert_true(codes[i]->value == NULL ||
                        (strlen(codes[i]->value) <= 16 && strlen(codes[i]->meaning) <= 64));
    }
}

static void each_flag_has_a_phrase_and_names_a_measure_of_its_structure(void **state G_GNUC_UNUSED)
{
    EACH_ROW (flag, FLAGS) {
        const Structure *structure = catalog_structure(flag->structure);
        assert_true(flag->sought != NULL && strchr(flag->sought, ',') == NULL);
        assert_true(flag->measure == NULL || catalog_measure(structure, flag->measure) != NULL);
        assert_true(flag->from + flag->differs_by == 0 ||
                    (flag->measure != NULL && structure->paired));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_structure_has_a_volume_first_and_a_seg),
        cmocka_unit_test(each_measure_has_its_words),
        cmocka_unit_test(each_flag_has_a_phrase_and_names_a_measure_of_its_structure),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

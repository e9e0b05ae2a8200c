#include "series/values.h"

#include <cmocka.h>

enum {
    WIDTH = 5
};

static void check(Encoding encoding, double intercept, const uint16_t words[WIDTH],
                  const float expected[WIDTH])
{
    const Image image = {.layout = {1, WIDTH, 16, 1}, .encoding = encoding};
    const Frame frame = {.image = &image, .slope = 1, .intercept = intercept};
    float pixels[WIDTH];
    values_from_words(&frame, words, (Rows){0, image.layout.rows}, pixels);
    for (int i = 0; i < WIDTH; i++)
        if (isnan(expected[i]) ? !isnan(pixels[i]) : pixels[i] != expected[i])
            fail_msg("pixel %d is %g, not %g", i, pixels[i], expected[i]);
}

static void words_are_masked_and_sign_extended(void **state G_GNUC_UNUSED)
{
    const uint16_t words[] = {0x0001, 0x0FFF, 0xFFFF, 0x97FF, 0x0C18};
    check((Encoding){.bits_stored = 12, .is_signed = true}, 0, words,
          (float[]){1, -1, -1, 2047, -1000});
    check((Encoding){.bits_stored = 12}, -1, words, (float[]){0, 4094, 4094, 2046, 3095});
}

static void padding_is_found_before_the_rescale(void **state G_GNUC_UNUSED)
{
    check((Encoding){16, false, true, {60000, 63536}}, -1024,
          (uint16_t[]){63536, 1024, 60000, 59999, 0}, (float[]){NAN, 0, NAN, 58975, -1024});
    check((Encoding){12, true, true, {-32768, -32768}}, 0, (uint16_t[]){0x8000, 0, 0x8000, 1, 0},
          (float[]){NAN, 0, NAN, 1, 0});
}

static void gas_and_water_in_the_body_are_not_padding(void **state G_GNUC_UNUSED)
{
    check((Encoding){12, false, true, {0, 0}}, -1024, (uint16_t[]){0, 1024, 0, 1024, 0},
          (float[]){NAN, 0, -1024, 0, NAN});
    check((Encoding){16, true, true, {0, 0}}, 0, (uint16_t[]){0, 40, 0, 40, 0},
          (float[]){NAN, 40, 0, 40, NAN});
}

static void undeclared_padding_is_told_from_a_metal_streak(void **state G_GNUC_UNUSED)
{
    const uint16_t low = (uint16_t)-2000;
    check((Encoding){.bits_stored = 16, .is_signed = true}, -1024,
          (uint16_t[]){low, 1024, low, 1024, 0}, (float[]){NAN, 0, -3024, 0, -1024});
}

/* Wide enough for vectors, with a few pixels left over. */
static void every_word_is_scaled_as_in_double_precision(void **state G_GNUC_UNUSED)
{
    enum {
        COUNT = UINT16_MAX
    };
    static const double SCALES[][2] = {{1, -1024}, {1, 0.1}, {1, 16777217}, {0.3, -7}};
    const Image image = {.modality = MODALITY_MR,
                         .layout = {1, COUNT, 16, 1},
                         .encoding = {16, true, true, {-2000, -1990}}};
    g_autofree uint16_t *words = g_new(uint16_t, COUNT);
    g_autofree float *pixels = g_new(float, COUNT);
    for (int i = 0; i < COUNT; i++)
        words[i] = i;
    for (size_t s = 0; s < G_N_ELEMENTS(SCALES); s++) {
        const Frame frame = {.image = &image, .slope = SCALES[s][0], .intercept = SCALES[s][1]};
        values_from_words(&frame, words, (Rows){0, image.layout.rows}, pixels);
        for (int i = 0; i < COUNT; i++) {
            const int value = (int16_t)i;
            if (value >= -2000 && value <= -1990)
                assert_true(isnan(pixels[i]));
            else
                assert_true(pixels[i] == (float)(value * frame.slope + frame.intercept));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(words_are_masked_and_sign_extended),
        cmocka_unit_test(padding_is_found_before_the_rescale),
        cmocka_unit_test(gas_and_water_in_the_body_are_not_padding),
        cmocka_unit_test(undeclared_padding_is_told_from_a_metal_streak),
        cmocka_unit_test(every_word_is_scaled_as_in_double_precision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

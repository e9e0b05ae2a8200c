#include "series/stack.h"

#include <cmocka.h>

static const Image IMAGE = {.layout = {4, 4, 16, 1}};

static int make_frames(void **state)
{
    *state = g_ptr_array_new_with_free_func((GDestroyNotify)frame_free);
    return 0;
}

static int free_frames(void **state)
{
    g_ptr_array_unref(*state);
    return 0;
}

/* Slices 2 mm apart. `pass` is kept as the slope, which the choice does not look at. */
static void add(GPtrArray *frames, int pass, double from, int count, Trait trait, int value)
{
    for (int i = 0; i < count; i++) {
        Frame *frame = g_new(Frame, 1);
        *frame = (Frame){
            .image = &IMAGE,
            .position = {0, 0, from + 2 * i},
            .orientation = {1, 0, 0, 0, 1, 0},
            .pixel_spacing = {1, 1},
            .thickness = 2,
            .slope = pass,
            .reconstruction = g_strdup(""),
            .number = (int)frames->len + 1,
        };
        frame->traits[trait] = value;
        g_ptr_array_add(frames, frame);
    }
}

/* The frames are shuffled first. `choice` is NULL where the stack has no rival. */
static void assert_stack(GPtrArray *frames, int pass, guint count, const char *choice)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (guint i = frames->len; i > 1; i--)
        g_ptr_array_add(frames,
                        g_ptr_array_steal_index(frames, g_rand_int_range(random, 0, (int)i)));
    g_autofree char *named = NULL;
    g_autoptr(GPtrArray) stack = stack_choose(frames, &named, NULL);
    assert_int_equal(stack->len, count);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        assert_int_equal((int)frame->slope, pass);
        assert_true(i == 0 || frame->depth > ((Frame *)stack->pdata[i - 1])->depth);
    }
    for (guint i = 0; i < frames->len; i++) {
        const Frame *frame = frames->pdata[i];
        assert_true((frame->unusable == NULL) == g_ptr_array_find(stack, frame, NULL));
    }
    assert_string_equal(named ? named : "", choice ? choice : "");
}

static void the_first_of_equal_echoes_is_chosen(void **state)
{
    add(*state, 2, 0, 10, TRAIT_ECHO, 2);
    add(*state, 1, 0, 10, TRAIT_ECHO, 1);
    assert_stack(*state, 1, 10, "one of 2 stacks, echo 1, images 11 to 20");
}

static void an_original_comes_before_its_lossy_copy(void **state)
{
    GPtrArray *frames = *state;
    add(frames, 1, 0, 10, TRAIT_ECHO, 0);
    add(frames, 2, 0, 10, TRAIT_ECHO, 0);
    for (guint i = 0; i < frames->len; i++)
        g_set_str(&((Frame *)frames->pdata[i])->reconstruction, i < 10 ? "ORIGINAL" : "DERIVED");
    assert_stack(frames, 1, 10, "one of 2 stacks, images 1 to 10");
}

static void a_whole_pass_beats_one_with_a_hole(void **state)
{
    for (int i = 0; i < 20; i++)
        if (i != 4)
            add(*state, 1 + i / 10, i % 10 * 2, 1, TRAIT_ACQUISITION, i + 1);
    assert_stack(*state, 2, 10, "one of 2 stacks, acquisition 11 to 20, images 10 to 19");
}

static void a_repeat_of_part_of_the_scan_is_not_mixed_in(void **state)
{
    add(*state, 1, 0, 20, TRAIT_ACQUISITION, 1);
    add(*state, 2, 10.7, 5, TRAIT_ACQUISITION, 2);
    assert_stack(*state, 1, 20, "one of 2 stacks, acquisition 1, images 1 to 20");
}

static void rotations_that_meet_or_overlap_by_a_slice_are_one_stack(void **state)
{
    add(*state, 1, 0, 4, TRAIT_ACQUISITION, 1);
    add(*state, 1, 6, 4, TRAIT_ACQUISITION, 2);
    add(*state, 1, 11.5, 4, TRAIT_ACQUISITION, 3);
    add(*state, 1, 19.5, 4, TRAIT_ACQUISITION, 4);
    assert_stack(*state, 1, 15, NULL);
}

static void one_repeated_slice_does_not_split_the_stack(void **state)
{
    add(*state, 1, 0, 5, TRAIT_ACQUISITION, 1);
    add(*state, 2, 4, 1, TRAIT_ACQUISITION, 2);
    add(*state, 1, 10, 5, TRAIT_ACQUISITION, 3);
    assert_stack(*state, 1, 10, NULL);
}

static void interleaved_packages_are_one_stack(void **state)
{
    for (int i = 0; i < 12; i++)
        add(*state, 1, 2 * i, 1, TRAIT_ACQUISITION, 1 + i % 2);
    assert_stack(*state, 1, 12, NULL);
}

static void an_untagged_pass_is_not_patched_from_another(void **state)
{
    add(*state, 1, 0, 4, TRAIT_ACQUISITION, 0);
    add(*state, 1, 10, 5, TRAIT_ACQUISITION, 0);
    add(*state, 2, 0, 10, TRAIT_ACQUISITION, 0);
    assert_stack(*state, 1, 9, "one of 2 stacks, images 1 to 9");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, make_frames, free_frames)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_first_of_equal_echoes_is_chosen),
        TEST(an_original_comes_before_its_lossy_copy),
        TEST(a_whole_pass_beats_one_with_a_hole),
        TEST(a_repeat_of_part_of_the_scan_is_not_mixed_in),
        TEST(rotations_that_meet_or_overlap_by_a_slice_are_one_stack),
        TEST(one_repeated_slice_does_not_split_the_stack),
        TEST(interleaved_packages_are_one_stack),
        TEST(an_untagged_pass_is_not_patched_from_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

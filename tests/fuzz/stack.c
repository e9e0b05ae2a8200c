/* Frames in any places and with any traits give a stack in order, on one grid, or a message. */
#include "series/stack.h"
#include "input.h"
#include "series/gaps.h"

typedef struct __attribute__((packed)) {
    int16_t step;
    uint8_t grid, thickness, traits, number;
} Sketch;

static Frame frame_from(const Sketch *sketch, const Image *image, int index, double height)
{
    const double tilt = (sketch->grid & 15) * (sketch->grid & 16 ? 0.1 : 0.0002);
    return (Frame){
        .image = image,
        .index = index,
        .position = {0, sketch->grid & 32 ? 100 : 0, height},
        .orientation = {1, 0, 0, 0, cos(tilt), sin(tilt)},
        .pixel_spacing = {1, sketch->grid & 64 ? 2 : 1},
        .thickness = sketch->thickness / 8.0,
        .traits = {sketch->traits & 1, sketch->traits & 2, sketch->traits & 4, sketch->traits >> 4},
        .reconstruction = sketch->traits & 8 ? "bone" : "soft",
        .number = sketch->number,
    };
}

static void check(const GPtrArray *stack)
{
    const Frame *first = stack->pdata[0];
    g_autofree SlicePlace *places = g_new(SlicePlace, stack->len);
    for (guint i = 0; i < stack->len; i++) {
        const Frame *frame = stack->pdata[i];
        places[i] = (SlicePlace){frame->depth, frame->thickness, frame->number, false};
        g_assert(frame->unusable == NULL && frame->pixel_spacing[1] == first->pixel_spacing[1]);
        g_assert(i == 0 || places[i].depth > places[i - 1].depth);
    }
    gaps_mark(places, (int)stack->len);
    g_assert(!places[0].gap_before);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const Sketch *sketches = (const Sketch *)data;
    const int count = (int)(size / sizeof *sketches);
    if (count == 0)
        return -1;
    const Image image = {.path = "absent", .layout = {1, 1, 16, count}};
    g_autofree Frame *frames = g_new(Frame, count);
    g_autoptr(GPtrArray) usable = g_ptr_array_new();
    double height = 0;
    for (int i = 0; i < count; i++) {
        height += sketches[i].step / 64.0;
        frames[i] = frame_from(&sketches[i], &image, i, height);
        g_ptr_array_add(usable, &frames[i]);
    }
    g_autofree char *choice = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) stack = stack_choose(usable, &choice, &error);
    g_assert((stack == NULL) == (error != NULL));
    if (stack != NULL)
        check(stack);
    return 0;
}

/* Slices of one thickness form a block, whose base is the finest step that it keeps up. A longer
 * step is a gap unless there is evidence that the scanner meant it. Step i leads to slice i. */
#include "gaps.h"

#include <glib.h>
#include <math.h>
#include <stdlib.h>

#define ROUNDING_MM 0.105 /* between two steps, when positions are rounded to 0.1 mm */
#define LONG_STEP 1.5     /* halfway between a step and a step over one missing slice */
#define SLACK 1.25
#define MIN_STRETCH 3 /* equal steps that make a new spacing */

typedef struct {
    SlicePlace *slices;
    int count;
    double base;
} Block;

typedef struct {
    int first, last;
} Stretch;

static double step_to(const Block *block, int i)
{
    return block->slices[i].depth - block->slices[i - 1].depth;
}

static int numbers_to(const Block *block, int i)
{
    return abs(block->slices[i].number - block->slices[i - 1].number);
}

static bool about_equal(double a, double b)
{
    return fabs(a - b) <= ROUNDING_MM + 0.03 * fmax(a, b);
}

/* The steps in a row that are equal to step i, itself included. */
static Stretch stretch_at(const Block *block, int i)
{
    int first = i;
    int last = i;
    while (first > 1 && about_equal(step_to(block, first - 1), step_to(block, i)))
        first--;
    while (last + 1 < block->count && about_equal(step_to(block, last + 1), step_to(block, i)))
        last++;
    return (Stretch){first, last};
}

static bool is_kept_up(const Block *block, int i)
{
    return i + 1 < block->count && about_equal(step_to(block, i), step_to(block, i + 1));
}

/* A lone short step is a seam between two sweeps, and sets no base unless nothing else does. */
static double base_step(const Block *block)
{
    double kept_up = INFINITY;
    double shortest = INFINITY;
    for (int i = 1; i < block->count; i++) {
        shortest = fmin(shortest, step_to(block, i));
        if (is_kept_up(block, i))
            kept_up = fmin(kept_up, (step_to(block, i) + step_to(block, i + 1)) / 2);
    }
    if (block->count == 1)
        return block->slices[0].thickness;
    return isfinite(kept_up) ? kept_up : shortest;
}

static bool is_covered(const Block *block, int i)
{
    return step_to(block, i) <= block->slices[i].thickness + ROUNDING_MM;
}

/* Whether whole slices of a finer spacing in this block would fill step i. */
static bool is_multiple(const Block *block, int i)
{
    for (int other = 1; other < block->count; other++) {
        const double times = round(step_to(block, i) / step_to(block, other));
        if (times >= 2 && is_kept_up(block, other) &&
            fabs(step_to(block, i) / times - step_to(block, other)) <= ROUNDING_MM)
            return true;
    }
    return false;
}

/* Whether one finer step comes before the stretch and resumes after it. */
static bool interrupts(const Block *block, Stretch stretch)
{
    if (stretch.first == 1 || stretch.last + 1 == block->count)
        return false;
    const double before = step_to(block, stretch.first - 1);
    return before < step_to(block, stretch.first) &&
           about_equal(before, step_to(block, stretch.last + 1));
}

static bool starts_new_spacing(const Block *block, int i)
{
    if (i < 1 || i >= block->count)
        return false;
    const Stretch stretch = stretch_at(block, i);
    if (stretch.last - stretch.first + 1 < MIN_STRETCH)
        return false;
    return !is_multiple(block, i) ||
           (!interrupts(block, stretch) && (is_covered(block, i) || numbers_to(block, i) == 1));
}

/* The step from one spacing to a coarser one may be anything up to the coarser. */
static bool leads_into(const Block *block, int i, int neighbour)
{
    return starts_new_spacing(block, neighbour) &&
           step_to(block, i) <= step_to(block, neighbour) + ROUNDING_MM;
}

/* Consecutive numbers prove little, since an export may have numbered what was left. */
static bool is_meant(const Block *block, int i)
{
    return starts_new_spacing(block, i) || leads_into(block, i, i - 1) ||
           leads_into(block, i, i + 1) ||
           (is_covered(block, i) && numbers_to(block, i) == 1 && !is_multiple(block, i));
}

static bool has_step(const Block *block, double step)
{
    for (int i = 1; i < block->count; i++)
        if (about_equal(step_to(block, i), step))
            return true;
    return false;
}

/* Needs no base, so it also works where most slices are missing: the numbers that were skipped are
 * just those of the slices that would fill the uncovered space. If no two such slices are left side
 * by side, the series was thinned or averaged as a whole, and is only a coarser one. */
static bool skips_numbers(const Block *block, int i)
{
    const double thickness = block->slices[i].thickness;
    const int numbers = numbers_to(block, i);
    if (numbers < 2 || step_to(block, i) <= LONG_STEP * thickness + ROUNDING_MM)
        return false;
    const double each = step_to(block, i) / numbers;
    return each >= thickness / SLACK - ROUNDING_MM && each <= thickness * SLACK &&
           has_step(block, each);
}

static void mark_block(const Block *block)
{
    for (int i = 1; i < block->count; i++) {
        const bool is_long = step_to(block, i) > LONG_STEP * block->base + ROUNDING_MM / 2;
        block->slices[i].gap_before = skips_numbers(block, i) || (is_long && !is_meant(block, i));
    }
}

static Block block_from(SlicePlace *slices, int available)
{
    Block block = {.slices = slices, .count = 1};
    while (block.count < available &&
           about_equal(slices[block.count].thickness, slices[0].thickness))
        block.count++;
    block.base = base_step(&block);
    return block;
}

/* Between blocks, a missing thin slice can leave a step no longer than the thick slices have. */
static bool is_gap_between(const Block *lower, const Block *upper)
{
    const SlicePlace *below = &lower->slices[lower->count - 1];
    const SlicePlace *above = &upper->slices[0];
    const double step = above->depth - below->depth;
    const int skipped = abs(above->number - below->number) - 1;
    const bool uncovered = step > (below->thickness + above->thickness) / 2 + ROUNDING_MM;
    return step > SLACK * fmax(lower->base, upper->base) + ROUNDING_MM ||
           (uncovered && skipped > 0 && skipped * fmin(lower->base, upper->base) < step);
}

void gaps_mark(SlicePlace *slices, int count)
{
    Block previous = {0};
    for (int first = 0; first < count;) {
        const Block block = block_from(slices + first, count - first);
        mark_block(&block);
        slices[first].gap_before = first > 0 && is_gap_between(&previous, &block);
        previous = block;
        first += block.count;
    }
}

/* Frames with equal traits form a run. Runs that follow on from each other in space are one sweep,
 * however often a trait changes on the way; runs over the same region are different sweeps. */
#include "sweeps.h"

#include "values.h"

#include <stdlib.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static Frame *frame_at(const GPtrArray *frames, guint i)
{
    return g_ptr_array_index(frames, i);
}

static GPtrArray *new_array_of_arrays(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

static int by_depth(const void *first, const void *second)
{
    return COMPARE(((const Frame *)first)->depth, ((const Frame *)second)->depth);
}

/* Such as the lossy copy that an archive files beside the original. */
static bool is_derived(const Frame *frame)
{
    return g_str_has_prefix(frame->reconstruction, "DERIVED");
}

static int by_traits(const Frame *a, const Frame *b)
{
    for (Trait trait = 0; trait < TRAIT_COUNT; trait++)
        if (a->traits[trait] != b->traits[trait])
            return COMPARE(a->traits[trait], b->traits[trait]);
    if (is_derived(a) != is_derived(b))
        return is_derived(a) ? 1 : -1;
    const int order = strcmp(a->reconstruction, b->reconstruction);
    return order != 0 ? order : COMPARE(a->repeat, b->repeat);
}

static int by_traits_then_depth(const void *first, const void *second)
{
    const int order = by_traits(first, second);
    return order != 0 ? order : by_depth(first, second);
}

static int by_acquisition(const void *first, const void *second)
{
    const Frame *a = *(Frame *const *)first;
    const Frame *b = *(Frame *const *)second;
    if (a->time != b->time)
        return COMPARE(a->time, b->time);
    return a->number != b->number ? COMPARE(a->number, b->number) : COMPARE(a->index, b->index);
}

static int by_value(const void *first, const void *second)
{
    return COMPARE(*(const double *)first, *(const double *)second);
}

/* A second pass at other positions shows as steps much shorter than the usual one. */
static bool is_evenly_spread(GPtrArray *frames)
{
    g_ptr_array_sort_values(frames, by_depth);
    const guint count = frames->len - 1;
    g_autofree double *steps = g_new0(double, frames->len);
    for (guint i = 0; i < count; i++)
        steps[i] = frame_at(frames, i + 1)->depth - frame_at(frames, i)->depth;
    qsort(steps, count, sizeof *steps, by_value);
    return steps[0] > fmax(SAME_DEPTH_MM, 0.7 * steps[count * 3 / 4] - 0.1);
}

/* Sorts the frames and cuts them wherever a trait changes. */
static GPtrArray *split_into_runs(GPtrArray *frames)
{
    g_ptr_array_sort_values(frames, by_traits_then_depth);
    GPtrArray *runs = new_array_of_arrays();
    for (guint i = 0; i < frames->len; i++) {
        if (i == 0 || by_traits(frame_at(frames, i - 1), frame_at(frames, i)) != 0)
            g_ptr_array_add(runs, g_ptr_array_new());
        g_ptr_array_add(g_ptr_array_index(runs, runs->len - 1), frame_at(frames, i));
    }
    return runs;
}

static guint count_at_position(const GPtrArray *run, guint first)
{
    guint end = first + 1;
    while (end < run->len &&
           frame_at(run, end)->depth - frame_at(run, first)->depth <= SAME_DEPTH_MM)
        end++;
    return end - first;
}

/* Frames in no known order may be dealt out to sweeps only if it makes no difference. */
static bool check_interchangeable(const Frame *a, const Frame *b, GError **error)
{
    g_autoptr(GBytes) first = frame_read_words(a, error);
    g_autoptr(GBytes) second = first != NULL ? frame_read_words(b, error) : NULL;
    if (second == NULL)
        return false;
    const size_t count = (size_t)a->image->layout.rows * a->image->layout.columns;
    g_autofree float *pixels = g_new(float, 2 * count);
    const Rows all = {0, a->image->layout.rows};
    values_from_words(a, g_bytes_get_data(first, NULL), all, pixels);
    values_from_words(b, g_bytes_get_data(second, NULL), all, pixels + count);
    return memcmp(pixels, pixels + count, count * sizeof *pixels) == 0 ||
           error_set(error, ERROR_UNSUITABLE,
                     "The series has different images at the same position, and nothing says "
                     "which belong together. Send each acquisition as a series of its own.");
}

static bool number_position(Frame **frames, guint count, GError **error)
{
    qsort((void *)frames, count, sizeof *frames, by_acquisition);
    for (guint i = 1; i < count; i++) {
        frames[i]->repeat = (int)i;
        if (by_acquisition((void *)&frames[i - 1], (void *)&frames[i]) == 0 &&
            !check_interchangeable(frames[i - 1], frames[i], error))
            return false;
    }
    return true;
}

/* Numbers the frames that share a position, and adds to `certain` those whose pass is known.
 * Where most positions are repeated, a lone frame could be from any pass. */
static bool number_repeats(GPtrArray *run, GPtrArray *certain, GError **error)
{
    guint positions = 0;
    for (guint i = 0; i < run->len; i += count_at_position(run, i))
        positions++;
    const long passes = lround((double)run->len / MAX(positions, 1) - 0.01);
    for (guint i = 0, count = 0; i < run->len; i += count) {
        count = count_at_position(run, i);
        if (!number_position((Frame **)&run->pdata[i], count, error))
            return false;
        for (guint k = 0; count >= passes && k < count; k++)
            g_ptr_array_add(certain, frame_at(run, i + k));
    }
    return true;
}

/* Two runs that follow on from each other may share up to a slice's thickness at the seam. */
static bool runs_clash(const GPtrArray *a, const GPtrArray *b)
{
    const double low[] = {frame_at(a, 0)->depth, frame_at(b, 0)->depth};
    const double high[] = {frame_at(a, a->len - 1)->depth, frame_at(b, b->len - 1)->depth};
    const double shared = fmin(high[0], high[1]) - fmax(low[0], low[1]);
    const double shorter = fmin(high[0] - low[0], high[1] - low[1]);
    const double seam = fmax(frame_at(a, 0)->thickness, frame_at(b, 0)->thickness);
    return shared > seam + SAME_DEPTH_MM || shared >= shorter - SAME_DEPTH_MM;
}

static bool can_join(const GPtrArray *chain, const GPtrArray *run)
{
    for (guint i = 0; i < chain->len; i++)
        if (runs_clash(g_ptr_array_index(chain, i), run))
            return false;
    return true;
}

static bool is_lone_frame(const GPtrArray *chain)
{
    return chain->len == 1 && ((GPtrArray *)g_ptr_array_index(chain, 0))->len == 1;
}

/* A run continues the latest pass that has room for it, so a second pass never fills the holes of
 * the first. One repeated slice is no new pass. */
static GPtrArray *chain_for(GPtrArray *chains, const GPtrArray *run)
{
    GPtrArray *found = NULL;
    for (guint i = chains->len; i-- > 0 && (found == NULL || is_lone_frame(found));)
        if (can_join(g_ptr_array_index(chains, i), run))
            found = g_ptr_array_index(chains, i);
    if (found == NULL) {
        found = g_ptr_array_new();
        g_ptr_array_add(chains, found);
    }
    return found;
}

static GPtrArray *sweep_from(const GPtrArray *chain)
{
    GPtrArray *sweep = g_ptr_array_new();
    for (guint i = 0; i < chain->len; i++)
        g_ptr_array_extend(sweep, g_ptr_array_index(chain, i), NULL, NULL);
    g_ptr_array_sort_values(sweep, by_depth);
    for (guint i = sweep->len; i-- > 1;)
        if (frame_at(sweep, i)->depth - frame_at(sweep, i - 1)->depth <= SAME_DEPTH_MM)
            g_ptr_array_remove_index(sweep, i);
    return sweep;
}

static GPtrArray *join_runs(const GPtrArray *runs)
{
    g_autoptr(GPtrArray) chains = new_array_of_arrays();
    for (guint i = 0; i < runs->len; i++)
        g_ptr_array_add(chain_for(chains, runs->pdata[i]), runs->pdata[i]);
    GPtrArray *sweeps = new_array_of_arrays();
    for (guint i = 0; i < chains->len; i++)
        g_ptr_array_add(sweeps, sweep_from(chains->pdata[i]));
    return sweeps;
}

GPtrArray *sweeps_find(GPtrArray *frames, GError **error)
{
    if (is_evenly_spread(frames)) {
        GPtrArray *sweeps = new_array_of_arrays();
        g_ptr_array_add(sweeps, g_ptr_array_ref(frames));
        return sweeps;
    }
    g_autoptr(GPtrArray) certain = g_ptr_array_new();
    g_autoptr(GPtrArray) mixed_runs = split_into_runs(frames);
    for (guint i = 0; i < mixed_runs->len; i++)
        if (!number_repeats(mixed_runs->pdata[i], certain, error))
            return NULL;
    g_autoptr(GPtrArray) runs = split_into_runs(certain);
    return join_runs(runs);
}

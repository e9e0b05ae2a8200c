#include "polarity.h"

#include "orbitd/base/parallel.h"

typedef struct {
    double low, high, sum, count;
} Spread;

typedef struct {
    const Scan *scan;
    GArray *slices; /* of int: those that say MONOCHROME1 */
    GMutex lock;
    Spread spread;
} Survey;

static Spread joined(Spread a, Spread b)
{
    return (Spread){MIN(a.low, b.low), MAX(a.high, b.high), a.sum + b.sum, a.count + b.count};
}

static const Spread EMPTY = {INFINITY, -INFINITY, 0, 0};

static bool survey_slice(void *context, int index, GError **error)
{
    Survey *survey = context;
    const Scan *scan = survey->scan;
    const size_t count = (size_t)scan->rows * scan->columns;
    g_autofree float *pixels = g_new(float, count);
    if (!scan_read(scan, g_array_index(survey->slices, int, index), pixels, error))
        return false;
    Spread spread = EMPTY;
    for (size_t i = 0; i < count; i++)
        if (!isnan(pixels[i]))
            spread = joined(spread, (Spread){pixels[i], pixels[i], pixels[i], 1});
    G_MUTEX_AUTO_LOCK(&survey->lock, locker);
    survey->spread = joined(survey->spread, spread);
    return true;
}

/* Most of an MR image is weak in signal. Where most values are low, only the display was turned
 * into a negative. */
static bool is_negative(Spread spread)
{
    return spread.sum / spread.count > spread.low + (spread.high - spread.low) / 3;
}

bool polarity_mend(const GPtrArray *stack, const Scan *scan, GError **error)
{
    g_autoptr(GArray) slices = g_array_new(FALSE, FALSE, sizeof(int));
    for (int i = 0; i < scan->count; i++)
        if (((Frame *)stack->pdata[i])->image->low_is_white)
            g_array_append_val(slices, i);
    /* CT is in Hounsfield units once rescaled, however it is shown. */
    if (slices->len == 0 || scan->modality == MODALITY_CT)
        return true;
    Survey survey = {.scan = scan, .slices = slices, .spread = EMPTY};
    g_mutex_init(&survey.lock);
    const bool read = parallel_for((int)slices->len, survey_slice, &survey, error);
    g_mutex_clear(&survey.lock);
    for (guint i = 0; read && is_negative(survey.spread) && i < slices->len; i++) {
        Frame *frame = stack->pdata[g_array_index(slices, int, i)];
        frame->slope = -frame->slope;
        frame->intercept = survey.spread.high - frame->intercept;
    }
    return read;
}

#include "orbitd/volume/statistics.h"

#include <glib.h>
#include <math.h>

/* Hoare's selection: only the side that holds the wanted rank is partitioned further. */
static float select_rank(float *values, ptrdiff_t count, ptrdiff_t rank)
{
    for (ptrdiff_t low = 0, high = count - 1; low < high;) {
        float pivot = values[rank];
        ptrdiff_t up = low, down = high;
        while (up <= down) {
            while (up < high && values[up] < pivot)
                up++;
            while (down > low && values[down] > pivot)
                down--;
            if (up <= down) {
                float swapped = values[up];
                values[up++] = values[down];
                values[down--] = swapped;
            }
        }
        if (down < rank)
            low = up;
        if (up > rank)
            high = down;
    }
    return values[rank];
}

double statistics_quantile(const float *values, size_t count, double share)
{
    g_autofree float *numbers = g_new0(float, count + 1);
    ptrdiff_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            numbers[kept++] = values[i];
    return kept == 0 ? NAN : select_rank(numbers, kept, lround(share * (double)(kept - 1)));
}

double statistics_bright(const float *values, size_t count)
{
    return statistics_quantile(values, count, 0.98);
}

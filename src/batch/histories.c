#include "histories.h"

#include "orbitd/proc/message.h"
#include "orbitd/series/visit.h"

enum {
    MOST_SERIES = 500 /* that are offered; an anonymiser may have given everyone one identity */
};

static int by_time(const void *first, const void *second)
{
    return strcmp(((const FoundSeries *)first)->taken, ((const FoundSeries *)second)->taken);
}

/* Oldest first, or NULL. */
static GPtrArray *history_of(Histories *histories, const FoundSeries *series)
{
    return series->patient != NULL ? g_hash_table_lookup(histories, series->patient) : NULL;
}

static const char *time_if_later(Histories *histories, const FoundSeries *series)
{
    const GPtrArray *history = history_of(histories, series);
    return history != NULL && by_time(history->pdata[0], series) < 0 ? series->taken : "";
}

static int by_turn(const void *first, const void *second, void *histories)
{
    return strcmp(time_if_later(histories, first), time_if_later(histories, second));
}

static void sort_history(void *patient G_GNUC_UNUSED, void *history, void *user G_GNUC_UNUSED)
{
    g_ptr_array_sort_values(history, by_time);
}

Histories *histories_arrange(GPtrArray *queue)
{
    Histories *histories =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    EACH (FoundSeries, series, queue) {
        if (series->patient == NULL)
            continue;
        if (history_of(histories, series) == NULL)
            g_hash_table_insert(histories, series->patient, g_ptr_array_new());
        g_ptr_array_add(history_of(histories, series), series);
    }
    g_hash_table_foreach(histories, sort_history, NULL);
    g_ptr_array_sort_values_with_data(queue, by_turn, histories);
    return histories;
}

json_t *histories_offer(Histories *histories, const FoundSeries *series, bool dated)
{
    const GPtrArray *history = history_of(histories, series);
    g_autoptr(json_t) baselines = json_array();
    for (guint i = history != NULL ? history->len : 0, seen = 0; i-- > 0 && seen < MOST_SERIES;) {
        const FoundSeries *other = history->pdata[i];
        if (!visit_precedes(other->taken, series->taken))
            continue;
        if (other->result == NULL)
            return NULL;
        json_array_append(baselines, other->baseline);
        seen++;
    }
    return MESSAGE(priors, .holder = "run", .key = "", .baselines = baselines, .dated = dated);
}

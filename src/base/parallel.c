#include "orbitd/base/parallel.h"

#include <stdatomic.h>

/* Beyond this, starting threads costs more than a series' worth of slices gains. */
enum {
    MOST_THREADS = 8
};

typedef struct {
    int count;
    ParallelTurn turn;
    void *context;
    atomic_int next;
    GError **errors;
} Loop;

static void *take_turns(void *data)
{
    Loop *loop = data;
    for (int index = loop->next++; index < loop->count; index = loop->next++)
        if (!loop->turn(loop->context, index, &loop->errors[index]))
            loop->next = loop->count;
    return NULL;
}

bool parallel_for(int count, ParallelTurn turn, void *context, GError **error)
{
    g_autofree GError **errors = g_new0(GError *, count);
    Loop loop = {.count = count, .turn = turn, .context = context, .errors = errors};
    GThread *threads[MOST_THREADS];
    int others = MIN(MIN((int)g_get_num_processors(), MOST_THREADS), count) - 1;
    for (int i = 0; i < others; i++)
        threads[i] = g_thread_new("parallel", take_turns, &loop);
    take_turns(&loop);
    for (int i = 0; i < others; i++)
        g_thread_join(threads[i]);

    bool ok = true;
    for (int index = 0; index < count; index++) {
        if (errors[index] != NULL)
            g_propagate_error(ok ? error : NULL, errors[index]);
        ok = ok && errors[index] == NULL;
    }
    return ok;
}

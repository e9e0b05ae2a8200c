#include "orbitd/base/parallel.h"

#include <stdatomic.h>

/* Beyond this, a series has too few turns of any length to share out. */
enum {
    MOST_THREADS = 8
};

typedef struct {
    int count;
    ParallelTurn turn;
    void *context;
    GError **errors;
    atomic_int next;
    guint64 serial;
    int helpers; /* the other threads that are in it */
} Loop;

static struct {
    GMutex lock;
    GCond changed;
    GQueue loops; /* the newest first */
    guint64 serial;
    int threads, started;
} pool;

static void take_turns(Loop *loop)
{
    for (int index = loop->next++; index < loop->count; index = loop->next++)
        if (!loop->turn(loop->context, index, &loop->errors[index]))
            loop->next = loop->count;
}

/* With the lock held. A thread that waits for its own loop joins only newer ones, so that it is
 * not kept from returning by a long turn of an outer loop. */
static void help_or_wait(guint64 newer_than)
{
    for (const GList *link = pool.loops.head; link != NULL; link = link->next) {
        Loop *loop = link->data;
        if (loop->serial <= newer_than || loop->next >= loop->count)
            continue;
        loop->helpers++;
        g_mutex_unlock(&pool.lock);
        take_turns(loop);
        g_mutex_lock(&pool.lock);
        if (--loop->helpers == 0)
            g_cond_broadcast(&pool.changed);
        return;
    }
    g_cond_wait(&pool.changed, &pool.lock);
}

static void *serve(G_GNUC_UNUSED void *data)
{
    g_mutex_lock(&pool.lock);
    for (;;)
        help_or_wait(0);
    return NULL;
}

void parallel_configure(int threads)
{
    pool.threads = threads;
}

static void open_loop(Loop *loop)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&pool.lock);
    if (pool.threads <= 0)
        pool.threads = (int)g_get_num_processors();
    for (; pool.started + 1 < MIN(pool.threads, MOST_THREADS); pool.started++)
        g_thread_unref(g_thread_new("parallel", serve, NULL));
    loop->serial = ++pool.serial;
    g_queue_push_head(&pool.loops, loop);
    if (loop->count > 1)
        g_cond_broadcast(&pool.changed);
}

static void close_loop(Loop *loop)
{
    g_autoptr(GMutexLocker) held = g_mutex_locker_new(&pool.lock);
    g_queue_remove(&pool.loops, loop);
    while (loop->helpers > 0)
        help_or_wait(loop->serial);
}

bool parallel_for(int count, ParallelTurn turn, void *context, GError **error)
{
    g_autofree GError **errors = g_new0(GError *, count);
    Loop loop = {.count = count, .turn = turn, .context = context, .errors = errors};
    open_loop(&loop);
    take_turns(&loop);
    close_loop(&loop);

    bool ok = true;
    for (int index = 0; index < count; index++) {
        if (errors[index] != NULL)
            g_propagate_error(ok ? error : NULL, errors[index]);
        ok = ok && errors[index] == NULL;
    }
    return ok;
}

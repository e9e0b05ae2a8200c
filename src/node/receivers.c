#include "receivers.h"

#include "association.h"
#include "orbitd/base/log.h"
#include "orbitd/base/paths.h"

enum {
    SPARE_RECEIVERS = 2, /* kept free, so that a caller does not wait for one to start */
    WAITING_LIMIT = 256,
    START_SECONDS = 60,
    LINGER_SECONDS = 60,    /* before the receivers that a burst called for are let go */
    TRANSFER_SECONDS = 600, /* for one object, beyond the silence that a peer is allowed */
};

typedef struct {
    uv_tcp_t *socket;
    struct sockaddr_storage peer;
} Caller;

struct Receivers {
    Daemon *daemon;
    GPtrArray *all; /* of Receiver */
    GQueue free;    /* of Receiver, the most recently used first */
    GQueue waiting; /* of Caller */
    guint starting;
    int failed_starts; /* in a row; none is started until the timer ends */
    uv_timer_t timer;
    unsigned associations;
};

typedef struct {
    Receivers *pool;
    Child *child;
    bool started;
    Association *association;
} Receiver;

static void balance(Receivers *pool);

static void renew_deadline(Receiver *receiver)
{
    double idle_seconds = receiver->pool->daemon->config->node.idle_seconds;
    child_set_deadline(receiver->child, idle_seconds + TRANSFER_SECONDS);
}

static void become_free(Receiver *receiver, const char *problem)
{
    Receivers *pool = receiver->pool;
    if (receiver->association) {
        association_end(g_steal_pointer(&receiver->association), problem);
    } else {
        receiver->started = true;
        pool->starting--;
        pool->failed_starts = 0;
        pool->daemon->vitals.receivers_failing = false;
    }
    child_set_deadline(receiver->child, 0);
    g_queue_push_head(&pool->free, receiver);
    balance(pool);
}

static void on_message(void *user, const json_t *message)
{
    Receiver *receiver = user;
    if (json_member_is(message, "type", "free") && (receiver->association || !receiver->started))
        become_free(receiver, json_member_text(message, "problem"));
    else if (receiver->association && association_handle(receiver->association, message))
        renew_deadline(receiver);
    else
        child_kill(receiver->child, "broke the protocol: an unexpected message");
}

static void on_pause_ended(uv_timer_t *timer);

static void note_failed_start(Receivers *pool, const char *cause)
{
    log_error("a receiver did not start: %s", cause);
    pool->daemon->vitals.receivers_failing = true;
    uv_timer_start(&pool->timer, on_pause_ended, daemon_back_off(0.1, ++pool->failed_starts), 0);
}

static void on_ended(void *user, const GError *cause)
{
    Receiver *receiver = user;
    Receivers *pool = receiver->pool;
    g_autofree char *problem = g_strconcat("the receiver ", cause->message, NULL);
    if (receiver->association) {
        association_end(receiver->association, problem);
    } else if (receiver->started) {
        log_warning("%s", problem);
        g_queue_remove(&pool->free, receiver);
    } else {
        pool->starting--;
        note_failed_start(pool, problem);
    }
    g_ptr_array_remove_fast(pool->all, receiver);
    balance(pool);
}

static void start_receiver(Receivers *pool)
{
    static const ChildEvents events = {on_message, on_ended};
    g_autofree char *program = paths_program("orbitd-receiver");
    g_autoptr(GError) error = NULL;
    Receiver *receiver = g_new0(Receiver, 1);
    receiver->pool = pool;
    receiver->child =
        child_spawn(pool->daemon->loop, (const char *[]){program, NULL}, &events, receiver, &error);
    if (!receiver->child) {
        g_free(receiver);
        note_failed_start(pool, error->message);
        return;
    }
    child_set_deadline(receiver->child, START_SECONDS);
    g_ptr_array_add(pool->all, receiver);
    pool->starting++;
}

static bool wants_another(const Receivers *pool)
{
    return !pool->daemon->vitals.stopping &&
           pool->all->len < (guint)pool->daemon->config->node.max_associations &&
           pool->free.length + pool->starting < pool->waiting.length + SPARE_RECEIVERS;
}

static void on_pause_ended(uv_timer_t *timer)
{
    Receivers *pool = timer->data;
    while (pool->free.length > SPARE_RECEIVERS) {
        Receiver *receiver = g_queue_pop_tail(&pool->free);
        child_close(receiver->child);
        g_ptr_array_remove_fast(pool->all, receiver);
    }
    if (wants_another(pool))
        start_receiver(pool);
}

static void balance(Receivers *pool)
{
    while (pool->free.length > 0 && pool->waiting.length > 0) {
        Receiver *receiver = g_queue_pop_head(&pool->free);
        g_autofree Caller *caller = g_queue_pop_head(&pool->waiting);
        receiver->association = association_begin(pool->daemon, receiver->child, caller->socket,
                                                  &caller->peer, ++pool->associations);
        renew_deadline(receiver);
    }
    while (pool->failed_starts == 0 && wants_another(pool))
        start_receiver(pool);
    if (pool->failed_starts == 0)
        uv_timer_start(&pool->timer, on_pause_ended, (uint64_t)LINGER_SECONDS * 1000, 0);
}

Receivers *receivers_start(Daemon *daemon)
{
    Receivers *pool = g_new(Receivers, 1);
    *pool = (Receivers){.daemon = daemon, .all = g_ptr_array_new_with_free_func(g_free)};
    uv_timer_init(daemon->loop, &pool->timer);
    pool->timer.data = pool;
    balance(pool);
    return pool;
}

bool receivers_take(Receivers *pool, uv_tcp_t *socket, const struct sockaddr_storage *peer)
{
    if (pool->waiting.length >= WAITING_LIMIT)
        return false;
    g_queue_push_tail(&pool->waiting, g_memdup2(&(Caller){socket, *peer}, sizeof(Caller)));
    balance(pool);
    return true;
}

bool receivers_are_idle(const Receivers *pool)
{
    return pool->daemon->vitals.associations_open == 0 && pool->waiting.length == 0;
}

static void hang_up(void *pointer)
{
    g_autofree Caller *caller = pointer;
    caller->socket->data = caller->socket;
    uv_close((uv_handle_t *)caller->socket, daemon_free_data);
}

void receivers_close(Receivers *pool)
{
    for (guint i = 0; i < pool->all->len; i++) {
        Receiver *receiver = pool->all->pdata[i];
        if (receiver->association)
            association_end(receiver->association, "the node is stopping");
        child_close(receiver->child);
    }
    g_ptr_array_unref(pool->all);
    g_queue_clear(&pool->free);
    g_queue_clear_full(&pool->waiting, hang_up);
    uv_close((uv_handle_t *)&pool->timer, daemon_free_data);
}

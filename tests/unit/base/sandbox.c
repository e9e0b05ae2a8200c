#include "orbitd/base/sandbox.h"

#include <cmocka.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Neither limit can be lifted, so each is tried in a process of its own. */
static int exit_status_of(int (*body)(void))
{
    const pid_t child = fork();
    if (child == 0)
        _exit(body());
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFEXITED(status));
    return WEXITSTATUS(status);
}

static bool is_refused(long outcome)
{
    return outcome < 0 && errno == EPERM;
}

static bool has_no_network(void)
{
    return is_refused(socket(AF_INET, SOCK_STREAM, 0)) &&
           is_refused(socket(AF_INET6, SOCK_DGRAM, 0)) &&
           is_refused(socket(AF_NETLINK, SOCK_RAW, 0)) &&
           is_refused(socketpair(AF_INET, SOCK_STREAM, 0, (int[2]){0})) &&
           is_refused(syscall(SYS_io_uring_setup, 0, NULL)) &&
           is_refused(syscall(SYS_pidfd_getfd, -1, 0, 0));
}

static void *try_when_told(void *queue)
{
    g_async_queue_pop(queue);
    return GINT_TO_POINTER(has_no_network());
}

/* Returns the number of the first step that goes wrong. */
static int ban_with_a_thread_running(void)
{
    GAsyncQueue *queue = g_async_queue_new();
    GThread *earlier = g_thread_new(NULL, try_when_told, queue);
    if (socket(AF_INET, SOCK_STREAM, 0) < 0)
        return 1;
    if (!sandbox_ban_network(NULL) || !has_no_network())
        return 2;
    g_async_queue_push(queue, queue);
    if (!g_thread_join(earlier))
        return 3;
    const bool local = socket(AF_UNIX, SOCK_SEQPACKET, 0) >= 0 &&
                       socketpair(AF_UNIX, SOCK_STREAM, 0, (int[2]){0}) == 0;
    return local ? 0 : 4;
}

static void no_thread_can_open_any_but_a_local_socket(void **state G_GNUC_UNUSED)
{
    assert_int_equal(exit_status_of(ban_with_a_thread_running), 0);
}

static int take_64_megabytes(int flags, gulong then_wait)
{
    if (!sandbox_cap_memory(32, NULL) ||
        mmap(NULL, 64 << 20, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1, 0) ==
            MAP_FAILED)
        return 1;
    g_usleep(then_wait);
    return 0;
}

static int reserve_memory(void)
{
    return take_64_megabytes(0, G_USEC_PER_SEC / 4);
}

static int use_memory(void)
{
    return take_64_megabytes(MAP_POPULATE, 30UL * G_USEC_PER_SEC);
}

static void memory_counts_once_it_is_used(void **state G_GNUC_UNUSED)
{
    assert_int_equal(exit_status_of(reserve_memory), 0);
    assert_int_equal(exit_status_of(use_memory), ENOMEM);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_thread_can_open_any_but_a_local_socket),
        cmocka_unit_test(memory_counts_once_it_is_used),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

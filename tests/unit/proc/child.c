/* The children are this same program, started with the name of a behaviour. */
#include "orbitd/proc/child.h"
#include "orbitd/proc/channel.h"

#include <cmocka.h>
#include <unistd.h>

typedef struct {
    json_t *messages;
    char *cause;
} Heard;

static int behave(const char *behaviour)
{
    if (!channel_attach(NULL))
        return 1;
    if (g_str_equal(behaviour, "echo twice")) {
        for (int i = 0; i < 2; i++)
            channel_send(channel_receive(NULL), NULL);
        return 7;
    }
    if (g_str_equal(behaviour, "crash"))
        return raise(SIGUSR1);
    if (g_str_equal(behaviour, "announce too much") && write(CHANNEL_FD, "\x7f\0\0\0", 4) < 0)
        return 1;
    if (g_str_equal(behaviour, "babble") && write(CHANNEL_FD, "\0\0\0\2[]", 6) < 0)
        return 1;
    return pause();
}

static void on_message(void *user, const json_t *message)
{
    json_array_append_new(((Heard *)user)->messages, json_deep_copy(message));
}

static void on_ended(void *user, const GError *cause)
{
    ((Heard *)user)->cause = g_strdup(cause->message);
}

static const ChildEvents EVENTS = {on_message, on_ended};

static Child *spawn(const char *behaviour, Heard *heard)
{
    return child_spawn(uv_default_loop(), (const char *[]){"/proc/self/exe", behaviour, NULL},
                       &EVENTS, heard, NULL);
}

static void assert_ends(Heard *heard, const char *cause)
{
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    g_autofree char *heard_cause = g_steal_pointer(&heard->cause);
    assert_non_null(strstr(heard_cause, cause));
}

static void messages_of_any_size_arrive_before_the_end(void **state G_GNUC_UNUSED)
{
    g_autofree char *long_text = g_strnfill(3 << 20, 'x');
    g_autoptr(json_t) sent =
        json_pack("[{ss ss} {ss}]", "type", "long", "text", long_text, "type", "short");
    g_autoptr(json_t) messages = json_array();
    Heard heard = {.messages = messages};
    Child *child = spawn("echo twice", &heard);
    for (size_t i = 0; i < 2; i++)
        child_send(child, json_incref(json_array_get(sent, i)));
    assert_ends(&heard, "exited with status 7");
    assert_true(json_equal(messages, sent));
}

static void each_way_to_fail_has_its_cause(void **state G_GNUC_UNUSED)
{
    Heard heard = {0};
    spawn("crash", &heard);
    assert_ends(&heard, "crashed (");
    spawn("announce too much", &heard);
    assert_ends(&heard, "past the limit");
    spawn("babble", &heard);
    assert_ends(&heard, "not a JSON object with a type");
    child_set_deadline(spawn("hang", &heard), 0.05);
    assert_ends(&heard, "gave no answer in 0.05 s");
}

static void no_event_comes_from_a_closed_child_or_a_failed_start(void **state G_GNUC_UNUSED)
{
    Heard heard = {0};
    child_close(spawn("hang", &heard));
    g_autoptr(GError) error = NULL;
    assert_null(child_spawn(uv_default_loop(), (const char *[]){"/no/such/program", NULL}, &EVENTS,
                            &heard, &error));
    assert_non_null(strstr(error->message, "cannot start /no/such/program"));
    uv_run(uv_default_loop(), UV_RUN_DEFAULT);
    assert_null(heard.cause);
    assert_int_equal(uv_loop_close(uv_default_loop()), 0);
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return behave(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_of_any_size_arrive_before_the_end),
        cmocka_unit_test(each_way_to_fail_has_its_cause),
        cmocka_unit_test(no_event_comes_from_a_closed_child_or_a_failed_start),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

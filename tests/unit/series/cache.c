#include "series/cache.h"

#include "orbitd/base/parallel.h"

#include <cmocka.h>
#include <stdatomic.h>

typedef struct {
    SliceCache *cache;
    int first;
    gulong microseconds; /* that decoding takes */
    atomic_int decoded, alive;
} Reader;

typedef struct {
    int slice;
    Reader *reader;
} Words;

static void release(void *data)
{
    Words *words = data;
    words->reader->alive--;
    g_free(words);
}

static GBytes *decode(void *context, int slice, GError **error G_GNUC_UNUSED)
{
    Reader *reader = context;
    Words *words = g_memdup2(&(Words){slice, reader}, sizeof *words);
    reader->decoded++;
    reader->alive++;
    g_usleep(reader->microseconds);
    return g_bytes_new_with_free_func(words, sizeof *words, release, words);
}

static bool read_one(void *context, int index, GError **error)
{
    Reader *reader = context;
    const int slice = reader->first + index;
    g_autoptr(GBytes) bytes = cache_read(reader->cache, slice, decode, reader, error);
    g_assert(((const Words *)g_bytes_get_data(bytes, NULL))->slice == slice);
    return true;
}

/* Returns how many slices had to be decoded. */
static int pass(Reader *reader, int first, int count)
{
    reader->first = first;
    reader->decoded = 0;
    parallel_for(count, read_one, reader, NULL);
    return reader->decoded;
}

static void a_scan_that_fits_is_decoded_once(void **state G_GNUC_UNUSED)
{
    Reader reader = {.cache = cache_new(100, 100)};
    assert_int_equal(pass(&reader, 0, 100), 100);
    assert_int_equal(pass(&reader, 0, 100), 0);
    cache_free(reader.cache);
    assert_int_equal(reader.alive, 0);
}

static void the_eyes_of_a_long_scan_are_decoded_twice(void **state G_GNUC_UNUSED)
{
    Reader reader = {.cache = cache_new(2000, 100)};
    pass(&reader, 0, 2000);
    assert_int_equal(reader.alive, 100);
    assert_true(pass(&reader, 1800, 80) <= 80);
    assert_int_equal(pass(&reader, 1810, 60), 0);
    assert_int_equal(reader.alive, 100);
    cache_free(reader.cache);
}

static void passes_wider_than_the_cache_still_gain_all_of_it(void **state G_GNUC_UNUSED)
{
    Reader reader = {.cache = cache_new(2000, 100)};
    pass(&reader, 0, 2000);
    pass(&reader, 1000, 150);
    assert_int_equal(pass(&reader, 1000, 150), 50);
    assert_int_equal(reader.alive, 100);
    cache_free(reader.cache);
}

static void *read_first(void *reader)
{
    read_one(reader, 0, NULL);
    return NULL;
}

static void two_threads_share_one_decoding(void **state G_GNUC_UNUSED)
{
    Reader reader = {.cache = cache_new(1, 1), .microseconds = 100000};
    GThread *other = g_thread_new("other", read_first, &reader);
    read_first(&reader);
    g_thread_join(other);
    assert_int_equal(reader.decoded, 1);
    cache_free(reader.cache);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_scan_that_fits_is_decoded_once),
        cmocka_unit_test(the_eyes_of_a_long_scan_are_decoded_twice),
        cmocka_unit_test(passes_wider_than_the_cache_still_gain_all_of_it),
        cmocka_unit_test(two_threads_share_one_decoding),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

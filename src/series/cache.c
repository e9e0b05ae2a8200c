#include "cache.h"

#include <stdlib.h>

typedef struct {
    GBytes *words; /* or NULL */
    int requests;
    GMutex turn; /* held from the look-up until the slice is decoded and offered */
} Entry;

struct SliceCache {
    GMutex lock;
    Entry *entries;
    int count, room;
};

SliceCache *cache_new(int slices, int capacity)
{
    SliceCache *cache = g_new(SliceCache, 1);
    *cache = (SliceCache){.entries = g_new0(Entry, slices), .count = slices, .room = capacity};
    g_mutex_init(&cache->lock);
    for (int slice = 0; slice < slices; slice++)
        g_mutex_init(&cache->entries[slice].turn);
    return cache;
}

void cache_free(SliceCache *cache)
{
    if (cache == NULL)
        return;
    for (int slice = 0; slice < cache->count; slice++) {
        g_bytes_unref(cache->entries[slice].words);
        g_mutex_clear(&cache->entries[slice].turn);
    }
    g_free(cache->entries);
    g_mutex_clear(&cache->lock);
    g_free(cache);
}

static GBytes *look_up(SliceCache *cache, int slice)
{
    G_MUTEX_AUTO_LOCK(&cache->lock, locker);
    Entry *entry = &cache->entries[slice];
    entry->requests++;
    return entry->words != NULL ? g_bytes_ref(entry->words) : NULL;
}

/* Drops the furthest from `wanted` of the slices that were asked for only once. */
static void make_room(SliceCache *cache, int wanted)
{
    int furthest = wanted;
    for (int slice = 0; slice < cache->count; slice++)
        if (cache->entries[slice].words != NULL && cache->entries[slice].requests == 1 &&
            abs(slice - wanted) > abs(furthest - wanted))
            furthest = slice;
    if (furthest == wanted)
        return;
    g_clear_pointer(&cache->entries[furthest].words, g_bytes_unref);
    cache->room++;
}

static void offer(SliceCache *cache, int slice, GBytes *words)
{
    G_MUTEX_AUTO_LOCK(&cache->lock, locker);
    Entry *entry = &cache->entries[slice];
    if (cache->room == 0 && entry->requests > 1)
        make_room(cache, slice);
    if (cache->room > 0) {
        entry->words = g_bytes_ref(words);
        cache->room--;
    }
}

GBytes *cache_read(SliceCache *cache, int slice, SliceDecoder decode, void *source, GError **error)
{
    G_MUTEX_AUTO_LOCK(&cache->entries[slice].turn, locker);
    GBytes *words = look_up(cache, slice);
    if (words != NULL)
        return words;
    words = decode(source, slice, error);
    if (words != NULL)
        offer(cache, slice, words);
    return words;
}

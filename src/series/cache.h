/* Keeps decoded slices for later passes over a scan, up to a fixed number. The first pass reads
 * every slice and the later ones only those near the eyes, so a slice that is asked for again takes
 * the place of one that was not, and then stays. Any thread may call these functions. */
#pragma once

#include <glib.h>

typedef struct SliceCache SliceCache;

SliceCache *cache_new(int slices, int capacity);
void cache_free(SliceCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SliceCache, cache_free)

/* A new reference, or NULL if the slice is not kept. */
GBytes *cache_get(SliceCache *cache, int slice);

/* After a cache_get() that found nothing. The cache takes a reference of its own, if any. */
void cache_offer(SliceCache *cache, int slice, GBytes *words);

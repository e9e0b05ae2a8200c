/* Keeps decoded slices for later passes over a scan, up to a fixed number. The first pass reads
 * slices all along it and the later ones only those near the eyes, so a slice that is asked for
 * again takes the place of one that was not, and then stays. Any thread may call these functions.
 */
#pragma once

#include <glib.h>

typedef struct SliceCache SliceCache;

SliceCache *cache_new(int slices, int capacity);
void cache_free(SliceCache *cache);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SliceCache, cache_free)

typedef GBytes *(*SliceDecoder)(void *source, int slice, GError **error);

/* A new reference to the slice, which is decoded unless it is kept. A thread waits for one that
 * is decoding the same slice. It fails as `decode` does. */
GBytes *cache_read(SliceCache *cache, int slice, SliceDecoder decode, void *source, GError **error);

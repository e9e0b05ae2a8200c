/* Dijkstra's search on the map unrolled, with its first angle repeated at the end. */
#include "orbitd/volume/ring.h"

#include <glib.h>
#include <math.h>
#include <stdbool.h>

enum {
    ANY_RADIUS = -1,
    NO_CELL = -1
};

typedef struct {
    double cost;
    int cell;
} Entry;

typedef struct {
    const PolarMap *map;
    double *costs; /* for each cell of the unrolled map */
    int *previous;
    GArray *heap; /* of Entry, the cheapest first */
} Search;

static void push(GArray *heap, Entry entry)
{
    guint at = heap->len;
    Entry *entries = (Entry *)(void *)g_array_set_size(heap, at + 1)->data;
    for (; at > 0 && entries[(at - 1) / 2].cost > entry.cost; at = (at - 1) / 2)
        entries[at] = entries[(at - 1) / 2];
    entries[at] = entry;
}

static Entry pop(GArray *heap)
{
    Entry *entries = (Entry *)(void *)heap->data;
    guint count = heap->len - 1, at = 0;
    Entry top = entries[0], last = entries[count];
    for (guint child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && entries[child + 1].cost < entries[child].cost;
        if (entries[child].cost >= last.cost)
            break;
        entries[at] = entries[child];
    }
    entries[at] = last;
    g_array_set_size(heap, count);
    return top;
}

static void offer(Search *search, Entry from, int to)
{
    const PolarMap *map = search->map;
    int cells = map->angles * map->radii;
    double cost = from.cost + 2 - map->boundary[from.cell] - map->boundary[to % cells];
    if (cost >= search->costs[to])
        return;
    search->costs[to] = cost;
    search->previous[to] = from.cell;
    push(search->heap, (Entry){cost, to});
}

static void run(Search *search, int start)
{
    int radii = search->map->radii, cells = search->map->angles * radii;
    for (int cell = 0; cell < cells + radii; cell++) {
        bool starts = start == ANY_RADIUS ? cell < radii : cell == start;
        search->costs[cell] = starts ? 0 : INFINITY;
        search->previous[cell] = NO_CELL;
        if (starts)
            push(search->heap, (Entry){0, cell});
    }
    while (search->heap->len > 0) {
        Entry here = pop(search->heap);
        if (here.cost > search->costs[here.cell] || here.cell >= cells)
            continue;
        offer(search, here, here.cell + radii);
        if (here.cell % radii > 0)
            offer(search, here, here.cell - 1);
        if (here.cell % radii + 1 < radii)
            offer(search, here, here.cell + 1);
    }
}

static int cheapest(const double *costs, int count)
{
    int best = 0;
    for (int i = 1; i < count; i++)
        best = costs[i] < costs[best] ? i : best;
    return best;
}

static void trace(const Search *search, int end, int *radii)
{
    const PolarMap *map = search->map;
    for (int cell = search->previous[end]; cell != NO_CELL; cell = search->previous[cell])
        radii[cell / map->radii] = cell % map->radii;
}

/* A path that may start anywhere bounds the closed one that ends at the same radius, so only the
 * few radii whose bound is low enough need a search of their own. */
double ring_search(const PolarMap *map, int *radii)
{
    int cells = map->angles * map->radii;
    g_autofree double *costs = g_malloc0_n(cells + map->radii, sizeof *costs);
    g_autofree int *previous = g_new0(int, cells + map->radii);
    g_autoptr(GArray) heap = g_array_new(FALSE, FALSE, sizeof(Entry));
    Search search = {map, costs, previous, heap};
    run(&search, ANY_RADIUS);
    g_autofree double *bounds = g_memdup2(costs + cells, map->radii * sizeof *costs);
    for (double best = INFINITY;;) {
        int start = cheapest(bounds, map->radii);
        g_assert(start >= 0 && start < map->radii);
        if (bounds[start] >= best)
            return best;
        bounds[start] = INFINITY;
        run(&search, start);
        if (costs[cells + start] < best) {
            best = costs[cells + start];
            trace(&search, cells + start, radii);
        }
    }
}

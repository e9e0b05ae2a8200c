/* The connected parts of a region. Runs of voxels along a row are joined, not single voxels. */
#include "orbitd/volume/region.h"

typedef struct {
    int row;        /* counted through all planes */
    int first, end; /* along the row */
    guint part;     /* an earlier run of the same part, or this one if it is the part's first */
} Run;

static guint part_of(Run *runs, guint run)
{
    while (runs[run].part != run)
        run = runs[run].part = runs[runs[run].part].part;
    return run;
}

/* Joins the runs of two rows that share a face. A row's runs lie from start[0] up to start[1]. */
static void join_rows(Run *runs, const guint *earlier, const guint *later)
{
    for (guint a = earlier[0], b = later[0]; a < earlier[1] && b < later[1];) {
        if (runs[a].first < runs[b].end && runs[b].first < runs[a].end) {
            guint one = part_of(runs, a), other = part_of(runs, b);
            runs[MAX(one, other)].part = MIN(one, other);
        }
        if (runs[a].end < runs[b].end)
            a++;
        else
            b++;
    }
}

static void add_row(const Volume *region, int row, bool inside, GArray *runs)
{
    const int width = region->grid.size[0];
    const float *voxels = region->voxels + (size_t)row * width;
    int within = 0;
    for (int i = 0; i < width; i++)
        within += voxels[i] > REGION_LEVEL;
    if (within == 0 && !inside)
        g_array_append_vals(runs, &(Run){row, 0, width, runs->len}, 1);
    for (int i = 0; within > 0 && i < width; i++) {
        int first = i;
        while (i < width && (voxels[i] > REGION_LEVEL) == inside)
            i++;
        if (i > first)
            g_array_append_vals(runs, &(Run){row, first, i, runs->len}, 1);
    }
}

/* The runs on one side of the surface, each naming the first run of its part. */
static GArray *find_parts(const Volume *region, bool inside)
{
    const int height = region->grid.size[1], rows = height * region->grid.size[2];
    GArray *found = g_array_sized_new(FALSE, FALSE, sizeof(Run), 2 * rows);
    g_autofree guint *starts = g_new0(guint, rows + 1);
    for (int row = 0; row < rows; row++) {
        add_row(region, row, inside, found);
        starts[row + 1] = found->len;
    }
    Run *runs = &g_array_index(found, Run, 0);
    for (int row = 0; row < rows; row++) {
        if (row % height > 0)
            join_rows(runs, &starts[row - 1], &starts[row]);
        if (row >= height)
            join_rows(runs, &starts[row - height], &starts[row]);
    }
    for (guint i = 0; i < found->len; i++)
        runs[i].part = runs[runs[i].part].part;
    return found;
}

static void paint(Volume *region, const Run *run, float value)
{
    float *voxels = region->voxels + (size_t)run->row * region->grid.size[0];
    for (int i = run->first; i < run->end; i++)
        voxels[i] = value;
}

static void drop_lesser_parts(Volume *region)
{
    g_autoptr(GArray) found = find_parts(region, true);
    const Run *runs = &g_array_index(found, Run, 0);
    g_autofree size_t *sizes = g_new0(size_t, found->len + 1);
    guint largest = 0;
    for (guint i = 0; i < found->len; i++)
        sizes[runs[i].part] += runs[i].end - runs[i].first;
    for (guint i = 0; i < found->len; i++)
        largest = sizes[i] > sizes[largest] ? i : largest;
    for (guint i = 0; i < found->len; i++)
        if (runs[i].part != largest)
            paint(region, &runs[i], 0);
}

static bool on_edge(const Grid *grid, const Run *run)
{
    int j = run->row % grid->size[1], k = run->row / grid->size[1];
    return run->first == 0 || run->end == grid->size[0] || j == 0 || j == grid->size[1] - 1 ||
           k == 0 || k == grid->size[2] - 1;
}

static void fill_holes(Volume *region)
{
    g_autoptr(GArray) found = find_parts(region, false);
    const Run *runs = &g_array_index(found, Run, 0);
    g_autofree bool *open = g_new0(bool, found->len + 1);
    for (guint i = 0; i < found->len; i++)
        open[runs[i].part] |= on_edge(&region->grid, &runs[i]);
    for (guint i = 0; i < found->len; i++)
        if (!open[runs[i].part])
            paint(region, &runs[i], 1);
}

void region_keep_largest(Volume *region)
{
    drop_lesser_parts(region);
    fill_holes(region);
}

void region_keep_touching(Volume *region, const Volume *seed)
{
    g_autoptr(GArray) found = find_parts(region, true);
    const Run *runs = &g_array_index(found, Run, 0);
    g_autofree bool *touches = g_new0(bool, found->len + 1);
    for (guint i = 0; i < found->len; i++) {
        const float *row = seed->voxels + (size_t)runs[i].row * seed->grid.size[0];
        for (int at = runs[i].first; at < runs[i].end; at++)
            touches[runs[i].part] |= row[at] > REGION_LEVEL;
    }
    for (guint i = 0; i < found->len; i++)
        if (!touches[runs[i].part])
            paint(region, &runs[i], 0);
}

Volume *region_take_largest(Volume *region)
{
    Volume *part = volume_copy(region);
    region_keep_largest(part);
    for (size_t i = 0, count = grid_count(&region->grid); i < count; i++)
        region->voxels[i] = part->voxels[i] > REGION_LEVEL ? 0 : region->voxels[i];
    return part;
}

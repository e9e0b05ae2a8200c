#include "heatmaps.h"

#define LOWEST_PEAK 0.25F
#define PEAK_RADIUS_MM 12.0

enum {
    MOST_PEAKS = 32
};

/* If the voxel is the highest nearby, the peak lies at the centre of the hill's upper part. */
static bool peak_at(const Volume *map, size_t offset, Vec3 *point)
{
    const Grid *grid = &map->grid;
    Vec3 top = grid_point_at(grid, offset), index = grid_index(grid, top), sum = {0};
    int x = (int)lround(index.x), y = (int)lround(index.y), z = (int)lround(index.z);
    int reach = (int)ceil(PEAK_RADIUS_MM / vec3_length(grid->step[0]));
    double height = map->voxels[offset], total = 0;
    for (int k = MAX(z - reach, 0); k <= MIN(z + reach, grid->size[2] - 1); k++)
        for (int j = MAX(y - reach, 0); j <= MIN(y + reach, grid->size[1] - 1); j++)
            for (int i = MAX(x - reach, 0); i <= MIN(x + reach, grid->size[0] - 1); i++) {
                size_t other = grid_offset(grid, i, j, k);
                if (map->voxels[other] > height || (map->voxels[other] == height && other < offset))
                    return false;
                double weight = fmax(map->voxels[other] - 0.2 * height, 0);
                sum = vec3_step(sum, grid_point(grid, i, j, k), weight);
                total += weight;
            }
    *point = vec3_scale(sum, 1 / total);
    return true;
}

bool heatmaps_find_peaks(const Model *locator, Modality modality, const Volume *image, int first,
                         int end, GArray *peaks, GError **error)
{
    Volume *maps[LANDMARK_COUNT]; /* models.c admits no other labels in a locator */
    if (!model_predict(locator, modality, image, maps, error))
        return false;
    for (Landmark landmark = 0; landmark < LANDMARK_COUNT; landmark++) {
        g_autoptr(Volume) map = maps[landmark];
        const size_t last = grid_offset(&image->grid, 0, 0, end);
        for (size_t i = grid_offset(&image->grid, 0, 0, first); i < last; i++) {
            Peak peak = {.landmark = landmark, .height = map->voxels[i]};
            if (map->voxels[i] > LOWEST_PEAK && peak_at(map, i, &peak.point))
                g_array_append_val(peaks, peak);
        }
    }
    return true;
}

static int by_falling_height(const void *a, const void *b)
{
    double first = ((const Peak *)a)->height, second = ((const Peak *)b)->height;
    return (first < second) - (first > second);
}

void heatmaps_keep_highest(GArray *peaks)
{
    g_array_sort(peaks, by_falling_height);
    g_array_set_size(peaks, MIN(peaks->len, MOST_PEAKS));
}

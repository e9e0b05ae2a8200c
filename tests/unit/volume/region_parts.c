#include "orbitd/volume/region.h"
#include "solids.h"

#include <cmocka.h>

static Volume *noise(GRand *chance, double density)
{
    Grid grid = cube_grid(1, 1);
    for (int axis = 0; axis < 3; axis++)
        grid.size[axis] = g_rand_int_range(chance, 1, 10);
    Volume *volume = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++)
        volume->voxels[i] = (float)g_rand_double_range(chance, 0.01, 0.49) +
                            (g_rand_double(chance) < density ? 0.5F : 0);
    return volume;
}

/* Each voxel gets the least offset that it reaches by faces without crossing the surface. */
static size_t *label_slowly(const Volume *region)
{
    const size_t count = grid_count(&region->grid);
    size_t *labels = g_new0(size_t, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = i;
    for (bool changed = true; changed;) {
        changed = false;
        for (size_t axis = 0, stride = 1; axis < 3; stride *= region->grid.size[axis++])
            for (size_t i = 0, next = stride; next < count; i++, next++)
                if (next / stride % region->grid.size[axis] > 0 && labels[i] != labels[next] &&
                    (region->voxels[i] > REGION_LEVEL) == (region->voxels[next] > REGION_LEVEL)) {
                    labels[i] = labels[next] = MIN(labels[i], labels[next]);
                    changed = true;
                }
    }
    return labels;
}

static void keep_largest_slowly(Volume *region)
{
    const size_t count = grid_count(&region->grid);
    g_autofree size_t *parts = label_slowly(region), *sizes = g_new0(size_t, count);
    size_t largest = 0;
    for (size_t i = 0; i < count; i++)
        sizes[parts[i]] += region->voxels[i] > REGION_LEVEL;
    for (size_t i = 0; i < count; i++)
        largest = sizes[i] > sizes[largest] ? i : largest;
    for (size_t i = 0; i < count; i++)
        if (region->voxels[i] > REGION_LEVEL && parts[i] != largest)
            region->voxels[i] = 0;
    g_autofree size_t *spaces = label_slowly(region);
    g_autofree bool *open = g_new0(bool, count);
    for (size_t axis = 0, stride = 1; axis < 3; stride *= region->grid.size[axis++])
        for (size_t i = 0, size = region->grid.size[axis]; i < count; i++)
            open[spaces[i]] |= i / stride % size == 0 || i / stride % size == size - 1;
    for (size_t i = 0; i < count; i++)
        if (region->voxels[i] <= REGION_LEVEL && !open[spaces[i]])
            region->voxels[i] = 1;
}

static void any_noise_keeps_the_part_that_spreading_labels_finds(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) chance = g_rand_new_with_seed(11);
    for (int trial = 0; trial < 400; trial++) {
        g_autoptr(Volume) fast = noise(chance, g_rand_double_range(chance, -0.1, 1.1));
        g_autoptr(Volume) slow = volume_new(&fast->grid);
        const size_t bytes = grid_count(&fast->grid) * sizeof(float);
        memcpy(slow->voxels, fast->voxels, bytes);
        region_keep_largest(fast);
        keep_largest_slowly(slow);
        assert_memory_equal(fast->voxels, slow->voxels, bytes);
    }
}

static void any_line_has_the_values_of_its_points(void **state G_GNUC_UNUSED)
{
    enum {
        POINTS = 40
    };
    g_autoptr(GRand) chance = g_rand_new_with_seed(12);
    for (int trial = 0; trial < 400; trial++) {
        g_autoptr(Volume) volume = noise(chance, 0.5);
        Vec3 step = trial % 4 == 0 ? (Vec3){1, 0, 0} : vec3_scale(random_direction(chance), 0.4);
        Vec3 start = vec3_step((Vec3){2, trial % 3, 1}, step, -15);
        float sums[POINTS] = {0};
        for (int twice = 0; twice < 2; twice++)
            volume_add_along(volume, start, step, POINTS, -7, sums);
        for (int i = 0; i < POINTS; i++)
            assert_float_equal(sums[i], 2 * volume_at(volume, vec3_step(start, step, i), -7), 1e-4);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_noise_keeps_the_part_that_spreading_labels_finds),
        cmocka_unit_test(any_line_has_the_values_of_its_points),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

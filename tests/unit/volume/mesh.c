#include "orbitd/volume/mesh.h"
#include "orbitd/volume/region.h"
#include "solids.h"

#include <cmocka.h>

static double enclosed_ml(const GArray *mesh)
{
    double sum = 0;
    for (guint n = 0; n < mesh->len; n++) {
        const Vec3 *corners = g_array_index(mesh, Triangle, n).corners;
        sum += vec3_dot(corners[0], vec3_cross(corners[1], corners[2]));
    }
    return sum / 6000;
}

static GBytes *edge_of(const Triangle *triangle, int from, int to)
{
    const Vec3 ends[2] = {triangle->corners[from % 3], triangle->corners[to % 3]};
    return g_bytes_new(ends, sizeof ends);
}

/* Each edge is run along once in each direction. */
static void assert_closed(const GArray *mesh)
{
    g_autoptr(GHashTable) edges =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    const Triangle *triangles = &g_array_index(mesh, Triangle, 0);
    assert_true(mesh->len > 0);
    for (int n = 0; n < 3 * (int)mesh->len; n++)
        assert_true(g_hash_table_add(edges, edge_of(&triangles[n / 3], n, n + 1)));
    for (int n = 0; n < 3 * (int)mesh->len; n++) {
        g_autoptr(GBytes) back = edge_of(&triangles[n / 3], n + 1, n);
        assert_true(g_hash_table_contains(edges, back));
    }
}

static void a_ball_keeps_its_volume_on_a_grid_of_either_hand(void **state G_GNUC_UNUSED)
{
    g_autoptr(Volume) ball = ball_region((Vec3){1.3, -2, 0.4}, 12);
    for (int hand = 0; hand < 2; hand++) {
        ball->grid.step[0].x *= -1;
        g_autoptr(GArray) mesh = mesh_of_region(ball);
        assert_closed(mesh);
        assert_double_equal(enclosed_ml(mesh), 4 * G_PI / 3 * 1.728, 0.03);
    }
}

/* Noise has every kind of cell, reaches the grid's edge, and here also lies on the very level. */
static void noise_is_closed(void **state G_GNUC_UNUSED)
{
    const Grid grid = cube_grid(1, 20);
    g_autoptr(Volume) noise = volume_new(&grid);
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (size_t i = 0; i < grid_count(&grid); i++)
        noise->voxels[i] = (float)g_rand_int_range(chance, 0, 6) / 4;
    g_autoptr(GArray) mesh = mesh_of_region(noise);
    assert_closed(mesh);
    assert_true(enclosed_ml(mesh) > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_ball_keeps_its_volume_on_a_grid_of_either_hand),
        cmocka_unit_test(noise_is_closed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

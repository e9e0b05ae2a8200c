/* read_nifti CT|MR FILE...: prints a line of JSON for each file, as the analysis would get it. That
 * is the `error`, or `voxels` with x, y, z and the value of each, which is null for padding. */
#include "orbitd/base/json.h"
#include "orbitd/series/series.h"

static json_t *voxels_of(const Scan *scan)
{
    json_t *voxels = json_array();
    g_autofree float *pixels = g_new(float, (size_t)scan->rows * scan->columns);
    for (int slice = 0; slice < scan->count; slice++) {
        scan_read(scan, slice, pixels, NULL);
        const float *pixel = pixels;
        for (int row = 0; row < scan->rows; row++)
            for (int column = 0; column < scan->columns; column++, pixel++) {
                const Vec3 at = scan_point(scan, column, row, slice);
                json_array_append_new(voxels,
                                      json_pack("[fff o?]", at.x, at.y, at.z, json_real(*pixel)));
            }
    }
    return json_pack("{so si}", "voxels", voxels, "slices", scan->count);
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        g_autoptr(Series) series = series_new();
        g_autoptr(GError) error = NULL;
        g_autoptr(json_t) answer = series_read_nifti(series, argv[i], argv[1], &error)
                                       ? voxels_of(&series->scan)
                                       : json_pack("{ss}", "error", error->message);
        g_autofree char *line = json_dumps(answer, JSON_COMPACT);
        g_print("%s\n", line);
    }
    return 0;
}

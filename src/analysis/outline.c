#include "outline.h"

#include "crop.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"

bool outlines_draw(const Model *model, const Scan *scan, const Pose *pose, Outlines *outlines,
                   GError **error)
{
    Grid grids[SIDE_COUNT];
    Volume *images[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++)
        grids[side] = crop_grid(model_input(model), scan, pose, side);
    if (!resample_scan(scan, grids, SIDE_COUNT, images, error))
        return false;
    for (Side side = 0; side < SIDE_COUNT; side++)
        outlines->side[side].image = images[side];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Outline *outline = &outlines->side[side];
        if (!model_predict(model, scan->modality, outline->image, &outline->region, error))
            return false;
        region_keep_largest(outline->region);
    }
    return true;
}

void outlines_clear(Outlines *outlines)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        volume_free(outlines->side[side].image);
        volume_free(outlines->side[side].region);
    }
}

#include "outline.h"

#include "crop.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "walls.h"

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
        Volume *outputs[2] = {0};
        if (!model_predict(model, scan->modality, outline->image, outputs, error))
            return false;
        g_autoptr(Volume) boundary = outputs[1];
        outline->region = outputs[0];
        outline->smooth = model_input(model)->frame != FRAME_SLICES;
        region_keep_largest(outline->region);
        if (boundary != NULL && model_wants_graph_search(model))
            walls_redraw(boundary, outline->region);
        outline->volume_ml = (outline->smooth ? region_ml : region_counted_ml)(outline->region);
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

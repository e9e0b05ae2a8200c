#include "outline.h"

#include "crop.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "walls.h"

typedef struct {
    const Model *model;
    Modality modality;
    Outlines *outlines;
} Drawing;

static bool draw_side(void *context, int side, GError **error)
{
    const Drawing *drawing = context;
    const Model *model = drawing->model;
    Outline *outline = &drawing->outlines->side[side];
    Volume *outputs[2] = {0};
    if (!model_predict(model, drawing->modality, outline->image, outputs, error))
        return false;
    g_autoptr(Volume) boundary = outputs[1];
    outline->region = outputs[0];
    outline->smooth = model_input(model)->frame != FRAME_SLICES;
    region_keep_largest(outline->region);
    if (boundary != NULL && model_wants_graph_search(model))
        walls_redraw(boundary, outline->region);
    outline->volume_ml = (outline->smooth ? region_ml : region_counted_ml)(outline->region);
    return true;
}

bool outlines_draw(const Model *model, const Scan *scan, const Pose *pose, Outlines *outlines,
                   GError **error)
{
    Volume *images[SIDE_COUNT];
    if (!crop_both(model_input(model), scan, pose, images, error))
        return false;
    for (Side side = 0; side < SIDE_COUNT; side++)
        outlines->side[side].image = images[side];
    return parallel_for(SIDE_COUNT, draw_side, &(Drawing){model, scan->modality, outlines}, error);
}

void outlines_clear(Outlines *outlines)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        volume_free(outlines->side[side].image);
        volume_free(outlines->side[side].region);
    }
}

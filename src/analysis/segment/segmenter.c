#include "segmenter.h"

#include "crop.h"
#include "entrance.h"
#include "hernia.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/region.h"
#include "orbitd/volume/resample.h"
#include "unexplained.h"
#include "walls.h"

#define SMALL_GLOBE_ML 4.0

enum {
    MARGIN_VOXELS = 2
};

/* One model's view of both sides, and all that it gives for them. */
typedef struct {
    Volume *images[SIDE_COUNT];
    Volume *maps[SIDE_COUNT][MODEL_MOST_LABELS];
    struct {
        Volume *image, *map;
    } cropped[SIDE_COUNT][MODEL_MOST_LABELS];
} Pass;

struct Segmenter {
    const Models *models;
    const Scan *scan;
    const Pose *pose;
    double slices_mm;
    GHashTable *passes, *drawings; /* by model, and by structure */
};

static void pass_free(void *data)
{
    Pass *pass = data;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        volume_free(pass->images[side]);
        for (int label = 0; label < MODEL_MOST_LABELS; label++) {
            volume_free(pass->maps[side][label]);
            volume_free(pass->cropped[side][label].image);
            volume_free(pass->cropped[side][label].map);
        }
    }
    g_free(pass);
}

/* A site's record of a shipped model lies in a copy of it, which need not run again. */
static guint model_hash(const void *model)
{
    return g_str_hash(((const Model *)model)->sha256);
}

static gboolean gives_the_same(const void *first, const void *second)
{
    const Model *one = first, *other = second;
    return g_str_equal(one->sha256, other->sha256) && one->label_count == other->label_count &&
           json_equal(json_object_get(one->manifest, "input"),
                      json_object_get(other->manifest, "input"));
}

Segmenter *segmenter_new(const Models *models, const Scan *scan, const Pose *pose, double slices_mm)
{
    const Segmenter segmenter = {models,
                                 scan,
                                 pose,
                                 slices_mm,
                                 g_hash_table_new_full(model_hash, gives_the_same, NULL, pass_free),
                                 g_hash_table_new_full(NULL, NULL, NULL, g_free)};
    return g_memdup2(&segmenter, sizeof segmenter);
}

void segmenter_free(Segmenter *segmenter)
{
    g_hash_table_unref(segmenter->passes);
    g_hash_table_unref(segmenter->drawings);
    g_free(segmenter);
}

typedef struct {
    const Structure *structure;
    const Model *model;
    Modality modality;
    double slices_mm;
    Pass *pass;
    Drawing *drawings;
} Order;

static void refine_orbit(const Order *order, Volume **maps, const Drawing *orbit)
{
    const Model *model = order->model;
    if (model->graph_search)
        walls_redraw(maps[model_label(model, LABEL_BOUNDARY)], orbit->region);
    if (order->modality != MODALITY_CT || region_counted_ml(orbit->region) == 0)
        return;
    if (model->rim_entrance)
        entrance_close(orbit->image, order->slices_mm, orbit->region);
    if (model->bare_fat)
        hernia_include(orbit->image, orbit->region);
}

/* A model may draw the scar in an empty socket as a small globe, but less surely than a
 * shrunken one. */
static void erase_faint_globe(Volume *region, double least_certainty)
{
    if (region_counted_ml(region) < SMALL_GLOBE_ML &&
        region_quantile(region, region, 0.5) < least_certainty)
        memset(region->voxels, 0, grid_count(&region->grid) * sizeof *region->voxels);
}

static Volume *map_of(const Model *model, Volume **maps, const Structure *structure)
{
    const int label = model_output(model, structure->name);
    return label >= 0 ? maps[label] : NULL;
}

static void leave_unexplained(const Order *order, const Volume *image, Volume **maps)
{
    const Model *model = order->model;
    Volume *masses = map_of(model, maps, catalog_subject(OF_MASSES));
    const Surroundings around = {image, order->modality,
                                 map_of(model, maps, catalog_subject(OF_ORBITS)),
                                 map_of(model, maps, catalog_subject(OF_GLOBES)), order->slices_mm};
    EACH_ROW (part, STRUCTURES) {
        const Volume *map = map_of(model, maps, part);
        if (map != NULL && !catalog_is_subject(part) && !part->scattered)
            unexplained_discount(masses, map);
    }
    unexplained_outline(masses, &around);
}

static bool draw_side(void *context, int side, GError **error)
{
    const Order *order = context;
    const Model *model = order->model;
    const Volume *image = order->pass->images[side];
    Volume **maps = order->pass->maps[side];
    if (maps[0] == NULL && !model_predict(model, order->modality, image, maps, error))
        return false;
    const Structure *structure = order->structure;
    if (structure == catalog_subject(OF_MASSES) && model->unexplained_masses)
        leave_unexplained(order, image, maps);
    const int label = model_label(model, structure->name);
    Volume *map = maps[label];
    if (!catalog_is_subject(structure) || !structure->paired) {
        const VoxelBox box = region_box(map, MARGIN_VOXELS);
        map = order->pass->cropped[side][label].map = volume_crop(map, box);
        image = order->pass->cropped[side][label].image = volume_crop(image, box);
    }
    Drawing *drawing = &order->drawings[side];
    *drawing = (Drawing){image, map, model->input.frame != FRAME_SLICES, NAN};
    if (!structure->paired)
        return true;
    if (!structure->scattered)
        region_keep_largest(drawing->region);
    if (structure == catalog_subject(OF_ORBITS))
        refine_orbit(order, maps, drawing);
    if (structure == catalog_subject(OF_GLOBES))
        erase_faint_globe(drawing->region, model->small_globe_certainty);
    drawing->volume_ml = (drawing->smooth ? region_ml : region_counted_ml)(drawing->region);
    return true;
}

bool segmenter_draw(Segmenter *segmenter, const Structure *structure, GError **error)
{
    const Scan *scan = segmenter->scan;
    const Model *model = models_giving(segmenter->models, structure->name, scan->modality);
    Order order = {structure,
                   model,
                   scan->modality,
                   segmenter->slices_mm,
                   g_hash_table_lookup(segmenter->passes, model),
                   g_new0(Drawing, SIDE_COUNT)};
    g_hash_table_insert(segmenter->drawings, (void *)structure, order.drawings);
    if (order.pass == NULL) {
        order.pass = g_new0(Pass, 1);
        g_hash_table_insert(segmenter->passes, (void *)model, order.pass);
        const Grid grids[] = {crop_grid(&model->input, scan, segmenter->pose, SIDE_RIGHT),
                              crop_grid(&model->input, scan, segmenter->pose, SIDE_LEFT)};
        if (!resample_scan(scan, grids, SIDE_COUNT, order.pass->images, error))
            return false;
    }
    return parallel_for(SIDE_COUNT, draw_side, &order, error);
}

const Drawing *segmenter_drawn(const Segmenter *segmenter, const Structure *structure)
{
    return g_hash_table_lookup(segmenter->drawings, structure);
}

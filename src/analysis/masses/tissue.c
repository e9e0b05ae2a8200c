#include "tissue.h"

#include "orbitd/volume/region.h"
#include "orbitd/volume/statistics.h"
#include "segment/lumps.h"

#define FAT_HU (-25.0)
#define GAS_HU (-200.0)
#define LEAST_FAT_SHARE 0.25 /* an infiltrating mass may enclose some of the orbit's own fat */
#define CALCIUM_HU 250.0     /* over what contrast gives */
#define METAL_HU 2000.0
#define BONE_HU 120.0
#define LEAST_CALCIUM_MM3 3.0

#define PROFILE_STEP_MM 0.5
#define LEAST_STEP_HU 70.0
#define LEAST_STEP_SHARE 0.35 /* of the brighter side, on MRI */
#define LEAST_EDGE_MM2 40.0
#define COARSEST_PIXEL_MM 1.25
#define MOST_SLOPE_ACROSS_SLICE_MM 0.8
#define INDISTINCT_MM 2.4

enum {
    PROFILE_HALF = 6,
    PROFILE = 2 * PROFILE_HALF + 1
};

/* The width that the step from the mass to the fat would have at its steepest slope, or NAN if the
 * patch faces no such step. */
static float edge_width(const Setting *setting, const Volume *image, const Patch *patch)
{
    float values[PROFILE];
    for (int i = 0; i < PROFILE; i++)
        values[i] = volume_at_point(
            image, vec3_step(patch->point, patch->normal, (i - PROFILE_HALF) * PROFILE_STEP_MM));
    const float inner = values[0], outer = values[PROFILE - 1], step = outer - inner;
    const bool faces_fat = setting->scan->modality == MODALITY_CT
                               ? outer > GAS_HU && outer < FAT_HU && step < -LEAST_STEP_HU
                               : fabsf(step) > LEAST_STEP_SHARE * fmaxf(inner, outer);
    float steepest = 0; /* as a share of the step, over 1 mm */
    for (int i = 2; i < PROFILE; i++)
        steepest = fmaxf(steepest, (values[i] - values[i - 2]) / step);
    return faces_fat ? (float)(2 * PROFILE_STEP_MM) / steepest : NAN;
}

/* Only where the surface crosses the slices steeply, since their thickness blurs the rest. */
static void judge_margin(const Setting *setting, const Body *body, const Volume *image,
                         Description *description)
{
    const Scan *scan = setting->scan;
    const double pixel = fmax(vec3_length(scan->column_step), vec3_length(scan->row_step));
    g_autoptr(GArray) widths = g_array_new(FALSE, FALSE, sizeof(float));
    EACH_IN (Patch, patch, body->surface) {
        const double slope = fabs(vec3_dot(patch->normal, scan->normal)) * setting->slices_mm;
        const Vec3 half = vec3_scale(patch->normal, PROFILE_HALF * PROFILE_STEP_MM);
        const Vec3 beside = vec3_add(patch->point, half);
        if (slope > MOST_SLOPE_ACROSS_SLICE_MM ||
            !region_contains(body->region, vec3_sub(patch->point, half)) ||
            !region_contains(setting->own.orbit, beside) ||
            (setting->own.globe != NULL && region_contains(setting->own.globe, beside)))
            continue;
        const float width = edge_width(setting, image, patch);
        if (!isnan(width))
            g_array_append_val(widths, width);
    }
    if (pixel > COARSEST_PIXEL_MM || widths->len * body->patch_mm2 < LEAST_EDGE_MM2)
        return;
    const double width = statistics_quantile(&g_array_index(widths, float, 0), widths->len, 0.5);
    const double own = sqrt(fmax(width * width - pixel * pixel, 0));
    description->features[FEATURE_EDGE] = own;
    description->margin = own >= INDISTINCT_MM ? MARGIN_INDISTINCT : MARGIN_SHARP;
}

/* Away from the surface, where fat and bone blur into it. What is left of an eroded wall is known
 * by the bone on the other side. */
static void judge_contents(const Setting *setting, const Body *body, const Volume *image,
                           const Volume *mirrored, Description *description)
{
    g_autoptr(Volume) core =
        lumps_core(body->region, vec3_scale(setting->scan->normal, 0.5 * setting->slices_mm + 0.5));
    g_autoptr(GArray) points = region_points(core);
    if (points->len == 0)
        return;
    double fat = 0, calcium = 0, metal = 0;
    EACH_IN (Vec3, point, points) {
        const float hu = volume_at_point(image, *point);
        metal += hu > METAL_HU;
        fat += hu < FAT_HU && hu > GAS_HU;
        calcium += hu > CALCIUM_HU && region_contains(setting->own.orbit, *point) &&
                   !(mirrored != NULL &&
                     volume_at_point(mirrored, setting_mirrored(setting, *point)) > BONE_HU);
    }
    if (metal > 0) /* its streaks pass for both */
        return;
    description->features[FEATURE_FAT] = fat / points->len;
    description->fat = sign_of(fat >= LEAST_FAT_SHARE * points->len);
    description->calcium = sign_of(calcium * grid_voxel_mm3(&core->grid) >= LEAST_CALCIUM_MM3);
}

void tissue_describe(const Setting *setting, const Body *body, const Volume *image,
                     const Volume *mirrored, Description *description)
{
    if (description->compartment != COMPARTMENT_INTRAOCULAR)
        judge_margin(setting, body, image, description);
    if (setting->scan->modality == MODALITY_CT && !setting->findings->shielded)
        judge_contents(setting, body, image, mirrored, description);
}

#include "describe.h"

#include "orbitd/volume/region.h"
#include "shape.h"

/* A second wall is named if it has this share of the area. */
#define SECOND_WALL_SHARE 0.3

/* A muscle lies in the gap if this much of it is so far beyond where the wall was. That place is an
 * estimate, and a healthy muscle lies against it. */
#define IN_GAP_ML 0.03
#define IN_GAP_MM 1.0F

static const char *const WALL_NAMES[WALL_COUNT] = {[WALL_MEDIAL] = "medial wall",
                                                   [WALL_ROOF] = "roof",
                                                   [WALL_LATERAL] = "lateral wall",
                                                   [WALL_FLOOR] = "floor"};

static const char *const MUSCLES[MOST_MUSCLES] = {
    "inferior_rectus", "medial_rectus", "lateral_rectus", "superior_group", "superior_oblique"};

static void name_walls(Displacement *found, const double cm2[WALL_COUNT])
{
    Wall first = 0;
    for (Wall wall = 1; wall < WALL_COUNT; wall++)
        first = cm2[wall] > cm2[first] ? wall : first;
    const Wall next = (first + 1) % WALL_COUNT, last = (first + WALL_COUNT - 1) % WALL_COUNT;
    const Wall second = cm2[next] > cm2[last] ? next : last;
    found->walls[0] = WALL_NAMES[first];
    if (cm2[second] >= SECOND_WALL_SHARE * found->area_cm2)
        found->walls[1] = WALL_NAMES[second];
}

/* `gap` has the radius from which each cell is in it. */
static double ml_in_gap(const Volume *muscle, const Chart *chart, const float *gap)
{
    int voxels = 0;
    for (Span span = {0}; region_next_span(muscle, &span);)
        for (int i = 0; i < span.count; i++) {
            double radius = 0;
            const int cell =
                chart_cell(chart, vec3_step(span.point, muscle->grid.step[0], i), &radius);
            voxels +=
                muscle->voxels[span.offset + i] > REGION_LEVEL && cell >= 0 && radius > gap[cell];
        }
    return voxels * grid_voxel_mm3(&muscle->grid) / 1000;
}

/* The chart stops short of air and is smoothed, and a patch ends before the displacement does, so
 * its own volume is too small. The outline has none of these faults, but may miss a hernia. */
static double full_volume(const Comparison *with, const Patch *patch, double patch_ml)
{
    bool near[CHART_CELLS];
    patch_widen(patch, near);
    double ml = 0;
    for (int cell = 0; cell < CHART_CELLS; cell++)
        ml += near[cell] && !isnan(with->outlined_ml[cell]) ? with->outlined_ml[cell] : 0;
    return patch_ml > 0 ? fmax(patch_ml, ml) : fmin(patch_ml, ml);
}

Displacement describe_patch(const Comparison *with, bool mirrored, const Patch *patch,
                            const Findings *findings, Side side)
{
    const Chart *chart = &with->chart;
    const float *expected = with->expected, *excess = with->excess;
    Displacement found = {.from_mirror = mirrored};
    double cm2[WALL_COUNT] = {0};
    float gap[CHART_CELLS];
    for (int cell = 0; cell < CHART_CELLS; cell++)
        gap[cell] = INFINITY;
    int deepest = patch->cells[0];
    for (int i = 0; i < patch->count; i++) {
        const int cell = patch->cells[i];
        const double area = patch_cell_cm2(chart, expected, cell);
        cm2[chart_wall(cell)] += area, found.area_cm2 += area;
        found.added_ml += patch_cell_ml(chart, expected[cell], expected[cell] + excess[cell]);
        gap[cell] = expected[cell] + IN_GAP_MM + (mirrored ? 0 : shape_spread(cell));
        deepest = fabsf(excess[cell]) > fabsf(excess[deepest]) ? cell : deepest;
    }
    name_walls(&found, cm2);
    found.from = chart_point(chart, deepest, expected[deepest]);
    found.to = chart_point(chart, deepest, expected[deepest] + excess[deepest]);
    found.depth_mm =
        excess[deepest] * chart_scale(chart) / vec3_length(chart_normal(expected, deepest));
    for (int i = 0, count = 0; found.added_ml > 0 && i < MOST_MUSCLES; i++) {
        const Outline *muscle = findings_outline(findings, catalog_structure(MUSCLES[i]), side);
        if (muscle->surface != NULL && ml_in_gap(muscle->surface, chart, gap) >= IN_GAP_ML)
            found.muscles[count++] = muscle->structure;
    }
    found.area_cm2 = findings_round(found.area_cm2, 1);
    found.added_ml = findings_round(full_volume(with, patch, found.added_ml), 2);
    found.depth_mm = findings_round(found.depth_mm, 0);
    return found;
}

static void raise_one(Findings *findings, Side side, const Displacement *found)
{
    const bool outwards = found->added_ml > 0;
    g_autofree char *walls = g_strjoinv(" and ", (char **)found->walls);
    g_autoptr(GString) how = g_string_new(NULL);
    g_string_printf(how, "%s displaced %s by up to %.0f mm over %.1f cm2, %s about %.1f mL",
                    found->walls[1] != NULL ? "are" : "is", outwards ? "outwards" : "inwards",
                    fabs(found->depth_mm), found->area_cm2, outwards ? "adding" : "taking",
                    fabs(found->added_ml));
    for (int i = 0; found->muscles[i] != NULL; i++)
        g_string_append_printf(how, "%s the %s", i == 0 ? ", with" : " and",
                               found->muscles[i]->noun);
    g_string_append(how, found->muscles[0] != NULL ? " in the gap" : "");
    Flag *flag = findings_raise(findings, WALLS_FLAG, side, walls, how->str, NULL);
    flag->point = found->to;
    flag->pointed = true;
    flag->lines[0] = (Line){found->from, found->to};
}

void describe_raise(Findings *findings, Side side)
{
    const Walls *walls = &findings->walls[side];
    if (walls->count == 0)
        return;
    double cm2 = 0, ml = 0;
    for (int i = 0; i < walls->count; i++) {
        raise_one(findings, side, &walls->displaced[i]);
        cm2 += walls->displaced[i].area_cm2, ml += walls->displaced[i].added_ml;
    }
    const Outline *orbit = findings_outline(findings, catalog_subject(OF_ORBITS), side);
    measurement_set(findings_measurement(findings, orbit, "displaced_area"), side, cm2);
    measurement_set(findings_measurement(findings, orbit, "volume_added"), side, ml);
}

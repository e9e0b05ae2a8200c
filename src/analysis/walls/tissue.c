#include "tissue.h"

/* Well above half way to air: a wall too thin to be seen would otherwise count as orbit. */
#define AIR_BELOW_HU (-250.0F)
#define FAT_BELOW_HU (-30.0F)
#define BONE_FROM_HU 200.0F

#define STEP_MM 0.5
#define FURTHEST_MM 11.0
#define LEAST_SINUS_MM 4.0

static float hu_at(const Chart *chart, const Volume *image, int cell, double radius)
{
    return volume_at_point(image, chart_point(chart, cell, radius));
}

static bool is_fat(float hu)
{
    return hu > AIR_BELOW_HU && hu < FAT_BELOW_HU;
}

/* Elsewhere fat runs on through the fissures in health. */
static bool borders_sinus(int cell)
{
    return chart_wall(cell) == WALL_FLOOR || chart_wall(cell) == WALL_MEDIAL;
}

static double shift_of(const Chart *chart, const Volume *image, int cell)
{
    const double radius = chart->radius[cell];
    double shift = 0;
    while (-shift < fmin(FURTHEST_MM, radius - STEP_MM) &&
           hu_at(chart, image, cell, radius + shift) <= AIR_BELOW_HU)
        shift -= STEP_MM;
    if (shift < 0)
        return shift + STEP_MM / 2;
    while (shift < FURTHEST_MM && borders_sinus(cell) &&
           is_fat(hu_at(chart, image, cell, radius + shift)))
        shift += STEP_MM;
    return fmax(shift - STEP_MM / 2, 0);
}

void tissue_follow(Chart *chart, const Volume *image)
{
    for (int cell = 0; cell < CHART_CELLS; cell++)
        if (!isnan(chart->radius[cell]))
            chart->radius[cell] += (float)shift_of(chart, image, cell);
}

bool tissue_is_sinus(const Chart *chart, const Volume *image, int cell, double radius)
{
    for (int step = 0; step * STEP_MM <= LEAST_SINUS_MM; step++)
        if (!(hu_at(chart, image, cell, radius + step * STEP_MM) <= AIR_BELOW_HU))
            return false;
    return true;
}

bool tissue_lies_between(const Chart *chart, const Volume *image, int cell, double from, double to,
                         Tissue tissue)
{
    for (int step = 0; from + step * STEP_MM <= to; step++) {
        const float hu = hu_at(chart, image, cell, from + step * STEP_MM);
        if (tissue == TISSUE_FAT ? is_fat(hu) : hu >= BONE_FROM_HU)
            return true;
    }
    return false;
}

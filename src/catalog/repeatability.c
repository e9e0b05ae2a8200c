#include "orbitd/catalog/repeatability.h"

#include "orbitd/catalog/findings.h"

#define THIN_CT_MM (3 + SCAN_ROUNDING_MM)

typedef struct {
    const char *name;                /* of the measure */
    const char *const structures[6]; /* ends with NULL */
    bool relative;                   /* the limits are shares of the earlier value */
    double limits[2][2];             /* CT and MRI, each thin and thick; 0 if it is not followed */
} Row;

#define MUSCLES                                                                                    \
    {"medial_rectus", "lateral_rectus", "inferior_rectus", "superior_group", "superior_oblique"}

/* docs/follow-up.md tells where these come from, and how to measure them again. */
static const Row ROWS[] = {
    {"protrusion", {"globe"}, false, {{0.5, 1.4}, {1.0, 1.0}}},
    {"thickness", MUSCLES, false, {{0.5, 0}, {0.8, 0}}},
    {"volume", MUSCLES, true, {{0.39, 0}, {0.19, 0}}},
    {"volume", {"fat"}, true, {{0.05, 0}, {0.05, 0}}},
    {"volume", {"orbit"}, true, {{0.02, 0.05}, {0.03, 0.04}}},
    {"volume", {"mass"}, true, {{0.16, 0.23}, {0, 0}}},
    {NULL},
};

double repeatability_of(const Measure *measure, Modality modality, double slices_mm, double before)
{
    const bool thick = slices_mm > (modality == MODALITY_CT ? THIN_CT_MM : SCAN_THIN_MR_MM);
    EACH_ROW (row, ROWS) {
        const double limit = row->limits[modality][thick];
        if (limit > 0 && g_str_equal(row->name, measure->name) &&
            g_strv_contains(row->structures, measure->structure))
            return findings_round(row->relative ? limit * before : limit, measure->unit->places);
    }
    return NAN;
}

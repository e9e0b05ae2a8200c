#include "orbits.h"

#include "measure/intrusions.h"
#include "orbitd/base/parallel.h"

/* A mass that is denser than this on average may be a stone or a piece of glass itself. */
#define DENSEST_TUMOUR_HU 200.0

typedef struct {
    const Scan *scan;
    const Pose *pose;
    const Drawing *orbits, *globes;
    const GPtrArray *tumours;
    bool moved;
    Contents found[SIDE_COUNT];
} Search;

static bool search_side(void *context, int side, G_GNUC_UNUSED GError **error)
{
    Search *search = context;
    const Drawing *orbit = &search->orbits[side], *globe = &search->globes[side];
    const bool has_globe = globe->volume_ml >= catalog_subject(OF_GLOBES)->smallest_ml;
    if (orbit->volume_ml > catalog_subject(OF_ORBITS)->smallest_ml)
        search->found[side] = intrusions_find(search->scan, search->pose, side, orbit,
                                              has_globe ? globe->region : NULL, search->tumours,
                                              search->moved ? CONTENTS_TEAR_MM : 0);
    return true;
}

static void judge(Findings *findings, const char *flag, Side side, Spot spot, const char *why_not)
{
    findings_sought(findings, flag, side, why_not);
    if (spot.found)
        flag_point_at(findings_raise(findings, flag, side, NULL), spot.point);
}

void judge_orbits(const Scan *scan, const Drawing *orbits, const Drawing *globes,
                  char *const unseen[SIDE_COUNT], bool moved, Findings *findings)
{
    g_autoptr(GPtrArray) tumours = g_ptr_array_new_null_terminated(1, NULL, true);
    EACH (const Outline, mass, findings->outlines)
        if (mass->structure == catalog_subject(OF_MASSES) &&
            findings_value(findings, mass, "density") < DENSEST_TUMOUR_HU)
            g_ptr_array_add(tumours, mass->surface);
    Search search = {scan, &findings->pose, orbits, globes, tumours, .moved = moved};
    parallel_for(SIDE_COUNT, search_side, &search, NULL);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const char *why_not = moved ? UNSOUGHT_MOVED : unseen[side] ? UNSOUGHT_UNSEEN : NULL;
        judge(findings, "foreign_body_in_orbit", side, search.found[side].dense, why_not);
        judge(findings, "gas_in_orbit", side, search.found[side].gas, why_not);
    }
}

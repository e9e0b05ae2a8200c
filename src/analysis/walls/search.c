/* Two orbits that differ do not tell which is broken, and the training heads' shape is a loose fit
 * for anyone. So a wall must depart from the mirror image and, the same way, from that shape; or
 * far from the shape alone. */
#include "search.h"

#include "compare.h"
#include "describe.h"
#include "orbitd/base/parallel.h"
#include "orbitd/volume/scan.h"
#include "shape.h"
#include "tissue.h"

/* Only what lies further than this from the mirror image is scored. The shape alone is allowed its
 * own spread besides. */
#define TOLERANCE_MM 1.0F
/* Beside the mirror image, the shape need only agree by so much less. */
#define AGREEMENT_MM 0.5F
/* A patch that was found is measured out to here. */
#define EDGE_MM 0.75

/* Against the mirror image, either way: twice the highest score of a healthy training head, and
 * more on thick slices, which vary more. Those heads made the shape and fit it too well, so its
 * limit is a little over half the median score of their fractures of 2 mL. `python -m training
 * evaluate --only walls` prints both. */
static const WallScores THIN_LIMITS = {0.1, 0.4, 0.1}, THICK_LIMITS = {0.24, 0.4, NAN};

/* On thicker slices the floor cannot be told from fluid under it. */
#define THICKEST_MM 3.0

typedef struct {
    Findings *findings;
    const Drawing *drawings;
    bool moved, thick, both;
    Orbit orbits[SIDE_COUNT];
} Search;

static bool take_orbit(void *context, int side, G_GNUC_UNUSED GError **error)
{
    Search *search = context;
    Findings *findings = search->findings;
    Orbit *orbit = &search->orbits[side];
    const bool seen = findings_outline(findings, catalog_subject(OF_ORBITS), side)->reason == NULL;
    orbit->drawing = &search->drawings[side];
    if (!seen || !compare_with_shape(orbit, &findings->pose, side)) {
        orbit->drawing = NULL;
        findings_sought(findings, WALLS_FLAG, side,
                        search->moved ? UNSOUGHT_MOVED : UNSOUGHT_UNSEEN);
    }
    return true;
}

/* Gas or a mass also pushes an outline inwards, so bone must lie there, or under a floor that is
 * too thin to see, the sinus. On thick slices a network follows fluid into a sinus, so fat must. */
static bool image_agrees(const Search *search, const Orbit *orbit, const Comparison *with, int cell,
                         float sign)
{
    const double was = with->expected[cell] + sign * TOLERANCE_MM, is = with->chart.radius[cell];
    const Volume *image = orbit->drawing->image;
    if (sign > 0)
        return !search->thick ||
               tissue_lies_between(&with->chart, image, cell, was, is, TISSUE_FAT);
    return tissue_lies_between(&with->chart, image, cell, is, was, TISSUE_BONE) ||
           (chart_wall(cell) == WALL_FLOOR && tissue_is_sinus(&with->chart, image, cell, was));
}

/* Whether it is this orbit, more than the other, that departs from the shape in a patch. */
static bool is_the_odd_one(const Search *search, const Patch *patch, float sign)
{
    double sum = 0;
    for (int i = 0; i < patch->count; i++)
        for (Side side = 0; side < SIDE_COUNT; side++) {
            const float excess = search->orbits[side].shape.excess[patch->cells[i]];
            sum += isnan(excess) ? 0 : excess;
        }
    return sign * sum > 0;
}

/* Gives the score of the largest patch, outwards for a `sign` of 1 or inwards for -1, and leaves a
 * seed in each that reaches the limit. */
static double score(const Search *search, const Orbit *orbit, Comparison *with, float sign,
                    double limit)
{
    const bool mirrored = with == &orbit->other;
    float departure[CHART_CELLS], unvisited[CHART_CELLS];
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        const float agreed =
            sign * orbit->shape.excess[cell] + (mirrored ? AGREEMENT_MM : -shape_spread(cell));
        const float mm = isnan(agreed) ? NAN : MIN(agreed, sign * with->excess[cell]);
        departure[cell] = unvisited[cell] =
            mm > TOLERANCE_MM && image_agrees(search, orbit, with, cell, sign) ? mm : 0;
    }
    double largest = 0;
    Patch patch;
    for (int first = 0; first < CHART_CELLS; first++) {
        patch_take(unvisited, first, TOLERANCE_MM, &patch);
        Seed seed = {first, sign, 0};
        for (int i = 0; i < patch.count; i++) {
            const int cell = patch.cells[i];
            seed.score_ml +=
                sign * patch_cell_ml(&with->chart, with->expected[cell] + sign * TOLERANCE_MM,
                                     with->expected[cell] + sign * departure[cell]);
            seed.cell = departure[cell] > departure[seed.cell] ? cell : seed.cell;
        }
        if (mirrored && !is_the_odd_one(search, &patch, sign))
            continue;
        largest = fmax(largest, seed.score_ml);
        if (seed.score_ml >= limit && with->seed_count < MOST_DISPLACEMENTS)
            with->seeds[with->seed_count++] = seed;
    }
    return findings_round(largest, 2);
}

static WallScores judge(const Search *search, Orbit *orbit)
{
    const WallScores *limits = search->thick ? &THICK_LIMITS : &THIN_LIMITS;
    WallScores scores = {NAN, NAN, NAN};
    if (search->both)
        scores.beyond_other_ml = score(search, orbit, &orbit->other, 1, limits->beyond_other_ml);
    scores.beyond_shape_ml = score(search, orbit, &orbit->shape, 1, limits->beyond_shape_ml);
    if (search->both && !search->thick)
        scores.within_other_ml = score(search, orbit, &orbit->other, -1, limits->within_other_ml);
    return scores;
}

/* A gap between the two orbits may score on both, one way and the other. It is the one's that
 * scores more. */
static bool is_the_others(const Patch *patch, Seed seed, const Comparison *other)
{
    for (int i = 0; i < other->seed_count; i++)
        for (int n = 0; n < patch->count; n++)
            if (patch->cells[n] == other->seeds[i].cell && other->seeds[i].score_ml > seed.score_ml)
                return true;
    return false;
}

/* A seed that lies in a patch which is `measured` already gives no other. `other` is the same
 * comparison from the other side, or NULL for that with the shape. */
static void measure(const Comparison *with, const Comparison *other, bool measured[CHART_CELLS],
                    Findings *findings, Side side)
{
    Walls *walls = &findings->walls[side];
    for (int i = 0; i < with->seed_count && walls->count < MOST_DISPLACEMENTS; i++) {
        const Seed seed = with->seeds[i];
        if (measured[seed.cell])
            continue;
        float unvisited[CHART_CELLS];
        for (int cell = 0; cell < CHART_CELLS; cell++)
            unvisited[cell] = measured[cell] ? NAN : seed.sign * with->excess[cell];
        Patch patch;
        patch_take(unvisited, seed.cell, EDGE_MM, &patch);
        if (other != NULL && is_the_others(&patch, seed, other))
            continue;
        for (int n = 0; n < patch.count; n++)
            measured[patch.cells[n]] = true;
        walls->displaced[walls->count++] =
            describe_patch(with, other != NULL, &patch, findings, side);
    }
}

/* The shape alone counts only where the other orbit is no guide. */
static void report(const Search *search, Side side)
{
    Findings *findings = search->findings;
    const Orbit *orbit = &search->orbits[side], *other = &search->orbits[SIDE_LEFT - side];
    const bool by_shape = !search->both || other->shape.seed_count > 0;
    bool measured[CHART_CELLS] = {0};
    if (by_shape)
        measure(&orbit->shape, NULL, measured, findings, side);
    measure(&orbit->other, &other->other, measured, findings, side);
    findings->walls[side].searched = true;
    /* A large fracture is still flagged on thick slices, but its absence says little. */
    findings_sought(findings, WALLS_FLAG, side, search->thick ? UNSOUGHT_THICK : NULL);
    describe_raise(findings, side);
}

static void offer_mirror(const Search *search, Walls walls[SIDE_COUNT], Side side)
{
    const Orbit *orbit = &search->orbits[side], *other = &search->orbits[SIDE_LEFT - side];
    walls[side].mirrored = other->drawing != NULL && walls[SIDE_LEFT - side].count == 0;
    walls[side].mirror_mm = search->both ? compare_mean_distance(&orbit->other) : NAN;
    if (walls[side].mirrored)
        walls[side].mirror = compare_mirror_grid(orbit, other);
}

void walls_search(Findings *findings, const Drawing orbits[SIDE_COUNT], bool moved)
{
    g_autofree Search *search = g_new0(Search, 1);
    search->findings = findings, search->drawings = orbits, search->moved = moved;
    search->thick = findings->slices_mm > THICKEST_MM + SCAN_ROUNDING_MM;
    parallel_for(SIDE_COUNT, take_orbit, search, NULL);
    Orbit *right = &search->orbits[SIDE_RIGHT], *left = &search->orbits[SIDE_LEFT];
    search->both = right->drawing != NULL && left->drawing != NULL;
    if (search->both)
        compare_with_each_other(right, left);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (search->orbits[side].drawing != NULL)
            findings->walls[side].scores = judge(search, &search->orbits[side]);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (search->orbits[side].drawing != NULL)
            report(search, side);
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (search->orbits[side].drawing != NULL)
            offer_mirror(search, findings->walls, side);
}

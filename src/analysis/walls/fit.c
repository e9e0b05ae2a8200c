/* Gauss-Newton steps with Tukey's weights. A small move of the frame changes each radius nearly as
 * it does on the mean shape, so one table of slopes serves every orbit. */
#include "fit.h"

#include "shape.h"

enum {
    SHIFT = 0,
    TURN = 3,
    RIGID_COUNT = 6,
    SCALE = RIGID_COUNT,
    MODES,
    UNKNOWN_COUNT = MODES + SHAPE_MODE_COUNT,
    REWEIGHTINGS = 4
};

/* In each round, a wall that lies so far off has no weight. The chart is redrawn between them. */
static const double CUTOFFS_MM[] = {6, 2.5, 1.5};

/* What a standard deviation of a mode costs, in squared mm of one cell. It is low, since the labels
 * descend from one template and vary less than heads do. */
#define MODE_COST 3.0
/* Keeps a step finite where few walls were met. */
#define STEP_COST 1.0
/* Turns and scaling are counted by how far they move a wall. */
#define LEVER_MM 20.0

typedef double Unknowns[UNKNOWN_COUNT];

static void mean_radii(float radius[CHART_CELLS])
{
    for (int cell = 0; cell < CHART_CELLS; cell++)
        radius[cell] = SHAPE_MEAN[cell] > 0 ? (float)SHAPE_MEAN[cell] * SHAPE_UNIT_MM : NAN;
}

/* How much each unknown lessens a cell's excess over the target. */
static void *make_slopes(G_GNUC_UNUSED void *unused)
{
    static Unknowns slopes[CHART_CELLS];
    float mean[CHART_CELLS];
    mean_radii(mean);
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        const Vec3 lever = vec3_scale(chart_place(cell, mean[cell]), 1 / LEVER_MM);
        const Vec3 normal = chart_normal(mean, cell);
        const Vec3 turn = vec3_cross(lever, normal);
        const double moves[MODES] = {
            normal.x, normal.y, normal.z, turn.x, turn.y, turn.z, vec3_dot(normal, lever)};
        for (int i = 0; i < UNKNOWN_COUNT; i++)
            slopes[cell][i] =
                i < MODES ? moves[i] : (float)SHAPE_MODES[i - MODES][cell] * SHAPE_UNIT_MM;
    }
    return slopes;
}

static const double *slopes_of(int cell)
{
    static GOnce once = G_ONCE_INIT;
    const Unknowns *slopes = g_once(&once, make_slopes, NULL);
    return slopes[cell];
}

static double effect(int cell, const Unknowns step, int first, int end)
{
    const double *slopes = slopes_of(cell);
    double sum = 0;
    for (int i = first; i < end; i++)
        sum += slopes[i] * step[i];
    return sum;
}

/* The matrix is positive definite, so no pivot is sought. The answer replaces `right`. */
static void solve(Unknowns matrix[], Unknowns right, int count)
{
    for (int pivot = 0; pivot < count; pivot++)
        for (int row = 0; row < count; row++) {
            const double share = row == pivot ? 0 : matrix[row][pivot] / matrix[pivot][pivot];
            for (int column = pivot; column < count; column++)
                matrix[row][column] -= share * matrix[pivot][column];
            right[row] -= share * right[pivot];
        }
    for (int row = 0; row < count; row++)
        right[row] /= matrix[row][row];
}

/* Of the first `count` unknowns, with the weights that `step` leaves. */
static void improve(const Chart *chart, const float *target, double cutoff, int count,
                    Unknowns step)
{
    Unknowns matrix[UNKNOWN_COUNT] = {0}, right = {0};
    for (int i = 0; i < count; i++)
        matrix[i][i] = i < MODES ? STEP_COST : MODE_COST;
    for (int cell = 0; cell < CHART_CELLS; cell++) {
        const double excess = chart->radius[cell] - target[cell];
        const double off = (excess - effect(cell, step, 0, count)) / cutoff;
        if (!(fabs(off) < 1))
            continue;
        const double weight = (1 - off * off) * (1 - off * off), *slopes = slopes_of(cell);
        for (int i = 0; i < count; i++) {
            right[i] += weight * slopes[i] * excess;
            for (int j = 0; j < count; j++)
                matrix[i][j] += weight * slopes[i] * slopes[j];
        }
    }
    solve(matrix, right, count);
    memcpy(step, right, sizeof right);
}

static void set_scale(Grid *frame, double scale)
{
    for (int axis = 0; axis < 3; axis++)
        frame->step[axis] = vec3_scale(vec3_unit(frame->step[axis]), scale);
}

/* Turning about one axis after another keeps them at right angles. */
static void move(Chart *chart, const Unknowns step)
{
    Grid *frame = &chart->frame;
    frame->origin = grid_point(frame, step[SHIFT], step[SHIFT + 1], step[SHIFT + 2]);
    for (int axis = 0; axis < 3; axis++) {
        const double angle = step[TURN + axis] / LEVER_MM;
        const Vec3 next = frame->step[(axis + 1) % 3], last = frame->step[(axis + 2) % 3];
        frame->step[(axis + 1) % 3] = vec3_step(vec3_scale(next, cos(angle)), last, sin(angle));
        frame->step[(axis + 2) % 3] = vec3_step(vec3_scale(last, cos(angle)), next, -sin(angle));
    }
    set_scale(frame, chart_scale(chart) * exp(step[SCALE] / LEVER_MM));
}

/* `step` is left with the modes. */
static void fit(Chart *chart, const Volume *orbit, const float *target, int count, Unknowns step)
{
    chart_draw(chart, orbit, target);
    for (size_t round = 0; round < G_N_ELEMENTS(CUTOFFS_MM); round++) {
        memset(step, 0, MODES * sizeof *step);
        for (int i = 0; i < REWEIGHTINGS; i++)
            improve(chart, target, CUTOFFS_MM[round], count, step);
        move(chart, step);
        chart_draw(chart, orbit, target);
    }
}

void fit_to_shape(Chart *chart, const Volume *orbit, float expected[CHART_CELLS])
{
    mean_radii(expected);
    Unknowns step = {0};
    fit(chart, orbit, expected, UNKNOWN_COUNT, step);
    for (int cell = 0; cell < CHART_CELLS; cell++)
        expected[cell] += (float)effect(cell, step, MODES, UNKNOWN_COUNT);
}

void fit_to_other(Chart *chart, const Volume *orbit, const Chart *other)
{
    set_scale(&chart->frame, chart_scale(other));
    fit(chart, orbit, other->radius, RIGID_COUNT, (Unknowns){0});
}

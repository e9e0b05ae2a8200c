/* A NIfTI file as a stack of slices, within the limits that hold for DICOM. */
#include "nifti_stack.h"

#include "sweeps.h"
#include "values.h"

#define SAME_STEP_SHARE 0.01
/* Of MR's signal. Interpolation leaves a little below zero. */
#define MOST_NEGATIVE_SHARE 0.02

enum {
    SURVEYED_SLICES = 16,
    MOST_LABELS = 64,
};

static bool is_flat_across(const Grid *grid, int axis)
{
    const Vec3 one = grid->step[(axis + 1) % 3], other = grid->step[(axis + 2) % 3];
    return fabs(vec3_dot(vec3_unit(one), vec3_unit(other))) < COSINE_TOLERANCE;
}

/* Tools reorder the axes, so the last is not always the one along which the slices were taken.
 * That one leaves square pixels, or else is the coarsest. */
static double likeness_to_slices(const Grid *grid, int axis)
{
    const double sides =
        vec3_length(grid->step[(axis + 1) % 3]) / vec3_length(grid->step[(axis + 2) % 3]);
    if (!is_flat_across(grid, axis))
        return 0;
    return fabs(sides - 1) < SAME_STEP_SHARE ? INFINITY : vec3_length(grid->step[axis]);
}

static bool choose_axes(NiftiStack *stack, GError **error)
{
    const Grid *grid = nifti_grid(stack->file);
    int across = 2;
    for (int axis = 1; axis >= 0; axis--)
        if (likeness_to_slices(grid, axis) > likeness_to_slices(grid, across))
            across = axis;
    stack->axis[0] = across == 0 ? 1 : 0;
    stack->axis[1] = across == 2 ? 1 : 2;
    stack->axis[2] = across;
    return is_flat_across(grid, across) ||
           error_set(error, ERROR_UNSUITABLE,
                     "has no two axes at right angles, as after a registration. Use the scan as "
                     "it was converted.");
}

static bool read_slice(void *source, int slice, Rows rows, float *pixels,
                       G_GNUC_UNUSED GError **error)
{
    const Series *series = source;
    const NiftiStack *stack = series->nifti;
    const Scan *scan = &series->scan;
    const Grid *grid = nifti_grid(stack->file);
    const size_t strides[3] = {1, grid_offset(grid, 0, 1, 0), grid_offset(grid, 0, 0, 1)};
    size_t first = strides[stack->axis[2]] * (stack->reversed ? scan->count - 1 - slice : slice);
    first += strides[stack->axis[1]] * rows.first;
    for (int row = 0; row < rows.count; row++, pixels += scan->columns) {
        nifti_values(stack->file, first, strides[stack->axis[0]], scan->columns, pixels);
        if (scan->modality == MODALITY_CT)
            values_clear_undeclared_padding(pixels, scan->columns);
        first += strides[stack->axis[1]];
    }
    return true;
}

static void build_scan(Series *series, Modality modality)
{
    NiftiStack *stack = series->nifti;
    const Grid *grid = nifti_grid(stack->file);
    const int *axis = stack->axis, count = grid->size[axis[2]];
    const Vec3 across = grid->step[axis[0]], down = grid->step[axis[1]], up = grid->step[axis[2]];
    const Vec3 normal = vec3_unit(vec3_cross(across, down));
    stack->reversed = vec3_dot(up, normal) < 0;
    stack->slices = g_new(ScanSlice, count);
    for (int i = 0; i < count; i++)
        stack->slices[stack->reversed ? count - 1 - i : i] =
            (ScanSlice){.position = vec3_step(grid->origin, up, i)};
    series->scan = (Scan){
        .modality = modality,
        .columns = grid->size[axis[0]],
        .rows = grid->size[axis[1]],
        .column_step = across,
        .row_step = vec3_scale(vec3_cross(normal, vec3_unit(across)), vec3_length(down)),
        .normal = normal,
        .count = count,
        .slices = stack->slices,
        .read = read_slice,
        .source = series,
    };
}

static bool check_limits(const Scan *scan, GError **error)
{
    if (MIN(scan->count, MIN(scan->columns, scan->rows)) < 2)
        return error_set(error, ERROR_UNSUITABLE, "is a single image; a volume needs a stack.");
    if (MAX(scan->columns, scan->rows) > SERIES_MAX_SIDE || scan->count > SERIES_MAX_IMAGES)
        return error_set(error, ERROR_UNSUITABLE,
                         "has more than %d rows or columns, or more than %d slices.",
                         SERIES_MAX_SIDE, SERIES_MAX_IMAGES);
    const double wide = vec3_length(scan->column_step), high = vec3_length(scan->row_step);
    const double step = scan_height(scan, 1) - scan_height(scan, 0);
    if (fmin(wide, high) < MIN_PIXEL_MM || fmax(wide, high) > MAX_PIXEL_MM || step <= SAME_DEPTH_MM)
        return error_set(error, ERROR_UNSUITABLE,
                         "states voxels of %g x %g x %g mm. Its spacing or its unit is wrong.",
                         wide, high, step);
    return vec3_length(scan->slices[0].position) <= MAX_COORDINATE_MM ||
           error_set(error, ERROR_UNSUITABLE, "states an impossible position.");
}

typedef struct {
    float values[MOST_LABELS + 1];
    int distinct;
    double negative, positive; /* the sums of each */
} Survey;

static void survey_pixel(Survey *survey, float pixel)
{
    survey->negative += pixel < 0 ? pixel : 0;
    survey->positive += pixel > 0 ? pixel : 0;
    if (survey->distinct > MOST_LABELS || isnan(pixel))
        return;
    for (int i = 0; i < survey->distinct; i++)
        if (survey->values[i] == pixel)
            return;
    survey->values[survey->distinct++] = pixel;
}

/* No header says what the file shows. The analysis itself refuses MR that is given as CT, but
 * takes zero in MR for no signal, and would measure shifted values wrongly. */
static bool check_content(const Scan *scan, GError **error)
{
    const size_t area = (size_t)scan->columns * scan->rows;
    g_autofree float *pixels = g_new0(float, area);
    Survey survey = {0};
    for (int slice = 0; slice < scan->count; slice += 1 + scan->count / SURVEYED_SLICES) {
        scan_read(scan, slice, pixels, NULL);
        for (size_t i = 0; i < area; i++)
            survey_pixel(&survey, pixels[i]);
    }
    if (survey.distinct <= MOST_LABELS)
        return error_set(error, ERROR_UNSUITABLE,
                         "has too few different values for a scan: it is a label map, or blank.");
    return scan->modality == MODALITY_CT ||
           -survey.negative < MOST_NEGATIVE_SHARE * survey.positive ||
           error_set(error, ERROR_UNSUITABLE,
                     "has many values below zero, which MRI has not. If it is CT, give --modality "
                     "CT. If it was normalised, use the scan as it was converted.");
}

bool nifti_stack_read(Series *series, const char *path, Modality modality, GError **error)
{
    Nifti *file = nifti_open(path, error);
    if (file == NULL)
        return false;
    series->nifti = g_new(NiftiStack, 1);
    *series->nifti = (NiftiStack){.file = file};
    if (!choose_axes(series->nifti, error))
        return false;
    build_scan(series, modality);
    if (check_limits(&series->scan, error) && nifti_load_voxels(file, error) &&
        check_content(&series->scan, error))
        return true;
    series->scan = (Scan){0};
    return false;
}

void nifti_stack_free(NiftiStack *stack)
{
    nifti_free(stack->file);
    g_free(stack->slices);
    g_free(stack);
}

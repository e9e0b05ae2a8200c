/* A model folder's manifest.json, checked. */
#include "orbitd/model/model.h"

enum {
    FORMAT = 1,
    LARGEST_SIDE = 256
};

static bool unpack(json_t *value, const char *where, GError **error, const char *format, ...)
{
    json_error_t cause;
    va_list arguments;
    va_start(arguments, format);
    int failed = json_vunpack_ex(value, &cause, 0, format, arguments);
    va_end(arguments);
    return !failed || error_set(error, ERROR_MODEL, "%s: %s", where, cause.text);
}

static bool has_items(const json_t *list, const char *key, size_t most, GError **error)
{
    return (json_array_size(list) >= 1 && json_array_size(list) <= most) ||
           error_set(error, ERROR_MODEL, "%s must be a list of 1 to %zu items", key, most);
}

static bool read_window(json_t *item, Window *window, GError **error)
{
    const char *modality = NULL;
    if (!unpack(item, "input.windows", error, "{s:s, s:F, s:F}", "modality", &modality, "low",
                &window->low, "high", &window->high))
        return false;
    window->modality = g_str_equal(modality, "MR") ? MODALITY_MR : MODALITY_CT;
    if (window->modality == MODALITY_CT && !g_str_equal(modality, "CT"))
        return error_set(error, ERROR_MODEL, "input.windows: modality must be CT or MR");
    return window->low < window->high ||
           error_set(error, ERROR_MODEL, "input.windows: low must be less than high");
}

static bool read_frame(const char *name, Frame *frame, GError **error)
{
    static const char *const names[] = {
        [FRAME_PATIENT] = "patient", [FRAME_EYE] = "eye", [FRAME_SLICES] = "slices"};
    for (*frame = 0; *frame < G_N_ELEMENTS(names); ++*frame)
        if (g_str_equal(name, names[*frame]))
            return true;
    return error_set(error, ERROR_MODEL, "input.frame must be patient, eye or slices");
}

static bool read_input(json_t *value, ModelInput *input, GError **error)
{
    const char *frame = NULL;
    json_t *windows = NULL;
    int coverage = 0, mask = 0, *size = input->size;
    Vec3 *centre = &input->centre_mm;
    if (!unpack(value, "input", error, "{s:s, s:F, s:[iii!], s:[FFF!], s:o, s:b, s?b}", "frame",
                &frame, "spacing_mm", &input->spacing_mm, "size", &size[0], &size[1], &size[2],
                "centre_mm", &centre->x, &centre->y, &centre->z, "windows", &windows,
                "coverage_channel", &coverage, "mask_channel", &mask) ||
        !read_frame(frame, &input->frame, error) ||
        !has_items(windows, "input.windows", MODEL_MOST_WINDOWS, error))
        return false;
    input->coverage_channel = coverage;
    input->mask_channel = mask;
    if (input->spacing_mm < 0.2 || input->spacing_mm > 8)
        return error_set(error, ERROR_MODEL, "input.spacing_mm must be from 0.2 to 8");
    if (vec3_length(*centre) > 100)
        return error_set(error, ERROR_MODEL, "input.centre_mm must be within 100 mm of the eye");
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] <= 0 || size[axis] > LARGEST_SIDE || size[axis] % MODEL_SIZE_MULTIPLE != 0)
            return error_set(error, ERROR_MODEL, "input.size must be multiples of %d up to %d",
                             MODEL_SIZE_MULTIPLE, LARGEST_SIDE);
    input->window_count = (int)json_array_size(windows);
    for (int i = 0; i < input->window_count; i++)
        if (!read_window(json_array_get(windows, i), &input->windows[i], error))
            return false;
    return true;
}

static bool read_members(json_t *list, Model *model, GError **error)
{
    if (!has_items(list, "members", MODEL_MOST_MEMBERS, error))
        return false;
    model->member_count = (int)json_array_size(list);
    for (int i = 0; i < model->member_count; i++) {
        ModelMember *member = &model->members[i];
        if (!unpack(json_array_get(list, i), "members", error, "{s:s, s:s}", "file", &member->file,
                    "sha256", &member->sha256))
            return false;
        if (strchr(member->file, '/') != NULL)
            return error_set(error, ERROR_MODEL, "members: file must be a name within the folder");
    }
    return true;
}

static bool read_outputs(const json_t *list, Model *model, GError **error)
{
    if (!has_items(list, "outputs", MODEL_MOST_LABELS, error))
        return false;
    model->label_count = (int)json_array_size(list);
    for (int i = 0; i < model->label_count; i++)
        if (!unpack(json_array_get(list, i), "outputs", error, "s", &model->labels[i]))
            return false;
    return true;
}

static bool read_document(Model *model, GError **error)
{
    int64_t format = json_member_int(model->manifest, "format");
    if (format != FORMAT)
        return error_set(error, ERROR_MODEL, "format must be %d for this version of orbitd",
                         FORMAT);
    model->graph_search = json_member_flag(model->manifest, "graph_search");
    model->bare_fat = json_member_flag(model->manifest, "bare_fat");
    model->rim_entrance = json_member_flag(model->manifest, "rim_entrance");
    model->unexplained_masses = json_member_flag(model->manifest, "unexplained_masses");
    model->small_globe_certainty =
        json_number_value(json_object_get(model->manifest, "small_globe_certainty"));
    model->thickest_mr_mm = fmax(
        json_number_value(json_object_get(model->manifest, "thickest_mr_mm")), SCAN_THIN_MR_MM);
    ModelInfo *info = &model->info;
    json_t *input = NULL, *members = NULL, *outputs = NULL;
    return unpack(model->manifest, "top level", error, "{s:s, s:s, s:s, s:s, s:o, s:o, s:o}",
                  "name", &info->name, "version", &info->version, "trained_on", &info->trained_on,
                  "evaluated_on", &info->evaluated_on, "input", &input, "members", &members,
                  "outputs", &outputs) &&
           read_input(input, &model->input, error) && read_members(members, model, error) &&
           read_outputs(outputs, model, error);
}

static char *checksum_of_members(const Model *model)
{
    g_autoptr(GString) digests = g_string_new(NULL);
    for (int i = 0; i < model->member_count; i++)
        g_string_append(digests, model->members[i].sha256);
    g_string_ascii_down(digests);
    return model->member_count == 1
               ? g_strdup(digests->str)
               : g_compute_checksum_for_string(G_CHECKSUM_SHA256, digests->str, -1);
}

Model *model_open(const char *folder, GError **error)
{
    g_autofree char *path = g_build_filename(folder, "manifest.json", NULL);
    g_autoptr(Model) model = g_new0(Model, 1);
    json_error_t cause;
    model->folder = g_strdup(folder);
    model->manifest = json_load_file(path, JSON_REJECT_DUPLICATES, &cause);
    if (model->manifest != NULL && read_document(model, error)) {
        model->info.sha256 = model->sha256 = checksum_of_members(model);
        return g_steal_pointer(&model);
    }
    if (model->manifest != NULL)
        g_prefix_error(error, "%s: ", path);
    else if (cause.line < 1)
        error_set(error, ERROR_MODEL, "%s", cause.text);
    else
        error_set(error, ERROR_MODEL, "%s:%d: %s", path, cause.line, cause.text);
    return NULL;
}

void model_free(Model *model)
{
    for (int i = 0; i < model->member_count; i++)
        network_free(model->members[i].network);
    json_decref(model->manifest);
    g_free(model->folder);
    g_free(model->sha256);
    g_free(model->evaluated_on);
    g_free(model);
}

#include "orbitd/model/model.h"

#include "encode.h"
#include "orbitd/volume/statistics.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>

/* OpenSSL uses the processor's SHA instructions, and so is several times faster than GLib. */
static char *checksum_of(const char *bytes, size_t length)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    char text[2 * sizeof digest + 1] = "";
    if (SHA256((const unsigned char *)bytes, length, digest) != NULL)
        OPENSSL_buf2hexstr_ex(text, sizeof text, NULL, digest, sizeof digest, '\0');
    return g_strdup(text);
}

/* The bytes that were checked are the bytes that are loaded. */
static bool load_member(const char *folder, ModelMember *member, NetworkOptions options,
                        GError **error)
{
    g_autofree char *path = g_build_filename(folder, member->file, NULL);
    g_autofree char *bytes = NULL;
    g_autoptr(GError) cause = NULL;
    size_t length = 0;
    if (!g_file_get_contents(path, &bytes, &length, &cause))
        return error_set(error, ERROR_MODEL, "%s", cause->message);
    g_autofree char *digest = checksum_of(bytes, length);
    if (g_ascii_strcasecmp(digest, member->sha256) != 0)
        return error_set(
            error, ERROR_MODEL,
            "%s fails its checksum: it is damaged, or not the file that the manifest names", path);
    member->network = network_load(bytes, length, options, error);
    if (member->network == NULL)
        g_prefix_error(error, "%s cannot be loaded: ", path);
    return member->network != NULL;
}

static bool run_blank(const Model *model, const int size[3], GError **error)
{
    const ModelInput *input = &model->input;
    Grid grid = {.size = {size[0], size[1], size[2]}};
    g_autoptr(Volume) blank = volume_new(&grid);
    Tensor given = encode_image(input, input->windows[0].modality, blank, blank), result = {0};
    bool ok = true;
    for (int i = 0; ok && i < model->member_count; i++) {
        ok = network_run(model->members[i].network, &given, &result, error);
        g_clear_pointer(&result.values, g_free);
    }
    g_free(given.values);
    return ok;
}

/* Runs it on a blank image of each usual shape, so that a GPU has made its plans before a patient
 * waits. */
static bool warm_up(const Model *model, GError **error)
{
    if (model->input.frame != FRAME_PATIENT)
        return run_blank(model, model->input.size, error);
    for (int side = NETWORK_WIDEST_CUBE / 4; side <= NETWORK_WIDEST_CUBE; side *= 2)
        if (!run_blank(model, (int[]){side, side, side}, error))
            return false;
    return true;
}

bool model_load(Model *model, int device, const Model *segmenter, GError **error)
{
    const NetworkOptions options = {
        .device = device,
        .low_precision = json_member_flag(model->manifest, "bfloat16"),
        .few_shapes = device != NETWORK_CPU,
        .pad_to_cubes = model->input.frame == FRAME_PATIENT,
    };
    for (int i = 0; i < model->member_count; i++)
        if (!load_member(model->folder, &model->members[i], options, error))
            return false;
    model->info.evaluated_on = model->evaluated_on =
        records_read(model->manifest, model->sha256, segmenter->sha256, &model->records);
    return device == NETWORK_CPU || warm_up(model, error);
}

bool model_reads(const Model *model, Modality modality)
{
    for (int i = 0; i < model->input.window_count; i++)
        if (model->input.windows[i].modality == modality)
            return true;
    return false;
}

int model_label(const Model *model, const char *label)
{
    int index = model->label_count - 1;
    while (index >= 0 && !g_str_equal(model->labels[index], label))
        index--;
    return index;
}

int model_output(const Model *model, const char *label)
{
    g_autofree char *unused = g_strconcat("unused ", label, NULL);
    return MAX(model_label(model, label), model_label(model, unused));
}

static bool check_output(const Model *model, const Grid *grid, const Tensor *output, GError **error)
{
    const Tensor expected = {{1, model->label_count, grid->size[2], grid->size[1], grid->size[0]},
                             NULL};
    if (memcmp(expected.shape, output->shape, sizeof expected.shape) != 0)
        return error_set(error, ERROR_MODEL, "its output is not what its manifest describes");
    const size_t count = grid_count(grid) * model->label_count;
    size_t probabilities = 0;
    for (size_t i = 0; i < count; i++)
        probabilities += (output->values[i] >= 0) & (output->values[i] <= 1);
    return probabilities == count ||
           error_set(error, ERROR_MODEL, "its output is not a probability");
}

/* The median exceeds one half exactly where most members do, and keeps the soft edge. */
static Volume *vote(const Tensor *results, int members, int output, const Grid *grid)
{
    g_assert(members > 0);
    size_t count = grid_count(grid);
    Volume *volume = volume_copy(&(Volume){*grid, results[0].values + count * output});
    for (size_t i = 0; members > 1 && i < count; i++) {
        float votes[MODEL_MOST_MEMBERS] = {0};
        for (int member = 0; member < members; member++)
            votes[member] = results[member].values[count * output + i];
        volume->voxels[i] = (float)statistics_quantile(votes, members, 0.4999);
    }
    return volume;
}

/* Takes the input's values. The outputs are on `grid`. */
static bool run_members(const Model *model, Tensor input, const Grid *grid, Volume **outputs,
                        GError **error)
{
    Tensor results[MODEL_MOST_MEMBERS] = {0};
    bool ok = true;
    for (int i = 0; ok && i < model->member_count; i++)
        ok = network_run(model->members[i].network, &input, &results[i], error) &&
             check_output(model, grid, &results[i], error);
    for (int output = 0; ok && output < model->label_count; output++)
        outputs[output] = vote(results, model->member_count, output, grid);
    if (!ok)
        g_prefix_error(error, "model %s: ", model->info.name);
    for (int i = 0; i < model->member_count; i++)
        g_free(results[i].values);
    g_free(input.values);
    return ok;
}

bool model_predict(const Model *model, Modality modality, const Volume *image, Volume **outputs,
                   GError **error)
{
    return run_members(model, encode_image(&model->input, modality, image, NULL), &image->grid,
                       outputs, error);
}

bool model_score(const Model *model, Modality modality, const Volume *image, const Volume *mask,
                 double *score, GError **error)
{
    g_assert(model->label_count == 1);
    const Grid one = {.size = {1, 1, 1}};
    g_autoptr(Volume) result = NULL;
    if (!run_members(model, encode_image(&model->input, modality, image, mask), &one, &result,
                     error))
        return false;
    *score = result->voxels[0];
    return true;
}

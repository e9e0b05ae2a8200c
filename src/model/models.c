#include "orbitd/model/models.h"

#include "orbitd/base/parallel.h"
#include "orbitd/base/paths.h"

/* A key of the config, which is also the name of a shipped folder, and the label that a model under
 * it must give. Other keys and folders have no such duty. */
typedef struct {
    const char *key, *label;
    Modality modality;
    bool only;     /* it gives that label for no other modality */
    bool spare[2]; /* by modality: the shipped one gives way to the network of the whole orbit */
} Role;

static const Role ROLES[] = {
    {"locator", LABEL_EYE, .modality = MODALITY_CT},
    {"globe", "globe", MODALITY_CT, .only = true},
    {"globe-mr", "globe", MODALITY_MR, .only = true, .spare[MODALITY_MR] = true},
    {"orbit", "orbit", MODALITY_CT, .spare[MODALITY_MR] = true},
    {"mass", "mass", MODALITY_CT, .spare[MODALITY_CT] = true},
    {"classifier", LABEL_SCORE, .modality = MODALITY_CT},
};

static const Role *role_of(const Model *model)
{
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        if (g_str_equal(ROLES[i].key, model->key))
            return &ROLES[i];
    return NULL;
}

static bool is_shaped_for_its_labels(const Model *model)
{
    const ModelInput *input = &model->input;
    const int labels = model->label_count;
    if (input->mask_channel != (model_label(model, LABEL_SCORE) >= 0))
        return false;
    if (model->unexplained_masses &&
        (model_output(model, "mass") < 0 || model_output(model, "orbit") < 0 ||
         model_output(model, "globe") < 0))
        return false;
    if (input->frame == FRAME_PATIENT || model_label(model, LABEL_EYE) >= 0)
        return input->frame == FRAME_PATIENT && labels == 2 && model_label(model, LABEL_EYE) == 0 &&
               model_label(model, LABEL_DEPTH) == 1;
    if (input->frame == FRAME_SLICES)
        return labels == 1 && model_label(model, "globe") == 0;
    if (model->graph_search && model_label(model, "orbit") >= 0)
        return model_label(model, LABEL_BOUNDARY) >= 0;
    return !input->mask_channel || labels == 1;
}

/* 0 if it does not give the label. A site's model goes before a shipped one, and then one that is
 * there for this label, unless that is a shipped spare. */
static int precedence(const Model *model, const char *label, Modality modality)
{
    const Role *role = role_of(model);
    const bool named = role != NULL && g_str_equal(role->label, label);
    const bool ct_only = model->input.frame == FRAME_SLICES;
    if (model_label(model, label) < 0 || !model_reads(model, modality) ||
        (ct_only && modality != MODALITY_CT) || (named && role->only && role->modality != modality))
        return 0;
    if (named && role->spare[modality] && !model->of_site)
        return 1;
    return 2 + 2 * model->of_site + named;
}

static bool add_model(Models *models, const char *key, const char *folder, bool of_site,
                      GError **error)
{
    Model *model = model_open(folder, error);
    if (model != NULL) {
        model->key = g_intern_string(key);
        model->of_site = of_site;
        g_ptr_array_add(models->all, model);
        const Role *role = role_of(model);
        if (is_shaped_for_its_labels(model) &&
            (role == NULL || precedence(model, role->label, role->modality) > 0))
            return true;
        error_set(error, ERROR_MODEL, "%s holds %s, whose input or outputs do not suit this role",
                  folder, model->info.name);
    }
    g_prefix_error(error, "the %s model: ", key);
    return false;
}

static bool open_shipped(Models *models, GError **error)
{
    g_autofree char *root = paths_data("models");
    g_autoptr(GDir) folders = g_dir_open(root, 0, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < G_N_ELEMENTS(ROLES); i++)
        g_ptr_array_add(names, g_strdup(ROLES[i].key));
    for (const char *name = NULL; folders != NULL && (name = g_dir_read_name(folders)) != NULL;) {
        g_autofree char *manifest = g_build_filename(root, name, "manifest.json", NULL);
        if (g_file_test(manifest, G_FILE_TEST_EXISTS) &&
            !g_ptr_array_find_with_equal_func(names, name, g_str_equal, NULL))
            g_ptr_array_add(names, g_strdup(name));
    }
    EACH (const char, name, names) {
        g_autofree char *folder = g_build_filename(root, name, NULL);
        if (!add_model(models, name, folder, false, error))
            return false;
    }
    return true;
}

/* A shipped model is left on disk if a site's have taken over the label that it is there for. */
static bool is_replaced(const Models *models, const Model *model)
{
    const Role *role = role_of(model);
    const int aids =
        (model_label(model, LABEL_BOUNDARY) >= 0) + (model_label(model, LABEL_DEPTH) >= 0);
    return !model->of_site && role != NULL && model->label_count - aids == 1 &&
           models_giving(models, role->label, MODALITY_CT) != model &&
           models_giving(models, role->label, MODALITY_MR) != model;
}

static bool load_model(void *context, int index, GError **error)
{
    const Models *models = context;
    Model *model = models->all->pdata[index];
    if (model_load(model, models->device, models_giving(models, "mass", MODALITY_CT), error))
        return true;
    g_prefix_error(error, "the %s model: ", model->key);
    return false;
}

Models *models_load(const json_t *folders, int device, GError **error)
{
    g_autoptr(Models) models = g_new(Models, 1);
    *models =
        (Models){g_ptr_array_new_with_free_func((GDestroyNotify)model_free), device,
                 device == NETWORK_CPU ? g_strdup("cpu") : g_strdup_printf("cuda:%d", device)};
    if (!open_shipped(models, error))
        return NULL;
    EACH_MEMBER (key, folder, folders)
        if (!add_model(models, key, json_string_value(folder), true, error))
            return NULL;
    for (guint i = models->all->len; i-- > 0;)
        if (is_replaced(models, models->all->pdata[i]))
            g_ptr_array_remove_index(models->all, i);
    return parallel_for((int)models->all->len, load_model, models, error) ? g_steal_pointer(&models)
                                                                          : NULL;
}

void models_free(Models *models)
{
    if (models == NULL)
        return;
    g_ptr_array_unref(models->all);
    g_free(models->device_name);
    g_free(models);
}

const Model *models_giving(const Models *models, const char *label, Modality modality)
{
    const Model *best = NULL;
    int strongest = 0;
    EACH (const Model, model, models->all) {
        const int strength = precedence(model, label, modality);
        if (strength > strongest)
            strongest = strength, best = model;
    }
    return best;
}

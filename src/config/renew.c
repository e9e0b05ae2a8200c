/* Which settings a running node can take over. */
#include "orbitd/config/config.h"

/* By key, the settings that it cannot. */
static json_t *list_fixed(const Config *config)
{
    const ConfigNode *node = &config->node;
    const WorkerOptions *analysis = &config->analysis;
    json_t *fixed = json_pack("{ss ss ss ss ss? ss? sO}", "node.ae_title", node->ae_title,
                              "node.manual_ae_title", node->manual_ae_title, "node.listen",
                              node->listen.text, "node.data_dir", node->data_dir, "node.http",
                              node->http.text, "node.http_password_file", node->http_password_file,
                              "node.http_hosts", node->http_hosts);
    json_object_update_new(
        fixed, json_pack("{sf sf si si si si}", "node.quiet_seconds", node->quiet_seconds,
                         "node.idle_seconds", node->idle_seconds, "node.min_free_mb",
                         node->min_free_mb, "node.max_associations", node->max_associations,
                         "node.max_associations_per_address", node->max_associations_per_address,
                         "node.max_object_mb", node->max_object_mb));
    json_object_update_new(
        fixed,
        json_pack("{sb ss si si sf sf sO sO}", "analysis.early", config->analyse_early,
                  "analysis.device", analysis->device, "analysis.workers", analysis->workers,
                  "analysis.threads", analysis->threads, "analysis.job_seconds",
                  analysis->job_seconds, "analysis.fallback_seconds", analysis->fallback_seconds,
                  "analysis.models", analysis->models, "analysis.flags_off", analysis->flags_off));
    return fixed;
}

static void take(GPtrArray **list, GPtrArray *fresh)
{
    g_ptr_array_unref(*list);
    *list = g_ptr_array_ref(fresh);
}

char *config_renew(Config *config, const Config *fresh)
{
    take(&config->sources, fresh->sources);
    take(&config->destinations, fresh->destinations);
    take(&config->rules, fresh->rules);
    config->retention = fresh->retention;
    /* Whether a source must use TLS follows from this, so the two change together. */
    json_decref(config->node.tls);
    config->node.tls = json_incref(fresh->node.tls);

    g_autoptr(json_t) running = list_fixed(config);
    g_autoptr(json_t) wanted = list_fixed(fresh);
    GString *keys = g_string_new(NULL);
    EACH_MEMBER (key, value, wanted)
        if (!json_equal(value, json_object_get(running, key)))
            g_string_append_printf(keys, "%s%s", keys->len ? ", " : "", key);
    return g_string_free_and_steal(keys);
}

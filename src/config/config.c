#include "orbitd/config/config.h"

#include "orbitd/catalog/catalog.h"
#include "orbitd/config/near_miss.h"
#include "sections.h"

enum {
    CENTURY_DAYS = 36500,
};

bool config_device_is_valid(const char *device)
{
    return g_str_is_ascii(device) && g_regex_match_simple("^(auto|cpu|cuda(:[0-9]{1,3})?)$", device,
                                                          G_REGEX_DOLLAR_ENDONLY, 0);
}

static void read_endpoint(Value value, ConfigEndpoint *endpoint)
{
    g_autoptr(GError) error = NULL;
    endpoint->text = g_strdup(value_text(value));
    if (endpoint->text && !address_parse_endpoint(endpoint->text, &endpoint->address, &error))
        value_fail(value, "%s", error->message);
}

static void read_http(Value section, ConfigNode *node)
{
    read_endpoint(value_member(section, "http"), &node->http);
    node->http_password_file = value_path(value_filled(section, "http_password_file"));
    Value hosts = value_member(section, "http_hosts");
    node->http_hosts = json_array();
    for (int i = 0; i < value_list_length(hosts); i++)
        json_array_append_new(node->http_hosts, json_string(value_host(value_at(hosts, i))));
    if (value_count(hosts) > 0 && !node->http_password_file)
        value_fail(hosts, "a page that is reached by name needs node.http_password_file");
}

static void read_node(Value section, ConfigNode *node)
{
    if (!section.node)
        return;
    value_expect_mapping(section,
                         KEYS("ae_title", "manual_ae_title", "listen", "data_dir", "quiet_seconds",
                              "min_free_mb", "idle_seconds", "max_associations",
                              "max_associations_per_address", "max_object_mb", "tls", "http",
                              "http_password_file", "http_hosts"));
    node->ae_title = value_ae_title(value_required(section, "ae_title"));
    g_autofree char *manual = value_ae_title(value_member(section, "manual_ae_title"));
    node->manual_ae_title = g_strdup(manual ? manual : "ORBITD_NOW");
    read_endpoint(value_required(section, "listen"), &node->listen);
    read_http(section, node);
    node->data_dir = value_path(value_required(section, "data_dir"));
    value_number(value_member(section, "quiet_seconds"), 0.1, HOUR_SECONDS, &node->quiet_seconds);
    value_int(value_member(section, "min_free_mb"), 1, G_MAXINT, &node->min_free_mb);
    value_number(value_member(section, "idle_seconds"), 1, HOUR_SECONDS, &node->idle_seconds);
    value_int(value_member(section, "max_associations"), 1, 256, &node->max_associations);
    node->max_associations_per_address = node->max_associations - node->max_associations / 4;
    value_int(value_member(section, "max_associations_per_address"), 1, node->max_associations,
              &node->max_associations_per_address);
    value_int(value_member(section, "max_object_mb"), 1, 8192, &node->max_object_mb);
    node->tls = tls_read_node(section);
}

static void read_retention(Value section, ConfigRetention *retention)
{
    value_expect_mapping(section, KEYS("images_days", "records_days"));
    value_number(value_member(section, "images_days"), 0, CENTURY_DAYS, &retention->images_days);
    retention->records_days = MAX(retention->records_days, retention->images_days);
    Value records = value_member(section, "records_days");
    value_number(records, 0, CENTURY_DAYS, &retention->records_days);
    if (retention->records_days < retention->images_days)
        value_fail(records, "records cannot be deleted before their images (images_days: %g)",
                   retention->images_days);
}

static void read_other_models(Value list, WorkerOptions *analysis)
{
    for (int i = 0; i < value_list_length(list); i++) {
        g_autofree char *key = g_strdup_printf("others[%d]", i);
        value_put_path(analysis->models, key, value_at(list, i));
    }
}

static void read_flags_off(Value list, WorkerOptions *analysis)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, NULL, true);
    EACH_ROW (flag, FLAGS)
        g_ptr_array_add(names, (void *)flag->name);
    g_autofree bool *off = g_new0(bool, names->len);
    for (int i = 0; i < value_list_length(list); i++)
        off[value_choice(value_at(list, i), (const char *const *)names->pdata)] |=
            value_at(list, i).node != NULL;
    EACH_ROW (flag, FLAGS)
        if (off[flag - FLAGS])
            json_array_append_new(analysis->flags_off, json_string(flag->name));
}

static void read_analysis(Value section, Config *config)
{
    WorkerOptions *analysis = &config->analysis;
    value_expect_mapping(section, KEYS("device", "workers", "threads", "early", "job_seconds",
                                       "fallback_seconds", "flags_off", "models"));
    Value device = value_member(section, "device");
    const char *name = value_text(device);
    if (name && !config_device_is_valid(name))
        value_fail(device, "'%s' is not auto, cpu, cuda or cuda:N", name);
    else if (name)
        g_set_str(&analysis->device, name);
    value_int(value_member(section, "workers"), 1, 64, &analysis->workers);
    value_int(value_member(section, "threads"), 0, 1024, &analysis->threads);
    config->analyse_early =
        value_choice(value_member(section, "early"), KEYS("true", "false")) == 0;
    value_number(value_member(section, "job_seconds"), 0.1, HOUR_SECONDS, &analysis->job_seconds);
    value_number(value_member(section, "fallback_seconds"), 0.1, HOUR_SECONDS,
                 &analysis->fallback_seconds);
    read_flags_off(value_member(section, "flags_off"), analysis);

    Value models = value_member(section, "models");
    value_expect_mapping(
        models, KEYS("locator", "globe", "globe-mr", "orbit", "mass", "classifier", "others"));
    for (int i = 0; i < value_count(models); i++) {
        Value model = value_at(models, i);
        if (g_str_equal(model.name, "others"))
            read_other_models(model, analysis);
        else
            value_put_path(analysis->models, model.name, model);
    }
}

static void read_config(Value root, ConfigUse use, Config *config)
{
    Value (*section)(Value, const char *) = use == CONFIG_FOR_NODE ? value_required : value_member;
    value_expect_mapping(root,
                         KEYS("node", "sources", "destinations", "rules", "retention", "analysis"));
    read_node(section(root, "node"), &config->node);

    Value destinations = value_member(root, "destinations");
    value_expect_mapping(destinations, NULL);
    for (int i = 0; i < value_count(destinations); i++)
        g_ptr_array_add(config->destinations, destination_read(value_at(destinations, i)));

    Value sources = section(root, "sources");
    for (int i = 0; i < value_list_length(sources); i++)
        g_ptr_array_add(config->sources, routing_read_source(value_at(sources, i), config));

    Value rules = value_member(root, "rules");
    for (int i = 0; i < value_list_length(rules); i++)
        g_ptr_array_add(config->rules, routing_read_rule(value_at(rules, i), config));

    read_retention(value_member(root, "retention"), &config->retention);
    read_analysis(value_member(root, "analysis"), config);
}

Config *config_new(void)
{
    Config *config = g_new(Config, 1);
    *config = (Config){
        .node = {.quiet_seconds = 20,
                 .idle_seconds = 120,
                 .max_associations = 32,
                 .max_object_mb = 4096},
        .sources = g_ptr_array_new_with_free_func(config_release_source),
        .destinations = g_ptr_array_new_with_free_func(config_release_destination),
        .rules = g_ptr_array_new_with_free_func(routing_free_rule),
        .retention = {.images_days = 7, .records_days = 90},
        .analyse_early = true,
        .analysis = {.device = g_strdup("auto"),
                     .workers = 1,
                     .models = json_object(),
                     .flags_off = json_array(),
                     .job_seconds = 600,
                     .fallback_seconds = 300},
    };
    return config;
}

Config *config_load(const char *path, ConfigUse use, GError **error)
{
    g_autoptr(Document) document = document_load(path, error);
    if (!document)
        return NULL;
    g_autoptr(Config) config = config_new();
    read_config(document_root(document), use, config);
    config->path = g_strdup(path);
    return document_finish(document, &config->lines, error) ? g_steal_pointer(&config) : NULL;
}

void config_free(Config *config)
{
    g_free(config->node.ae_title);
    g_free(config->node.manual_ae_title);
    g_free(config->node.listen.text);
    g_free(config->node.http.text);
    g_free(config->node.http_password_file);
    json_decref(config->node.http_hosts);
    g_free(config->node.data_dir);
    json_decref(config->node.tls);
    g_ptr_array_unref(config->sources);
    g_ptr_array_unref(config->destinations);
    g_ptr_array_unref(config->rules);
    g_free(config->analysis.device);
    json_decref(config->analysis.models);
    json_decref(config->analysis.flags_off);
    g_free(config->path);
    json_decref(config->lines);
    g_free(config);
}

bool config_blame(const Config *config, const char *key, GError **error)
{
    g_prefix_error(error, "%s:%d: %s: ", config->path, (int)json_member_int(config->lines, key),
                   key);
    return false;
}

const ConfigSource *config_find_source(const Config *config, const struct sockaddr_storage *address,
                                       const char *ae_title)
{
    EACH (const ConfigSource, source, config->sources)
        if (address_in_range(address, &source->address) &&
            (!ae_title || g_str_equal(ae_title, source->ae_title)))
            return source;
    return NULL;
}

bool config_answers_to(const Config *config, const ConfigSource *source, const char *called)
{
    EACH (const ConfigRule, rule, config->rules)
        if (rule->when.called && g_strv_contains((const char *const *)rule->when.called, called) &&
            (!rule->when.sources ||
             g_strv_contains((const char *const *)rule->when.sources, source->ae_title)))
            return true;
    return g_str_equal(called, config->node.ae_title) ||
           g_str_equal(called, config->node.manual_ae_title);
}

const ConfigDestination *config_find_destination(const Config *config, const char *name)
{
    EACH (const ConfigDestination, destination, config->destinations)
        if (g_str_equal(name, destination->name))
            return destination;
    return NULL;
}

const ConfigDestination *config_expect_destination(const Config *config, const char *name,
                                                   GError **error)
{
    const ConfigDestination *found = config_find_destination(config, name);
    if (found)
        return found;
    g_autofree const char **names = g_new0(const char *, config->destinations->len + 1);
    for (guint i = 0; i < config->destinations->len; i++)
        names[i] = ((const ConfigDestination *)config->destinations->pdata[i])->name;
    g_autofree char *hint = near_miss_hint(name, names);
    error_set(error, ERROR_CONFIG, "there is no destination named '%s'%s", name, hint);
    return NULL;
}

json_t *config_name_destinations(const Config *config)
{
    json_t *names = json_array();
    EACH (const ConfigDestination, destination, config->destinations)
        json_array_append_new(names, json_string(destination->name));
    return names;
}

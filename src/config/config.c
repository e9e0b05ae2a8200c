#include "orbitd/config/config.h"

#include "document.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

enum {
    AE_TITLE_LENGTH = 16,
    HOUR_SECONDS = 3600,
};

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_DOLLAR_ENDONLY, 0);
}

bool config_device_is_valid(const char *device)
{
    return g_str_is_ascii(device) && matches("^(auto|cpu|cuda(:[0-9]{1,3})?)$", device);
}

/* Spaces around a title are not significant (PS3.5 6.2). */
static char *read_ae_title(Value value)
{
    const char *text = value_text(value);
    if (!text)
        return NULL;
    char *title = g_strstrip(g_strdup(text));
    if (strlen(title) > AE_TITLE_LENGTH || !matches("^[ -~]+$", title) || strchr(title, '\\'))
        value_fail(value, "'%s' is not an AE title: 1 to %d ASCII characters, with no backslash",
                   text, AE_TITLE_LENGTH);
    return title;
}

static void read_endpoint(Value value, ConfigEndpoint *endpoint)
{
    g_autoptr(GError) error = NULL;
    endpoint->text = g_strdup(value_text(value));
    if (endpoint->text && !address_parse_endpoint(endpoint->text, &endpoint->address, &error))
        value_fail(value, "%s", error->message);
}

static void read_node(Value section, ConfigNode *node)
{
    if (!section.node)
        return;
    value_expect_mapping(section, KEYS("ae_title", "listen", "data_dir", "quiet_seconds",
                                       "idle_seconds", "max_associations", "http"));
    node->ae_title = read_ae_title(value_required(section, "ae_title"));
    read_endpoint(value_required(section, "listen"), &node->listen);
    read_endpoint(value_member(section, "http"), &node->http);
    node->data_dir = value_path(value_required(section, "data_dir"));
    value_number(value_member(section, "quiet_seconds"), 0.1, HOUR_SECONDS, &node->quiet_seconds);
    value_number(value_member(section, "idle_seconds"), 1, HOUR_SECONDS, &node->idle_seconds);
    value_int(value_member(section, "max_associations"), 1, 256, &node->max_associations);
}

static ConfigDestination *read_destination(Value entry)
{
    ConfigDestination *destination = g_new(ConfigDestination, 1);
    *destination = (ConfigDestination){.name = g_strdup(entry.name), .retry_seconds = 1};
    if (!matches("^[A-Za-z0-9_][A-Za-z0-9_.-]*$", entry.name))
        value_fail(entry, "a destination's name takes letters, digits, '_', '.' and '-'");
    value_expect_mapping(entry, KEYS("ae_title", "host", "port", "retry_seconds"));
    destination->ae_title = read_ae_title(value_required(entry, "ae_title"));

    Value host = value_required(entry, "host");
    destination->host = g_strdup(value_text(host));
    if (destination->host && !g_hostname_is_ip_address(destination->host) &&
        !matches("^[A-Za-z0-9_.-]+$", destination->host))
        value_fail(host, "'%s' is not a host name or an IP address", destination->host);
    value_int(value_required(entry, "port"), 1, G_MAXUINT16, &destination->port);
    value_number(value_member(entry, "retry_seconds"), 0.1, HOUR_SECONDS,
                 &destination->retry_seconds);
    return destination;
}

static json_t *read_reply_to(Value list, const Config *config)
{
    json_t *names = json_array();
    value_expect_list(list);
    for (int i = 0; i < value_count(list); i++) {
        Value item = value_at(list, i);
        const char *name = value_text(item);
        if (name && !config_find_destination(config, name))
            value_fail(item, "there is no destination named '%s'", name);
        json_array_append_new(names, json_string(name));
    }
    return names;
}

static ConfigSource *read_source(Value entry, const Config *config)
{
    ConfigSource *source = g_new0(ConfigSource, 1);
    value_expect_mapping(entry, KEYS("ae_title", "address", "reply_to"));
    source->ae_title = read_ae_title(value_required(entry, "ae_title"));

    g_autoptr(GError) error = NULL;
    Value address = value_required(entry, "address");
    const char *text = value_text(address);
    if (text && !address_parse_range(text, &source->address, &error))
        value_fail(address, "%s", error->message);
    source->reply_to = read_reply_to(value_member(entry, "reply_to"), config);
    return source;
}

static void read_analysis(Value section, ConfigAnalysis *analysis)
{
    value_expect_mapping(section, KEYS("device", "workers", "threads", "job_seconds", "models"));
    Value device = value_member(section, "device");
    const char *name = value_text(device);
    if (name && !config_device_is_valid(name))
        value_fail(device, "'%s' is not auto, cpu, cuda or cuda:N", name);
    else if (name)
        g_set_str(&analysis->device, name);
    value_int(value_member(section, "workers"), 1, 64, &analysis->workers);
    value_int(value_member(section, "threads"), 0, 1024, &analysis->threads);
    value_number(value_member(section, "job_seconds"), 0.1, HOUR_SECONDS, &analysis->job_seconds);

    Value models = value_member(section, "models");
    value_expect_mapping(models,
                         KEYS("locator", "globe", "globe-mr", "orbit", "mass", "classifier"));
    for (int i = 0; i < value_count(models); i++) {
        Value model = value_at(models, i);
        g_autofree char *folder = value_path(model);
        if (folder)
            json_object_set_new(analysis->models, model.name, json_string(folder));
    }
}

static void read_config(Value root, ConfigUse use, Config *config)
{
    Value (*section)(Value, const char *) = use == CONFIG_FOR_NODE ? value_required : value_member;
    value_expect_mapping(root, KEYS("node", "sources", "destinations", "analysis"));
    read_node(section(root, "node"), &config->node);

    Value destinations = value_member(root, "destinations");
    value_expect_mapping(destinations, NULL);
    for (int i = 0; i < value_count(destinations); i++)
        g_ptr_array_add(config->destinations, read_destination(value_at(destinations, i)));

    Value sources = section(root, "sources");
    value_expect_list(sources);
    for (int i = 0; i < value_count(sources); i++)
        g_ptr_array_add(config->sources, read_source(value_at(sources, i), config));

    read_analysis(value_member(root, "analysis"), &config->analysis);
}

static void source_free(void *pointer)
{
    ConfigSource *source = pointer;
    g_free(source->ae_title);
    json_decref(source->reply_to);
    g_free(source);
}

static void destination_free(void *pointer)
{
    ConfigDestination *destination = pointer;
    g_free(destination->name);
    g_free(destination->ae_title);
    g_free(destination->host);
    g_free(destination);
}

Config *config_new(void)
{
    Config *config = g_new(Config, 1);
    *config = (Config){
        .node = {.quiet_seconds = 20, .idle_seconds = 120, .max_associations = 32},
        .sources = g_ptr_array_new_with_free_func(source_free),
        .destinations = g_ptr_array_new_with_free_func(destination_free),
        .analysis = {.device = g_strdup("auto"),
                     .workers = 1,
                     .models = json_object(),
                     .job_seconds = 600},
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
    return document_finish(document, error) ? g_steal_pointer(&config) : NULL;
}

void config_free(Config *config)
{
    g_free(config->node.ae_title);
    g_free(config->node.listen.text);
    g_free(config->node.http.text);
    g_free(config->node.data_dir);
    g_ptr_array_unref(config->sources);
    g_ptr_array_unref(config->destinations);
    g_free(config->analysis.device);
    json_decref(config->analysis.models);
    g_free(config);
}

const ConfigSource *config_find_source(const Config *config, const struct sockaddr_storage *address,
                                       const char *ae_title)
{
    for (guint i = 0; i < config->sources->len; i++) {
        const ConfigSource *source = config->sources->pdata[i];
        if (address_in_range(address, &source->address) &&
            (!ae_title || g_str_equal(ae_title, source->ae_title)))
            return source;
    }
    return NULL;
}

const ConfigDestination *config_find_destination(const Config *config, const char *name)
{
    for (guint i = 0; i < config->destinations->len; i++) {
        const ConfigDestination *destination = config->destinations->pdata[i];
        if (g_str_equal(name, destination->name))
            return destination;
    }
    return NULL;
}

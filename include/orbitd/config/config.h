/* The config file, validated. config/orbitd.yaml explains each key. */
#pragma once

#include "orbitd/base/json.h"
#include "orbitd/config/address.h"

typedef struct {
    char *text; /* as written; NULL for an optional endpoint that is off */
    struct sockaddr_storage address;
} ConfigEndpoint;

typedef struct {
    char *ae_title;
    ConfigEndpoint listen;
    ConfigEndpoint http;
    char *data_dir; /* absolute */
    double quiet_seconds;
    double idle_seconds;
    int max_associations;
} ConfigNode;

typedef struct {
    char *name;
    char *ae_title;
    char *host;
    int port;
    double retry_seconds;
} ConfigDestination;

typedef struct {
    char *ae_title;
    AddressRange address;
    json_t *reply_to; /* an array of names, each of a destination that exists */
} ConfigSource;

typedef struct {
    char *device; /* "auto", "cpu", "cuda" or "cuda:N" */
    int workers;
    int threads;    /* of each worker; 0 for all cores */
    json_t *models; /* role → absolute folder, for the roles whose shipped model is replaced */
    double job_seconds;
} ConfigAnalysis;

typedef struct {
    ConfigNode node;
    GPtrArray *sources;      /* of ConfigSource */
    GPtrArray *destinations; /* of ConfigDestination */
    ConfigAnalysis analysis;
} Config;

typedef enum {
    CONFIG_FOR_NODE,     /* `node` and `sources` are required */
    CONFIG_FOR_ANALYSIS, /* every section is optional */
} ConfigUse;

/* What an empty file gives. */
Config *config_new(void);

/* A mistake is ERROR_CONFIG, and its message reads "FILE:LINE: KEY: what is wrong". */
Config *config_load(const char *path, ConfigUse use, GError **error);

void config_free(Config *config);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Config, config_free)

/* Whether `device` is one of the forms that ConfigAnalysis lists. */
bool config_device_is_valid(const char *device);

/* The first source at this address with this title, or with any if `ae_title` is NULL; or NULL. */
const ConfigSource *config_find_source(const Config *config, const struct sockaddr_storage *address,
                                       const char *ae_title);

/* NULL if there is none of that name. */
const ConfigDestination *config_find_destination(const Config *config, const char *name);

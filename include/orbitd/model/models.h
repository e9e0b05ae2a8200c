/* The set of models that a worker holds. */
#pragma once

#include "orbitd/model/model.h"

#include <jansson.h>

typedef enum {
    ROLE_LOCATOR,
    ROLE_GLOBE,
    ROLE_GLOBE_MR,
    ROLE_ORBIT,
    ROLE_MASS,
    ROLE_CLASSIFIER,
    ROLE_COUNT
} Role;

typedef struct Models Models;

/* `folders` is a JSON object from a role's name, such as "globe-mr", to the model folder that
 * replaces the shipped one, or NULL. `device` is "auto", "cpu", "cuda" or "cuda:N". `worker` counts
 * from 0, and unless the card is named, the workers take the cards in turn. A model that is
 * missing, fails its checksum or does not suit its role is ERROR_MODEL; a device that is not there
 * is ERROR_DEVICE. */
Models *models_load(const json_t *folders, const char *device, int worker, GError **error);
void models_free(Models *models);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Models, models_free)

/* "cpu" or "cuda:N" */
const char *models_device(const Models *models);

int models_count(const Models *models);
const ModelInfo *models_info(const Models *models, int index);

const Model *models_get(const Models *models, Role role);

/* Any bytes give a config that a node can start from, or a message. */
#include "orbitd/config/config.h"
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Config) config =
        config_load(input_as_file("orbitd.yaml", data, size), CONFIG_FOR_NODE, &error);
    g_assert(config ? config->node.ae_title && config->node.data_dir && !error
                    : error->code == ERROR_CONFIG);
    return 0;
}

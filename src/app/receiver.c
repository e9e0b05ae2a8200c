#include "orbitd/base/log.h"
#include "orbitd/node/node.h"

int main(void)
{
    g_autoptr(GError) error = NULL;
    if (node_run_receiver(&error))
        return EXIT_SUCCESS;
    log_error("orbitd-receiver: %s", error->message);
    return EXIT_FAILURE;
}

/* What a process that reads strangers' files gives up, for good. */
#pragma once

#include "orbitd/base/error.h"

/* From now on the kernel refuses every thread of this process, and whatever it starts, any socket
 * but a local one, and any way into another process. */
bool sandbox_ban_network(GError **error);

/* Logs and exits once the process holds this much more private memory than it does now. A limit on
 * address space would not do, since CUDA reserves far more than it uses. */
bool sandbox_cap_memory(unsigned megabytes, GError **error);

/* A socket in the data folder, through which a command reaches the daemon.
 * A request is the JSON input of store_retry(), or {"reload": true} for reload_config(), ended by a
 * shutdown. The answer is that function's output, or {"error"}. */
#pragma once

#include "daemon.h"

typedef struct Control Control;

Control *control_start(Daemon *daemon, GError **error);
void control_close(Control *control);

/* A path to the socket that fits sockaddr_un, however long the folder's own path is. It holds
 * while `folder`, a descriptor of the data folder, is open. The caller frees it. */
char *control_path(int folder);

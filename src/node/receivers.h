/* The pool of receiver processes. */
#pragma once

#include "daemon.h"

typedef struct Receivers Receivers;

Receivers *receivers_start(Daemon *daemon);

/* Takes a connection from g_new(), which waits its turn if every receiver that is allowed is
 * busy. False, and the connection stays the caller's, if too many wait already. */
bool receivers_take(Receivers *pool, uv_tcp_t *socket, const struct sockaddr_storage *peer);

bool receivers_are_idle(const Receivers *pool);

void receivers_close(Receivers *pool);

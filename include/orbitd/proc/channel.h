/* A child's end of the socket pair to its parent. Every call blocks.
 * A message is a JSON object with a "type", behind its length as four big-endian bytes. */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/base/json.h"

enum {
    CHANNEL_FD = 3,
    CHANNEL_MESSAGE_LIMIT = 16 << 20, /* bytes */
};

/* The first call in a child's main. From then on the kernel kills the child when its parent
 * dies, and SIGINT and SIGTERM, which reach whole process groups, are left to the parent.
 * Fails if a person started the program. */
bool channel_attach(GError **error);

/* Takes the reference to `message`, whether it succeeds or not. */
bool channel_send(json_t *message, GError **error);

/* The next message, which the caller owns. NULL with no error when the parent has hung up. */
json_t *channel_receive(GError **error);

/* The same for a message that may bring a socket: *socket is the caller's, or -1. */
json_t *channel_receive_socket(int *socket, GError **error);

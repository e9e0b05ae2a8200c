/* A message as it crosses the socket pair. */
#pragma once

#include "orbitd/base/error.h"
#include "orbitd/base/json.h"

enum {
    FRAME_HEADER_SIZE = 4
};

/* Header and body. The caller frees it. */
GByteArray *frame_encode(const json_t *message, GError **error);

/* The size that a header announces, if it is within the limit. */
bool frame_body_size(const uint8_t *header, size_t *size, GError **error);

/* An object with a "type", which the caller owns. */
json_t *frame_decode(const uint8_t *body, size_t size, GError **error);

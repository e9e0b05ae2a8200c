/* Internet addresses. IPv4 is held in its IPv6-mapped form, so one comparison serves both. */
#pragma once

#include "orbitd/base/error.h"

#include <netinet/in.h>
#include <sys/socket.h>

typedef struct {
    struct in6_addr base;
    int prefix_bits; /* of 128 */
} AddressRange;

/* "10.0.0.7", "10.0.0.0/24", "::1" or "fd00::/8". Fails with ERROR_CONFIG. */
bool address_parse_range(const char *text, AddressRange *range, GError **error);

/* "127.0.0.1:11112" or "[::1]:11112". Fails with ERROR_CONFIG. */
bool address_parse_endpoint(const char *text, struct sockaddr_storage *endpoint, GError **error);

bool address_in_range(const struct sockaddr_storage *address, const AddressRange *range);

bool address_is_loopback(const struct sockaddr_storage *address);

/* Without the port, and an IPv4 address in its usual form. The caller frees it. */
char *address_to_text(const struct sockaddr_storage *address);

#include "orbitd/config/address.h"

#include <arpa/inet.h>

enum {
    IPV6_BITS = 128,
    IPV4_BITS = 32,
    IPV4_OFFSET = 12, /* bytes before the IPv4 part of a mapped address */
};

static struct in6_addr mapped(struct in_addr ipv4)
{
    struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
    memcpy(address.s6_addr + IPV4_OFFSET, &ipv4, sizeof ipv4);
    return address;
}

static struct in6_addr as_ipv6(const struct sockaddr_storage *address)
{
    if (address->ss_family == AF_INET)
        return mapped(((const struct sockaddr_in *)address)->sin_addr);
    return ((const struct sockaddr_in6 *)address)->sin6_addr;
}

bool address_parse_range(const char *text, AddressRange *range, GError **error)
{
    const char *slash = strchrnul(text, '/');
    g_autofree char *host = g_strndup(text, (size_t)(slash - text));
    struct in_addr ipv4;
    guint64 width = IPV6_BITS;
    if (inet_pton(AF_INET, host, &ipv4) == 1) {
        range->base = mapped(ipv4);
        width = IPV4_BITS;
    } else if (inet_pton(AF_INET6, host, &range->base) != 1) {
        return error_set(error, ERROR_CONFIG,
                         "'%s' is not an IP address or a range such as 10.0.0.0/24", text);
    }
    guint64 bits = width;
    if (*slash && !g_ascii_string_to_unsigned(slash + 1, 10, 0, width, &bits, NULL))
        return error_set(error, ERROR_CONFIG, "in '%s', the prefix length must be 0 to %d", text,
                         (int)width);
    range->prefix_bits = (int)(IPV6_BITS - width + bits);
    return true;
}

static bool parse_host(char *host, uint16_t port, struct sockaddr_storage *endpoint)
{
    *endpoint = (struct sockaddr_storage){0};
    if (host[0] == '[' && g_str_has_suffix(host, "]")) {
        struct sockaddr_in6 *ipv6 = (struct sockaddr_in6 *)endpoint;
        *ipv6 = (struct sockaddr_in6){.sin6_family = AF_INET6, .sin6_port = htons(port)};
        host[strlen(host) - 1] = '\0';
        return inet_pton(AF_INET6, host + 1, &ipv6->sin6_addr) == 1;
    }
    struct sockaddr_in *ipv4 = (struct sockaddr_in *)endpoint;
    *ipv4 = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(port)};
    return inet_pton(AF_INET, host, &ipv4->sin_addr) == 1;
}

bool address_parse_endpoint(const char *text, struct sockaddr_storage *endpoint, GError **error)
{
    const char *colon = strrchr(text, ':');
    guint64 port = 0;
    if (colon && g_ascii_string_to_unsigned(colon + 1, 10, 1, G_MAXUINT16, &port, NULL)) {
        g_autofree char *host = g_strndup(text, (size_t)(colon - text));
        if (parse_host(host, (uint16_t)port, endpoint))
            return true;
    }
    return error_set(error, ERROR_CONFIG,
                     "'%s' is not an IP address and a port, such as 127.0.0.1:11112 or "
                     "\"[::1]:11112\"",
                     text);
}

bool address_in_range(const struct sockaddr_storage *address, const AddressRange *range)
{
    struct in6_addr candidate = as_ipv6(address);
    for (int bit = 0; bit < range->prefix_bits; bit++)
        if ((candidate.s6_addr[bit / 8] ^ range->base.s6_addr[bit / 8]) & (0x80 >> (bit % 8)))
            return false;
    return true;
}

bool address_is_loopback(const struct sockaddr_storage *address)
{
    struct in6_addr ipv6 = as_ipv6(address);
    return IN6_IS_ADDR_LOOPBACK(&ipv6) ||
           (IN6_IS_ADDR_V4MAPPED(&ipv6) && ipv6.s6_addr[IPV4_OFFSET] == IN_LOOPBACKNET);
}

char *address_to_text(const struct sockaddr_storage *address)
{
    struct in6_addr ipv6 = as_ipv6(address);
    char text[INET6_ADDRSTRLEN];
    if (IN6_IS_ADDR_V4MAPPED(&ipv6))
        inet_ntop(AF_INET, ipv6.s6_addr + IPV4_OFFSET, text, sizeof text);
    else
        inet_ntop(AF_INET6, &ipv6, text, sizeof text);
    return g_strdup(text);
}

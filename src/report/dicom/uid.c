#include "uid.h"

#include <glib.h>
#include <stdint.h>
#include <sys/random.h>

enum {
    UUID_BYTES = 16
};

static Uid uid_from_uuid(uint8_t bytes[UUID_BYTES], int version)
{
    bytes[6] = (bytes[6] & 0x0F) | version << 4;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    unsigned __int128 number = 0;
    for (int i = 0; i < UUID_BYTES; i++)
        number = number << 8 | bytes[i];
    char digits[sizeof(Uid)] = {0};
    for (int i = 0; number > 0; i++, number /= 10)
        digits[i] = (char)('0' + (int)(number % 10));
    Uid uid = {"2.25."};
    g_strlcat(uid.text, g_strreverse(digits), sizeof uid.text);
    return uid;
}

Uid uid_new(void)
{
    uint8_t bytes[UUID_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("the kernel gave no random bytes");
    return uid_from_uuid(bytes, 4);
}

Uid uid_or_new(const char *text)
{
    if (text == NULL)
        return uid_new();
    Uid uid = {0};
    g_strlcpy(uid.text, text, sizeof uid.text);
    return uid;
}

Uid uid_from_name(const char *name)
{
    uint8_t digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return uid_from_uuid(digest, 8);
}

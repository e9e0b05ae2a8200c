#include "spool_file.h"

#include "orbitd/base/durable.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <unistd.h>

enum {
    /* Holds a CT slice. Large aligned writes cost the kernel far less than one for each PDU. */
    BLOCK_BYTES = 1 << 20
};

struct SpoolFile {
    char *path;
    int fd;
    bool kept;
    GError *failure;
    EVP_MD_CTX *digest; /* OpenSSL's, since GLib's does not use the processor's SHA instructions */
    size_t filled;
    uint8_t block[BLOCK_BYTES];
};

void spool_file_warm_up(void)
{
    EVP_MD_free(EVP_MD_fetch(NULL, "SHA256", NULL));
}

SpoolFile *spool_file_new(const char *path)
{
    SpoolFile *file = g_malloc(sizeof *file);
    memset(file, 0, offsetof(SpoolFile, block));
    file->path = g_strdup(path);
    file->digest = EVP_MD_CTX_new();
    file->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file->fd < 0)
        error_set_errno(&file->failure, "cannot create %s", path);
    else if (!file->digest || !EVP_DigestInit(file->digest, EVP_sha256()))
        error_set(&file->failure, ERROR_IO, "OpenSSL has no SHA-256");
    return file;
}

/* Hashes after the write, so that the disk works meanwhile. */
static void write_block(SpoolFile *file)
{
    if (!file->failure &&
        durable_append(file->fd, file->path, file->block, file->filled, &file->failure) &&
        !EVP_DigestUpdate(file->digest, file->block, file->filled))
        error_set(&file->failure, ERROR_IO, "cannot hash %s", file->path);
    file->filled = 0;
}

void spool_file_append(SpoolFile *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t part = MIN(size - done, BLOCK_BYTES - file->filled);
        memcpy(file->block + file->filled, (const uint8_t *)bytes + done, part);
        file->filled += part;
        done += part;
        if (file->filled == BLOCK_BYTES)
            write_block(file);
    }
}

char *spool_file_finish(SpoolFile *file, GError **error)
{
    write_block(file);
    uint8_t digest[SHA256_DIGEST_LENGTH] = {0};
    if (!file->failure && !EVP_DigestFinal(file->digest, digest, NULL))
        error_set(&file->failure, ERROR_IO, "cannot hash %s", file->path);
    if (file->failure) {
        g_propagate_error(error, g_error_copy(file->failure));
        return NULL;
    }
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < sizeof digest; i++)
        g_string_append_printf(text, "%02x", digest[i]);
    return g_string_free_and_steal(text);
}

bool spool_file_keep(SpoolFile *file, GError **error)
{
    g_assert(!file->failure && file->filled == 0);
    file->kept = durable_sync_new(file->fd, file->path, error);
    return file->kept;
}

void spool_file_free(SpoolFile *file)
{
    if (file->fd >= 0) {
        close(file->fd);
        if (!file->kept)
            unlink(file->path);
    }
    EVP_MD_CTX_free(file->digest);
    g_clear_error(&file->failure);
    g_free(file->path);
    g_free(file);
}

#include "orbitd/base/durable.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>
#include <stdio.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 16
};

bool durable_sync(int fd, const char *path, GError **error)
{
    return (fd >= 0 && fsync(fd) == 0) || error_set_errno(error, "cannot sync %s", path);
}

bool durable_sync_path(const char *path, GError **error)
{
    g_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    return durable_sync(fd, path, error);
}

bool durable_sync_name(const char *path, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(path);
    return durable_sync_path(parent, error);
}

bool durable_make_folder(const char *path, GError **error)
{
    if (g_file_test(path, G_FILE_TEST_IS_DIR))
        return true;
    g_autofree char *parent = g_path_get_dirname(path);
    if (!g_str_equal(parent, path) && !durable_make_folder(parent, error))
        return false;
    /* Another process may have made it meanwhile. */
    if (mkdir(path, 0777) != 0 && !(errno == EEXIST && g_file_test(path, G_FILE_TEST_IS_DIR)))
        return error_set_errno(error, "cannot create the folder %s", path);
    if (durable_sync_path(parent, error))
        return true;
    /* Or the next call would take it for durable. */
    rmdir(path);
    return false;
}

bool durable_append(int fd, const char *path, const void *data, size_t size, GError **error)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, size - done));
        if (written < 0)
            return error_set_errno(error, "cannot write %s", path);
        done += (size_t)written;
    }
    return true;
}

void durable_start(int fd)
{
    /* Without a flag to wait, it takes no error of the disk away from the fsync that follows. */
    (void)sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE);
}

static bool write_file(const char *path, const void *data, size_t size, GError **error)
{
    g_autofd int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fd < 0)
        return error_set_errno(error, "cannot create %s", path);
    return durable_append(fd, path, data, size, error) && durable_sync(fd, path, error);
}

static bool move(const char *from, const char *to, GError **error)
{
    return rename(from, to) == 0 || error_set_errno(error, "cannot create %s", to);
}

bool durable_write(const char *path, const void *data, size_t size, GError **error)
{
    g_autofree char *temporary = g_strconcat(path, ".part", NULL);
    if (write_file(temporary, data, size, error) && move(temporary, path, error))
        return durable_sync_name(path, error);
    unlink(temporary);
    return false;
}

static int remove_entry(const char *path, const struct stat *status G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *position G_GNUC_UNUSED)
{
    return remove(path);
}

bool durable_remove(const char *path, GError **error)
{
    if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
        return error_set_errno(error, "cannot remove %s", path);
    return true;
}

#include "orbitd/base/durable_group.h"

#include "orbitd/base/durable.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

typedef struct {
    int fd;
    char *path;
    char *temporary; /* NULL once renamed */
} Member;

struct DurableGroup {
    char *folder;
    GMutex lock;
    GArray *members;
};

static void member_clear(void *data)
{
    Member *member = data;
    if (member->fd >= 0)
        close(member->fd);
    if (member->temporary != NULL)
        unlink(member->temporary);
    g_free(member->temporary);
    g_free(member->path);
}

DurableGroup *durable_group_new(const char *folder)
{
    DurableGroup *group = g_new0(DurableGroup, 1);
    group->folder = g_strdup(folder);
    g_mutex_init(&group->lock);
    group->members = g_array_new(FALSE, FALSE, sizeof(Member));
    g_array_set_clear_func(group->members, member_clear);
    return group;
}

void durable_group_free(DurableGroup *group)
{
    g_array_unref(group->members);
    g_mutex_clear(&group->lock);
    g_free(group->folder);
    g_free(group);
}

bool durable_group_add(DurableGroup *group, const char *name, GBytes *bytes, GError **error)
{
    Member member = {.path = g_build_filename(group->folder, name, NULL)};
    member.temporary = g_strconcat(member.path, ".part", NULL);
    member.fd = open(member.temporary, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    const bool written =
        (member.fd >= 0 || error_set_errno(error, "cannot create %s", member.temporary)) &&
        durable_append(member.fd, member.temporary, g_bytes_get_data(bytes, NULL),
                       g_bytes_get_size(bytes), error);
    if (!written) {
        member_clear(&member);
        return false;
    }
    durable_start(member.fd);
    G_MUTEX_AUTO_LOCK(&group->lock, locker);
    g_array_append_val(group->members, member);
    return true;
}

bool durable_group_commit(DurableGroup *group, GError **error)
{
    Member *members = (Member *)group->members->data;
    const guint count = group->members->len;
    /* A rename between two syncs would give the second a journal commit to wait for. */
    for (guint i = 0; i < count; i++)
        if (!durable_sync(members[i].fd, members[i].temporary, error))
            return false;
    for (guint i = 0; i < count; i++) {
        if (rename(members[i].temporary, members[i].path) != 0)
            return error_set_errno(error, "cannot create %s", members[i].path);
        g_clear_pointer(&members[i].temporary, g_free);
    }
    return count == 0 || durable_sync_name(members[0].path, error);
}

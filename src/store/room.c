#include "orbitd/store/room.h"

#include <glib.h>
#include <sys/statvfs.h>

enum {
    MB = 1000000,
    DEFAULT_FLOOR_MB = 1000,
    RESULT_MB = 20,
};

Room room_measure(const char *data_dir, int min_free_mb)
{
    struct statvfs disk;
    if (statvfs(data_dir, &disk) != 0 || disk.f_blocks == 0)
        return (Room){.level = ROOM_AMPLE};
    int64_t size = (int64_t)(disk.f_blocks * disk.f_frsize);
    int64_t left = (int64_t)(disk.f_bavail * disk.f_frsize);
    int64_t least =
        min_free_mb ? (int64_t)min_free_mb * MB : MIN((int64_t)DEFAULT_FLOOR_MB * MB, size / 10);
    RoomLevel level = ROOM_AMPLE;
    if (left < MIN((int64_t)RESULT_MB * MB, least / 2))
        level = ROOM_NONE;
    else if (left < least)
        level = ROOM_BELOW_FLOOR;
    else if (left < 2 * least)
        level = ROOM_SCARCE;
    return (Room){left / MB, least / MB, level};
}

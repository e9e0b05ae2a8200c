/* How much room the data folder's disk has. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Each level leaves less than the one before. */
typedef enum {
    ROOM_AMPLE,
    ROOM_SCARCE,      /* under twice the floor: finished studies' images go early */
    ROOM_BELOW_FLOOR, /* images are refused, so that the work in hand can be finished */
    ROOM_NONE,        /* not enough for a result either: jobs wait */
} RoomLevel;

typedef struct {
    int64_t free_mb, floor_mb;
    RoomLevel level;
} Room;

/* A `min_free_mb` of 0 asks for the default floor. A disk that does not tell its size counts as
 * ample, since a write that fails is handled anyway. */
Room room_measure(const char *data_dir, int min_free_mb);

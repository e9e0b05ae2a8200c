/* Separates the passes that a scanner made over one region. */
#pragma once

#include "frame.h"

/* Slices nearer to each other than this are at one position. */
#define SAME_DEPTH_MM 0.02

/* `frames` are parallel and have their depths. Returns an array of sweeps in the order of their
 * acquisition, each an array of frames in strictly rising depth. A frame that belongs to no sweep
 * for certain is in none. Fails as stack_choose() does. */
GPtrArray *sweeps_find(GPtrArray *frames, GError **error);

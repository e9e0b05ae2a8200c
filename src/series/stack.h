/* From a series' usable frames to the one stack that is analysed. */
#pragma once

#include "frame.h"

/* Returns the fullest stack, in strictly rising depth, and gives every other frame its reason in
 * `unusable`. If the stack had a rival, *choice names it, and the caller frees that. `frames` is
 * not empty; neither array owns its frames. Different images at one position that nothing tells
 * apart are ERROR_UNSUITABLE. */
GPtrArray *stack_choose(GPtrArray *frames, char **choice, GError **error);

/* From decoded words to HU or MR signal. */
#pragma once

#include "frame.h"

/* Converts the frame's rows * columns words. Padding becomes NAN. */
void values_from_words(const Frame *frame, const uint16_t *words, float *pixels);

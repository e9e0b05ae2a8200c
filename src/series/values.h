/* From decoded words to HU or MR signal. */
#pragma once

#include "frame.h"

/* Converts some rows of the frame's words. Padding becomes NAN. */
void values_from_words(const Frame *frame, const uint16_t *words, Rows rows, float *pixels);

/* For a row of CT whose source has no way to declare its padding. */
void values_clear_undeclared_padding(float *row, int columns);

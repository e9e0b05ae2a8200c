/* What the fuzz targets share. */
#pragma once

#include <glib.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes the input under this name in the current folder, for a parser that takes a path. */
static inline const char *input_as_file(const char *name, const uint8_t *data, size_t size)
{
    g_assert(g_file_set_contents_full(name, (const char *)data, (gssize)size,
                                      G_FILE_SET_CONTENTS_NONE, 0600, NULL));
    return name;
}

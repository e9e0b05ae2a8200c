/* What the options of a run ask for. */
#pragma once

#include <stdbool.h>

typedef struct {
    const char *modality; /* of NIfTI files, "CT" or "MR"; or NULL, and they are not read */
    bool label_maps, meshes, identifiers;
} Choices;

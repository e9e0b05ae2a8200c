/* Which outlines get a mesh for planning, and the names of its file. */
#pragma once

#include "orbitd/catalog/findings.h"

/* Of each structure that is not paired. Any further ones get none. */
enum {
    MOST_NUMBERED_MESHES = 20
};

/* NULL if it gets no mesh. `mirrored` is for the other side's mirror image in its place. The caller
 * frees it. */
char *mesh_file_name(const Outline *outline, bool mirrored);

/* The name of every mesh that a result may have. The caller frees them. */
GStrv mesh_file_names(void);

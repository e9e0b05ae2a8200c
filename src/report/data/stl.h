/* Meshes for planning, as binary STL. */
#pragma once

#include "orbitd/base/durable.h"
#include "orbitd/report/report.h"

/* If the report wants them, adds them to `files`, and fills in its `meshes`: the files, and why
 * there are none or some are missing. */
bool stl_write(const Report *report, DurableGroup *files, GError **error);

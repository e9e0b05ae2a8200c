#include "orbitd/catalog/meshes.h"

char *mesh_file_name(const Outline *outline, bool mirrored)
{
    const Structure *structure = outline->structure;
    const char *side = findings_side_name(outline->side);
    if (!catalog_is_subject(structure) || outline->number > MOST_NUMBERED_MESHES ||
        (mirrored && structure != catalog_subject(OF_ORBITS)))
        return NULL;
    if (!structure->paired)
        return g_strdup_printf("%s-%s-%d.stl", side, structure->name, outline->number);
    return g_strdup_printf("%s-%s%s.stl", side, structure->name, mirrored ? "-mirrored" : "");
}

static void add_names(GStrvBuilder *names, const Outline *outline)
{
    for (int mirrored = 0; mirrored < 2; mirrored++) {
        char *name = mesh_file_name(outline, mirrored);
        if (name != NULL)
            g_strv_builder_take(names, name);
    }
}

GStrv mesh_file_names(void)
{
    GStrvBuilder *names = g_strv_builder_new();
    EACH_ROW (structure, STRUCTURES)
        for (int number = 1; number <= (structure->paired ? 1 : MOST_NUMBERED_MESHES); number++)
            for (Side side = 0; side < SIDE_COUNT; side++)
                add_names(names, &(Outline){structure, side, .number = number});
    return g_strv_builder_unref_to_strv(names);
}

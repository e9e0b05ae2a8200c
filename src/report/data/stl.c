#include "stl.h"

#include "orbitd/catalog/meshes.h"
#include "orbitd/volume/mesh.h"

#define THICKEST_MM 1.25

enum {
    HEADER_BYTES = 80
};

/* It must not begin with "solid", which marks the text form. 3D Slicer reads the SPACE. */
static const char HEADER[HEADER_BYTES] =
    "orbitd: automatic, unverified, for research use only. Units mm. SPACE=LPS";

static void append_word(GByteArray *bytes, guint32 word)
{
    g_byte_array_append(bytes, (const guint8 *)&(guint32){GUINT32_TO_LE(word)}, sizeof word);
}

static void append_vector(GByteArray *bytes, Vec3 vector)
{
    const union {
        float numbers[3];
        guint32 words[3];
    } both = {{(float)vector.x, (float)vector.y, (float)vector.z}};
    for (int i = 0; i < 3; i++)
        append_word(bytes, both.words[i]);
}

static GBytes *encode(const Volume *region)
{
    g_autoptr(GArray) triangles = mesh_of_region(region);
    GByteArray *bytes = g_byte_array_new();
    g_byte_array_append(bytes, (const guint8 *)HEADER, sizeof HEADER);
    append_word(bytes, triangles->len);
    for (guint n = 0; n < triangles->len; n++) {
        const Vec3 *corners = g_array_index(triangles, Triangle, n).corners;
        append_vector(bytes, vec3_unit(vec3_cross(vec3_sub(corners[1], corners[0]),
                                                  vec3_sub(corners[2], corners[0]))));
        for (int i = 0; i < 3; i++)
            append_vector(bytes, corners[i]);
        g_byte_array_append(bytes, (const guint8[2]){0}, 2);
    }
    return g_byte_array_free_to_bytes(bytes);
}

static const char *why_unmirrored(const Findings *findings, Side side)
{
    if (findings->walls[side].mirrored)
        return NULL;
    if (!findings->walls[side].searched)
        return "The walls of this orbit were not compared with the other's.";
    return findings->walls[SIDE_LEFT - side].searched
               ? "A wall of the other orbit seems to be displaced."
               : "The other orbit was not seen whole.";
}

static bool add_mesh(const Report *report, const Outline *outline, bool mirrored,
                     DurableGroup *files, GError **error)
{
    const Findings *findings = report->findings;
    g_autofree char *name = mesh_file_name(outline, mirrored);
    if (name == NULL)
        return true;
    const char *reason = mirrored ? why_unmirrored(findings, outline->side) : outline->reason;
    if (reason == NULL && outline->mask == NULL)
        reason =
            findings->completion[outline->structure->analysis].reason ?: "It was not outlined.";
    if (reason != NULL) {
        json_object_set_new(json_object_get(report->meshes, "missing"), name,
                            json_printable(reason));
        return true;
    }
    Volume region = *outline->surface;
    if (mirrored)
        region = (Volume){findings->walls[outline->side].mirror,
                          findings_outline(findings, outline->structure, SIDE_LEFT - outline->side)
                              ->surface->voxels};
    json_array_append_new(json_object_get(report->meshes, "files"), json_string(name));
    g_autoptr(GBytes) bytes = encode(&region);
    return durable_group_add(files, name, bytes, error);
}

bool stl_write(const Report *report, DurableGroup *files, GError **error)
{
    const Findings *findings = report->findings;
    if (report->meshes == NULL || findings == NULL)
        return true;
    g_autofree char *reason =
        findings->slices_mm > THICKEST_MM + SCAN_ROUNDING_MM
            ? g_strdup_printf("Meshes need slices of %g mm or less, and these are %.3g mm.",
                              THICKEST_MM, findings->slices_mm)
            : NULL;
    json_object_update_new(report->meshes,
                           json_pack("{s[] s{} ss?}", "files", "missing", "reason", reason));
    EACH (Outline, outline, findings->outlines)
        if (reason == NULL && !(add_mesh(report, outline, false, files, error) &&
                                add_mesh(report, outline, true, files, error)))
            return false;
    return true;
}

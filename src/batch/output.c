#include "output.h"

#include "orbitd/catalog/label_maps.h"
#include "orbitd/catalog/meshes.h"
#include "orbitd/catalog/result.h"

#include <errno.h>
#include <unistd.h>

/* Many files share a name such as image.nii.gz, so a digest of the path tells them apart. */
static char *nifti_folder_name(const char *path)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, path, -1);
    *(strcasestr(name, ".nii") ?: strchr(name, '\0')) = '\0';
    g_strcanon(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-.", '_');
    return g_strdup_printf("nifti-%.60s-%.12s", name, digest);
}

char *output_folder_name(const FoundSeries *series)
{
    if (series->uid == NULL)
        return nifti_folder_name(series->location);
    if (g_regex_match_simple("^[0-9][0-9.]{0,63}\\z", series->uid, 0, 0))
        return g_strdup(series->uid);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, series->uid, -1);
    return g_strdup_printf("series-%.20s", digest);
}

char *output_folder(const char *out, const FoundSeries *series)
{
    g_autofree char *name = output_folder_name(series);
    return g_build_filename(out, name, NULL);
}

bool output_remove(const char *path, GError **error)
{
    return unlink(path) == 0 || errno == ENOENT || error_set_errno(error, "cannot remove %s", path);
}

static bool remove_from(const char *folder, const char *name, GError **error)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    return output_remove(path, error);
}

/* Takes `names`. */
static bool remove_each(const char *folder, GStrv names, GError **error)
{
    bool ok = true;
    for (GStrv name = names; ok && *name != NULL; name++)
        ok = remove_from(folder, *name, error);
    g_strfreev(names);
    return ok;
}

/* The receipt goes first, since it vouches for the rest. */
bool output_clear(const char *folder, GError **error)
{
    bool ok = remove_from(folder, OUTPUT_RECEIPT, error) &&
              remove_from(folder, RESULT_FILE, error) && remove_from(folder, RESULT_PICTURE, error);
    EACH_ROW (object, OBJECTS)
        ok = ok && remove_from(folder, object->file, error);
    return ok && remove_each(folder, label_map_names(), error) &&
           remove_each(folder, mesh_file_names(), error);
}

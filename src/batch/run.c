#include "orbitd/batch/run.h"

#include "batch.h"
#include "csv.h"
#include "receipt.h"
#include "search.h"
#include "walk.h"

#include "orbitd/base/durable.h"
#include "orbitd/base/log.h"
#include "orbitd/base/text.h"
#include "orbitd/config/config.h"
#include "orbitd/proc/channel.h"

#include <glib/gstdio.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    GStrv paths;
    char *out, *config, *device, *shard_text, *modality;
    gboolean nifti, stl, identifiers;
    Shard shard;
} Arguments;

static void arguments_clear(Arguments *arguments)
{
    g_strfreev(arguments->paths);
    g_free(arguments->out);
    g_free(arguments->config);
    g_free(arguments->device);
    g_free(arguments->shard_text);
    g_free(arguments->modality);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Arguments, arguments_clear)

static bool parse_arguments(Arguments *arguments, int argc, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        {"out", 0, 0, G_OPTION_ARG_FILENAME, (void *)&arguments->out,
         "Write results.csv and a folder for each series here", "DIR"},
        {"config", 'c', 0, G_OPTION_ARG_FILENAME, (void *)&arguments->config,
         "Use the analysis section of this config", "FILE"},
        {"device", 0, 0, G_OPTION_ARG_STRING, (void *)&arguments->device,
         "Run the models here, whatever the config says", "auto|cpu|cuda[:N]"},
        {"shard", 0, 0, G_OPTION_ARG_STRING, (void *)&arguments->shard_text,
         "Take part I of N of the series, and keep what is done already", "I/N"},
        {"modality", 0, 0, G_OPTION_ARG_STRING, (void *)&arguments->modality,
         "Read NIfTI files too, as scans of this kind", "CT|MR"},
        {"nifti", 0, 0, G_OPTION_ARG_NONE, &arguments->nifti, "Also write NIfTI label maps", NULL},
        {"stl", 0, 0, G_OPTION_ARG_NONE, &arguments->stl,
         "Also write STL meshes, from slices of 1.25 mm or less", NULL},
        {"identifiers", 0, 0, G_OPTION_ARG_NONE, &arguments->identifiers,
         "Add patient ID, accession number and study date to results.csv", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&arguments->paths, NULL,
         "PATH..."},
        G_OPTION_ENTRY_NULL,
    };
    g_set_prgname("orbitd run");
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Analyses each scan in the files and folders.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;
    if (arguments->paths == NULL || arguments->out == NULL || arguments->out[0] == '\0')
        return error_set(error, ERROR_CONFIG, "give at least one PATH, and --out DIR");
    if (arguments->device != NULL && !config_device_is_valid(arguments->device))
        return error_set(error, ERROR_CONFIG, "--device must be auto, cpu, cuda or cuda:N");
    for (char *letter = arguments->modality; letter != NULL && *letter != '\0'; letter++)
        *letter = g_ascii_toupper(*letter);
    if (!g_strv_contains((const char *[]){"CT", "MR", NULL}, arguments->modality ?: "CT"))
        return error_set(error, ERROR_CONFIG, "--modality must be CT or MR");
    arguments->shard = SHARD_WHOLE;
    return arguments->shard_text == NULL ||
           shard_parse(arguments->shard_text, &arguments->shard, error);
}

static Config *load_config(const Arguments *arguments, GError **error)
{
    Config *config = arguments->config != NULL
                         ? config_load(arguments->config, CONFIG_FOR_ANALYSIS, error)
                         : config_new();
    if (config != NULL && arguments->device != NULL)
        g_set_str(&config->analysis.device, arguments->device);
    return config;
}

static guint count_outcome(const GPtrArray *found, const char *outcome)
{
    guint count = 0;
    EACH (FoundSeries, series, found)
        count += json_member_is(series->result, "outcome", outcome);
    return count;
}

static bool conclude(const GPtrArray *found, bool elsewhere, const char *table, GError **error)
{
    if (found->len == 0 && !elsewhere)
        return error_set(error, ERROR_UNSUITABLE, "no DICOM series or NIfTI file was found");
    const guint failed = count_outcome(found, "failed");
    (void)printf("%u analysed, %u skipped, %u failed; see %s\n", count_outcome(found, "analysed"),
                 count_outcome(found, "skipped"), failed, table);
    (void)fflush(stdout);
    return failed == 0 || error_set(error, ERROR_MALFORMED, "%u series failed", failed);
}

/* NIfTI files under a PATH that has DICOM are most likely its label maps, and get no remark. */
static bool check_modality(const Files *files, const Choices *choices, GError **error)
{
    if (choices->modality != NULL || files->lone_nifti == NULL)
        return true;
    g_autofree char *advice = g_strdup_printf(
        "%s is NIfTI, which does not say what it shows: give --modality CT or --modality MR",
        files->lone_nifti);
    if (files->dicom->len == 0)
        return error_set(error, ERROR_CONFIG, "%s", advice);
    log_warning("%s. Without that, NIfTI files are left out", advice);
    return true;
}

static bool run(uv_loop_t *loop, const Arguments *arguments, const Config *config, GError **error)
{
    const WorkerOptions *analysis = &config->analysis;
    const Choices choices = {arguments->modality, arguments->nifti, arguments->stl,
                             arguments->identifiers};
    g_autoptr(Batch) batch = batch_new(loop, analysis, &choices);
    g_auto(Files) files = {0};
    g_autofree char *out = g_canonicalize_filename(arguments->out, NULL);
    if (!walk_files((const char *const *)arguments->paths, &files, error) ||
        !check_modality(&files, &choices, error) || !durable_make_folder(out, error))
        return false;
    bool elsewhere = false;
    g_autoptr(GPtrArray) found =
        search_series(loop, &files, &choices, arguments->shard, &elsewhere, error);
    if (found == NULL)
        return false;
    g_autofree char *table = g_build_filename(out, OUTPUT_TABLE, NULL);
    if (arguments->shard_text != NULL) {
        g_autofd int claim = shard_claim(arguments->shard, out, error);
        return claim >= 0 && receipts_resume(found, analysis, &choices, out, error) &&
               batch_analyse(batch, found, out, error) &&
               receipts_write_table(out, choices.identifiers, error) &&
               conclude(found, elsewhere, table, error);
    }
    /* An earlier table must not outlive the folders that it describes, if this run stops. */
    return output_remove(table, error) && batch_analyse(batch, found, out, error) &&
           csv_write_table(table, found, choices.identifiers, error) &&
           conclude(found, elsewhere, table, error);
}

int batch_main(int argc, char **argv)
{
    if (argc == 2 && g_str_equal(argv[1], SEARCH_CHILD_ARGUMENT))
        return channel_main(search_read_headers);
    g_autoptr(GError) error = NULL;
    g_auto(Arguments) arguments = {0};
    if (!parse_arguments(&arguments, argc, argv, &error))
        return text_complain("orbitd run", error->message, EXIT_USAGE);
    g_autoptr(Config) config = load_config(&arguments, &error);
    if (config == NULL || !run(uv_default_loop(), &arguments, config, &error))
        return text_complain("orbitd run", error->message, EXIT_FAILURE);
    return EXIT_SUCCESS;
}

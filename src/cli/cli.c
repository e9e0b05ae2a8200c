#include "orbitd/cli/cli.h"

#include "commands.h"
#include "orbitd/base/paths.h"
#include "orbitd/base/text.h"
#include "orbitd/batch/run.h"
#include "orbitd/config/near_miss.h"

#include <locale.h>
#include <stdio.h>

#define PER_MINUTE 20

static void print_usage(FILE *to)
{
    (void)fputs("orbitd measures globes, orbits and masses on head CT and MRI. It is for research "
                "use only.\n\n"
                "Usage:\n"
                "  orbitd run PATH... --out DIR          Analyse the series in files and folders\n",
                to);
    for (const Command *command = COMMANDS; command->name; command++) {
        g_autofree char *words = g_strjoin(" ", command->name, command->operand, NULL);
        g_autofree char *form = g_strconcat(words, " --config FILE", NULL);
        (void)fprintf(to, "  orbitd %-30s %s\n", form, command->summary);
    }
    (void)fputs("  orbitd --version\n\n'orbitd COMMAND --help' lists a command's options.\n", to);
}

static bool parse(const Command *command, int argc, char **argv, Invocation *invocation,
                  char **config_path, GError **error)
{
    g_autofree char *most = g_strdup_printf("List N at most (%d)", command->limit);
    /* As file names, the values are not converted from the locale's character set. */
    const GOptionArg text = G_OPTION_ARG_FILENAME;
    const GOptionEntry options[] = {
        {"config", 'c', 0, text, config_path, "The node's config", "FILE"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &invocation->json, "Print JSON", NULL},
        {"limit", 0, 0, G_OPTION_ARG_INT, &invocation->limit, most, "N"},
        {"state", 0, 0, text, &invocation->state, "Only those in this state", "STATE"},
        {"accession", 0, 0, text, &invocation->accession, "Only those of this accession number",
         "NUMBER"},
        {"since", 0, 0, text, &invocation->since, "From this day (UTC)", "YYYY-MM-DD"},
        {"until", 0, 0, text, &invocation->until, "To the end of this day", "YYYY-MM-DD"},
        {"fetched", 0, 0, G_OPTION_ARG_NONE, &invocation->fetched, "Only those of fetched studies",
         NULL},
        {"no-wait", 0, 0, G_OPTION_ARG_NONE, &invocation->no_wait, "Do not wait for the outcome",
         NULL},
        {"from", 0, 0, text, &invocation->from, "The destination to ask, if there are several",
         "NAME"},
        {"list", 0, 0, text, &invocation->list, "A text or CSV file of further studies", "FILE"},
        {"column", 0, 0, text, &invocation->column, "Its column, by heading or number", "COLUMN"},
        {"reply-to", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, (void *)&invocation->reply_to,
         "Send the results to this destination; may be repeated", "NAME"},
        {"per-minute", 0, 0, G_OPTION_ARG_DOUBLE, &invocation->per_minute,
         "Move N studies a minute at most (" G_STRINGIFY(PER_MINUTE) ")", "N"},
        {"again", 0, 0, G_OPTION_ARG_NONE, &invocation->again,
         "Also move those that were fetched before", NULL},
    };
    g_autofree char *program = g_strconcat("orbitd ", command->name, NULL);
    g_set_prgname(program);
    g_autoptr(GOptionContext) context = g_option_context_new(command->operand);
    g_option_context_set_summary(context, command->summary);
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++)
        if (i == 0 || strstr(command->options, options[i].long_name))
            g_option_context_add_main_entries(context, (GOptionEntry[]){options[i], {0}}, NULL);
    if (!g_option_context_parse(context, &argc, &argv, error))
        return false;

    /* GLib leaves the "--" in if an operand starts with a hyphen. */
    if (argc > 1 && g_str_equal(argv[1], "--"))
        argc--, argv++;
    const int operands = !command->operand ? 0 : strstr(command->operand, "...") ? argc : 1;
    if (argc - 1 > operands)
        return error_set(error, ERROR_CONFIG, "unexpected argument '%s'", argv[argc - 1]);
    if (command->limit && invocation->limit < 1)
        return error_set(error, ERROR_CONFIG, "--limit must be 1 or more");
    if (!(invocation->per_minute >= 0.01))
        return error_set(error, ERROR_CONFIG, "--per-minute must be 0.01 or more");
    if ((argc == 1 && command->operand && command->operand[0] != '[') || !*config_path)
        return error_set(error, ERROR_CONFIG, "'%s' needs %s", program,
                         *config_path ? command->operand : "--config FILE");
    invocation->operand = argc > 1 ? argv[1] : NULL;
    invocation->operands = argv + 1;
    invocation->operand_count = argc - 1;
    return true;
}

static void invocation_clear(Invocation *invocation)
{
    g_free(invocation->state);
    g_free(invocation->accession);
    g_free(invocation->since);
    g_free(invocation->until);
    g_free(invocation->from);
    g_free(invocation->list);
    g_free(invocation->column);
    g_strfreev(invocation->reply_to);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invocation, invocation_clear)

static bool read_job(const Command *command, Invocation *invocation, GError **error)
{
    return g_strcmp0(command->operand, "ID") != 0 ||
           g_ascii_string_to_signed(invocation->operand, 10, 1, G_MAXINT64, &invocation->job,
                                    NULL) ||
           error_set(error, ERROR_CONFIG,
                     "'%s' is not a job's ID; 'orbitd why' finds that by accession number, and "
                     "'orbitd jobs' lists them",
                     invocation->operand);
}

static int run_command(const Command *command, int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *config_path = NULL;
    g_auto(Invocation) invocation = {.limit = command->limit, .per_minute = PER_MINUTE};
    if (!parse(command, argc, argv, &invocation, &config_path, &error))
        return text_complain("orbitd", error->message, EXIT_USAGE);

    g_autoptr(Config) config = config_load(config_path, CONFIG_FOR_NODE, &error);
    invocation.config = config;
    if (!config || !read_job(command, &invocation, &error) || !command->run(&invocation, &error))
        return text_complain("orbitd", error->message, EXIT_FAILURE);
    return fflush(stdout) == 0 ? EXIT_SUCCESS
                               : text_complain("orbitd", "cannot write the output", EXIT_FAILURE);
}

int cli_main(int argc, char **argv)
{
    /* For GLib's messages only: numbers keep their decimal point. */
    (void)setlocale(LC_CTYPE, "");
    paths_export_dcmtk_data();
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    if (g_strv_contains((const char *[]){"--help", "-h", "help", NULL}, argv[1])) {
        print_usage(stdout);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "--version")) {
        puts("orbitd " ORBITD_VERSION);
        return EXIT_SUCCESS;
    }
    if (g_str_equal(argv[1], "run"))
        return batch_main(argc - 1, argv + 1);
    g_autoptr(GPtrArray) names =
        g_ptr_array_new_from_null_terminated_array((void *[]){"run", NULL}, NULL, NULL, NULL);
    for (const Command *command = COMMANDS; command->name; command++) {
        if (g_str_equal(argv[1], command->name))
            return run_command(command, argc - 1, argv + 1);
        g_ptr_array_add(names, (void *)command->name);
    }
    g_autofree char *hint = near_miss_hint(argv[1], (const char *const *)names->pdata);
    g_autofree char *message = g_strdup_printf("there is no command '%s'%s", argv[1],
                                               *hint ? hint : "; 'orbitd --help' lists them");
    return text_complain("orbitd", message, EXIT_USAGE);
}

/* From a command line to the command that it names. */
#include <unistd.h>

#include "commands/commands.h"
#include "io/output.h"
#include "setup.h"

static const command *require_command(const char *name)
{
    size_t count = 0;
    while (commands[count])
        count++;
    g_autofree const char **names = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        names[i] = commands[i]->name;
    if (*name == '-') {
        fail_usage("see tfdsname --help", "expected a command before '%s'", name);
        return NULL;
    }
    int found = find_word(name, names, "command");
    return found < 0 ? NULL : commands[found];
}

static void run(const command *which, int argc, char **argv)
{
    /* Looked for first, as parsing may stop before it: `eval` must fail on wrong usage too. */
    bool for_eval =
        which == &parse_command && g_strv_contains((const char *const *)argv, "--shell");
    g_auto(arguments) args = {0};
    if (arguments_parse(&args, which, argc, argv)) {
        out.separator = given(&args, OPT_NULL) ? '\0' : '\n';
        if (given(&args, OPT_HELP))
            print_help(which);
        else
            which->run(&args);
    }
    if (for_eval && exit_status())
        out_text("false\n");
}

int main(int argc, char **argv)
{
    const char *first = argc > 1 ? argv[1] : NULL;
    out.separator = '\n';
    out.is_terminal = isatty(STDOUT_FILENO);
    if (!first) {
        fail_usage("tfdsname --help lists the commands", "expected a command");
    } else if (strcmp(first, "--version") == 0) {
        out_format("tfdsname %s\n", tfdsname_version());
    } else if (strcmp(first, "--complete") == 0) {
        complete(argc - 2, argv + 2);
    } else {
        bool help =
            strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
        const command *which = help && argc == 2 ? NULL : require_command(argv[1 + help]);
        if (help && argc == 2)
            print_overview();
        else if (which && help)
            print_help(which);
        else if (which)
            run(which, argc - 1, argv + 1);
    }
    out_flush();
    stop_rclone();
    return exit_status();
}

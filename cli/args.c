#include "args.h"
#include "base/typo.h"

#include <getopt.h>

/* getopt_long() gives this plus an option's id, above every letter. */
enum { LONG_BASE = 256 };

option_id command_option(const command *which, size_t i)
{
    size_t own = 0;
    while (which->options[own])
        own++;
    return i < own ? which->options[i] : i == own ? OPT_NULL : i == own + 1 ? OPT_HELP : OPT_END;
}

int find_word(const char *word, const char *const *words, const char *what)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(word, words[i]) == 0)
            return i;
    }
    const char *likely = tn_closest(word, words);
    g_autofree char *all = g_strjoinv(", ", (char **)words);
    g_autofree char *hint =
        likely ? g_strdup_printf("did you mean %s? The choices are %s", likely, all)
               : g_strdup_printf("the choices are %s", all);
    fail_usage(hint, "unknown %s '%s'", what, word);
    return -1;
}

static bool fail_option(const command *which, const char *typed)
{
    const char *names[MOST_OPTIONS + 3] = {NULL};
    for (size_t i = 0; command_option(which, i); i++)
        names[i] = option_specs[command_option(which, i)].name;
    g_autofree char *shown = g_strndup(typed, strcspn(typed, "="));
    const char *name = shown + strspn(shown, "-");
    const char *likely = name[0] && name[1] ? tn_closest(name, names) : NULL;
    if (shown[1] == '-' && g_strcmp0(likely, name) == 0)
        return fail_usage(NULL, "%s takes no value", shown);
    g_autofree char *hint =
        likely ? g_strdup_printf("did you mean --%s?", likely)
               : g_strdup_printf("see tfdsname %s --help; operands that start with - go after --",
                                 which->name);
    return fail_usage(hint, "%s has no option %s", which->name, shown);
}

static bool keep(arguments *args, option_id id, char *value)
{
    const option_spec *spec = &option_specs[id];
    if (given(args, id) && !spec->repeats && g_strcmp0(value, value_of(args, id)) != 0)
        return fail_usage(id == OPT_SPLIT ? "join splits with +, as in train+test" : NULL,
                          "--%s is given twice", spec->name);
    g_autofree char *what = spec->choices ? g_strdup_printf("value for --%s", spec->name) : NULL;
    if (spec->choices && find_word(value, spec->choices, what) < 0)
        return false;
    if (!args->values[id])
        args->values[id] = g_ptr_array_new();
    g_ptr_array_add(args->values[id], value);
    return true;
}

static bool check_operands(const arguments *args)
{
    const command *which = args->command;
    if (given(args, OPT_HELP) || (args->operand_count >= which->least_operands &&
                                  args->operand_count <= which->most_operands))
        return true;
    g_autofree char *hint =
        g_strdup_printf("usage: tfdsname %s [OPTION]... %s", which->name, which->operands);
    if (args->operand_count < which->least_operands)
        return fail_usage(hint, "%s needs %s", which->name, which->operands);
    return fail_usage(hint, "unexpected operand '%s'", args->operands[which->most_operands]);
}

bool arguments_parse(arguments *args, const command *which, int argc, char **argv)
{
    struct option longs[MOST_OPTIONS + 3] = {0};
    option_id by_letter[LONG_BASE] = {OPT_END};
    char letters[MOST_OPTIONS + 4] = "-:"; /* operands in place, whatever POSIXLY_CORRECT says */
    option_id id;
    for (size_t i = 0; (id = command_option(which, i)); i++) {
        const option_spec *spec = &option_specs[id];
        longs[i] = (struct option){spec->name, spec->value ? required_argument : no_argument, NULL,
                                   LONG_BASE + (int)id};
        letters[strlen(letters)] = spec->letter;
        by_letter[(guchar)spec->letter] = id;
    }
    *args = (arguments){.command = which, .operands = g_new0(char *, argc)};
    for (int word = 1, found; (found = getopt_long(argc, argv, letters, longs, NULL)) != -1;
         word = optind) {
        if (found == 1) {
            args->operands[args->operand_count++] = optarg;
            continue;
        }
        if (found == ':')
            return fail_usage(NULL, "%s needs a value", argv[word]);
        id = found >= LONG_BASE ? (option_id)(found - LONG_BASE) : by_letter[found];
        /* An abbreviation would stop working when a later release adds an option. */
        if (!id ||
            (found >= LONG_BASE && strcspn(argv[word] + 2, "=") != strlen(option_specs[id].name)))
            return fail_option(which, argv[word]);
        if (!keep(args, id, option_specs[id].value ? optarg : NULL))
            return false;
    }
    while (optind < argc)
        args->operands[args->operand_count++] = argv[optind++];
    return check_operands(args);
}

void arguments_clear(arguments *args)
{
    for (int id = 0; id < OPT_LIMIT; id++)
        g_clear_pointer(&args->values[id], g_ptr_array_unref);
    g_clear_pointer(&args->operands, g_free);
}

int choice_of(const arguments *args, option_id id)
{
    return given(args, id) ? find_word(value_of(args, id), option_specs[id].choices, "value") : -1;
}

bool number_of(const arguments *args, option_id id, uint64_t *number)
{
    const char *text = value_of(args, id);
    if (!text)
        return true;
    if (!*text || text[strspn(text, "0123456789")])
        return fail_usage(NULL, "--%s takes a whole number from 0 up, not '%s'",
                          option_specs[id].name, text);
    *number = MIN(g_ascii_strtoull(text, NULL, 10), TFDSNAME_UNKNOWN - 1);
    return true;
}

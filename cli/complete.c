/*
 * Completion for the scripts in completions/: one candidate a line, or ":files" or ":dirs" to let
 * the shell offer those. Only local data dirs are read, and errors are dropped.
 */
#include "commands/commands.h"
#include "io/output.h"

typedef struct {
    const char *kept; /* the start of the word that every candidate repeats, such as "--as=" */
    const char *typed;
    const char *dataset;
    tfdsname_options *options;
} completion;

static void offer(const completion *c, const char *candidate)
{
    if (g_str_has_prefix(candidate, c->typed) && !strchr(candidate, '\n'))
        out_format("%s%s\n", c->kept, candidate);
}

static void offer_all(const completion *c, const char *const *candidates)
{
    for (; candidates && *candidates; candidates++)
        offer(c, *candidates);
}

static option_id option_named(const command *which, const char *word)
{
    option_id id;
    size_t length = strcspn(word, "=");
    for (size_t i = 0; (id = command_option(which, i)); i++) {
        const char *name = option_specs[id].name;
        if (g_str_has_prefix(word, "--") && length == strlen(name) + 2 &&
            g_str_has_prefix(word + 2, name))
            break;
    }
    return id;
}

static void offer_datasets(const completion *c)
{
    tfdsname_catalog *catalog = tfdsname_catalog_new(NULL, 0, c->options, NULL);
    const char *last = NULL;
    for (size_t i = 0; catalog && i < tfdsname_catalog_count(catalog); i++) {
        const char *name = tfdsname_catalog_get(catalog, i, TFDSNAME_PART_NAME);
        if (g_strcmp0(name, last) != 0)
            offer(c, name);
        if (g_str_has_prefix(c->typed, name))
            offer(c, tfdsname_catalog_reference(catalog, i));
        last = name;
    }
    tfdsname_catalog_free(catalog);
}

static void offer_splits(const completion *c)
{
    tfdsname_dataset *dataset =
        c->dataset ? tfdsname_dataset_open(c->dataset, c->options, NULL) : NULL;
    for (size_t i = 0; dataset && i < tfdsname_dataset_split_count(dataset); i++)
        offer(c, tfdsname_dataset_split_name(dataset, i));
    tfdsname_dataset_free(dataset);
}

static void offer_values(completion c, const command *which, option_id id)
{
    static const char *const launchers[] = {"torch", "mpi", "slurm", "slurm-array", NULL};
    const char *comma = id == OPT_GET ? strrchr(c.typed, ',') : NULL;
    g_autofree char *kept =
        g_strdup_printf("%s%.*s", c.kept, comma ? (int)(comma + 1 - c.typed) : 0, c.typed);
    c.kept = kept;
    c.typed = comma ? comma + 1 : c.typed;
    if (id == OPT_DATA_DIR || id == OPT_DIR)
        out_text(":dirs\n");
    else if (id == OPT_SPLIT)
        offer_splits(&c);
    else if (is_listed(which, id))
        offer_all(&c, id == OPT_GET      ? which->fields
                      : id == OPT_WORKER ? launchers
                                         : option_specs[id].choices);
}

static void offer_word(completion c, const command *which)
{
    const char *equals = strchr(c.typed, '=');
    if (*c.typed == '-' && equals) {
        option_id id = option_named(which, c.typed);
        g_autofree char *kept = g_strndup(c.typed, (size_t)(equals + 1 - c.typed));
        offer_values((completion){kept, equals + 1, c.dataset, c.options}, which, id);
    } else if (*c.typed == '-') {
        for (size_t i = 0; command_option(which, i); i++) {
            g_autofree char *option =
                g_strconcat("--", option_specs[command_option(which, i)].name, NULL);
            if (is_listed(which, command_option(which, i)))
                offer(&c, option);
        }
    } else if (which == &case_command) {
        offer_all(&c, (const char *const[]){c.dataset ? NULL : "snake", "camel", NULL});
    } else if (which->takes_datasets && !(*c.typed && strchr("./~", *c.typed))) {
        size_t before = out.used;
        offer_datasets(&c);
        if (out.used == before)
            out_text(":files\n");
    } else if (which->most_operands) {
        out_text(":files\n");
    }
}

void complete(int count, char **words)
{
    completion c = {.kept = "", .typed = count ? words[count - 1] : ""};
    const command *which = count > 1 ? command_named(words[0]) : NULL;
    if (!which) {
        for (size_t i = 0; commands[i] && (count <= 1 || strcmp(words[0], "help") == 0); i++)
            offer(&c, commands[i]->name);
        return;
    }
    c.options = tfdsname_options_new();
    option_id pending = OPT_END;
    for (int i = 1; i < count - 1; i++) {
        option_id id = pending ? pending : option_named(which, words[i]);
        const char *equals = strchr(words[i], '=');
        const char *value = pending ? words[i] : equals ? equals + 1 : NULL;
        if (id == OPT_DATA_DIR && value)
            tfdsname_options_add_data_dir(c.options, value);
        if (!id && *words[i] != '-')
            c.dataset = words[i];
        pending = option_specs[id].value && !value ? id : OPT_END;
    }
    if (pending)
        offer_values(c, which, pending);
    else
        offer_word(c, which);
    tfdsname_options_free(c.options);
}

/* The first of these rules that fits any file decides: names such as data/SPLIT-00000-of-00002.x;
 * a split's word in a directory's name; one in a file's name; and all files as train. */
#include "card/inference.h"

#include "base/error.h"
#include "base/text.h"
#include "dataset/dataset.h"
#include "pattern/glob.h"

#define FIVE_DIGITS "[0-9][0-9][0-9][0-9][0-9]"
#define NUMBERED "-" FIVE_DIGITS "-of-" FIVE_DIGITS "*.*"
#define SEPARATOR "[-._ 0-9]"

static const struct {
    const char *split;
    const char *words[5];
} splits[] = {{"train", {"train", "training"}},
              {"validation", {"validation", "valid", "dev", "val"}},
              {"test", {"test", "testing", "eval", "evaluation"}}};

/* What stands before a word, and after it. */
typedef struct {
    const char *before, *after;
} affixes;

static const affixes in_directory[] = {{"**/", "/**"},
                                       {"**/", SEPARATOR "*/**"},
                                       {"**/*" SEPARATOR, "/**"},
                                       {"**/*" SEPARATOR, SEPARATOR "*/**"},
                                       {NULL}};
static const affixes in_file[] = {
    {"**/", SEPARATOR "*"}, {"**/*" SEPARATOR, SEPARATOR "*"}, {NULL}};

typedef struct {
    tn_card *card;
    tn_card_config *config;
    const GPtrArray *paths;
    GHashTable *patterns; /* from a split's name to its array, which the config owns */
} inference;

static GPtrArray *patterns_of(const inference *in, const char *name)
{
    GPtrArray *patterns = g_hash_table_lookup(in->patterns, name);
    if (patterns)
        return patterns;
    tn_card_split split = {g_string_chunk_insert_const(in->card->strings, name), g_ptr_array_new(),
                           TFDSNAME_UNKNOWN};
    g_array_append_val(in->config->splits, split);
    g_hash_table_insert(in->patterns, (char *)split.name, split.patterns);
    return split.patterns;
}

static void add_pattern(const inference *in, const char *split, const char *pattern)
{
    g_ptr_array_add(patterns_of(in, split),
                    g_string_chunk_insert_const(in->card->strings, pattern));
}

/* The SPLIT of data/SPLIT-00000-of-00002.x, or NULL. */
static char *numbered_split(const char *path)
{
    if (!g_str_has_prefix(path, "data/") || strchr(path + strlen("data/"), '/'))
        return NULL;
    const char *name = path + strlen("data/");
    for (size_t length = strlen(name); length > 0; length--) {
        if (name[length] == '-' && tn_wildcard_fits(NUMBERED, name + length))
            return g_strndup(name, length);
    }
    return NULL;
}

static bool add_numbered(const inference *in, bool *is_found, tfdsname_error **error)
{
    for (guint i = 0; i < in->paths->len; i++) {
        g_autofree char *split = numbered_split(in->paths->pdata[i]);
        if (!split)
            continue;
        if (*tn_skip_split_name(split))
            return tn_fail(error, TFDSNAME_ERROR_METADATA,
                           "the config '%s' has no data_files, and %s names no valid split",
                           in->config->name, (char *)in->paths->pdata[i]);
        *is_found = true;
        if (patterns_of(in, split)->len)
            continue;
        g_autofree char *pattern = g_strconcat("data/", split, NUMBERED, NULL);
        add_pattern(in, split, pattern);
    }
    return true;
}

static bool add_if_used(const inference *in, const char *split, const char *word, affixes around)
{
    g_autofree char *pattern = g_strconcat(around.before, word, around.after, NULL);
    g_auto(GStrv) glob = tn_glob_parse(pattern, NULL);
    for (guint i = 0; i < in->paths->len; i++) {
        if (strstr(in->paths->pdata[i], word) && tn_glob_fits(glob, in->paths->pdata[i])) {
            add_pattern(in, split, pattern);
            return true;
        }
    }
    return false;
}

static bool add_words(const inference *in, const affixes *forms)
{
    bool is_found = false;
    for (size_t i = 0; i < G_N_ELEMENTS(splits); i++) {
        for (const char *const *word = splits[i].words; *word; word++) {
            for (const affixes *form = forms; form->before; form++)
                is_found |= add_if_used(in, splits[i].split, *word, *form);
        }
    }
    return is_found;
}

bool tn_infer_splits(tn_card *card, tn_card_config *config, const GPtrArray *paths,
                     tfdsname_error **error)
{
    g_autoptr(GHashTable) patterns = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < config->splits->len; i++) {
        const tn_card_split *split = &g_array_index(config->splits, tn_card_split, i);
        g_hash_table_insert(patterns, (char *)split->name, split->patterns);
    }
    inference in = {card, config, paths, patterns};
    bool is_found = false;
    if (!add_numbered(&in, &is_found, error))
        return false;
    if (!is_found && !add_if_used(&in, "logs", ".eval", (affixes){"**/*", ""}) &&
        !add_words(&in, in_directory) && !add_words(&in, in_file) &&
        (paths->len || !config->splits->len))
        add_pattern(&in, "train", "**");
    g_array_sort(config->splits, tn_compare_card_splits);
    config->needs_inference = false;
    return true;
}

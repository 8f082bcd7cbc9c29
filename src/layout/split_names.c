/* Which split a loose set belongs to, by its name and its directories. */
#include "base/extensions.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/loose.h"

static bool names_format(const char *word)
{
    g_autofree char *name = g_strconcat("x.", word, NULL);
    tn_format format = tn_format_of_path(name);
    return format.container || format.codec || format.is_data ||
           tn_extension_roles(word) & TN_COMPRESSED || tn_equal(word, "json");
}

/* The last word before the index, or NULL. */
static char *last_word(const tn_set *set, const char *name)
{
    /* In a lone name, and in one with two numbers, the index starts at the first number. */
    bool is_lone = set->firsts || (tn_set_present(set) == 1 && set->total == TFDSNAME_UNKNOWN);
    g_autofree char *prefix = g_strndup(tn_set_prefix(set), set->prefix_length);
    const char *text = is_lone ? name : tn_path_name(prefix);
    g_auto(GStrv) words = g_strsplit_set(text, "-.", -1);
    const char *last = NULL;
    for (char **word = words; *word && !(is_lone && **word && !*tn_skip_digits(*word)); word++) {
        if (g_str_has_suffix(*word, "_"))
            (*word)[strlen(*word) - 1] = '\0';
        last = **word && !names_format(*word) ? *word : last;
    }
    return g_strdup(last);
}

/* The length of the held-out word that a text starts with, or 0. The longer of two comes first. */
static size_t held_out_length(const char *text)
{
    static const char *const words[] = {"test",       "validation", "valid",   "val",    "dev",
                                        "evaluation", "eval",       "heldout", "holdout"};
    for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
        if (!g_ascii_strncasecmp(text, words[i], strlen(words[i])))
            return strlen(words[i]);
    }
    return 0;
}

/* As test_sft is, and testimony is not. */
static bool is_held_out(const char *word)
{
    size_t length = held_out_length(word);
    return length && !g_ascii_isalpha(word[length]);
}

bool tn_seems_held_out(const char *relative)
{
    /* testset and testing are suspect, but value and device are not. */
    const char *name = tn_path_name(relative);
    bool is_suspect = held_out_length(name) > strlen("val");
    g_auto(GStrv) words = g_strsplit_set(name, "-._", -1);
    for (char **word = words; *word; word++)
        is_suspect = !tn_equal(*word, "train") && (is_suspect || is_held_out(*word));
    if (g_strv_contains((const char *const *)words, "train"))
        return is_suspect;
    for (const char *at = relative; (at = strchr(at, '=')) && at < name;)
        is_suspect |= is_held_out(++at);
    return is_suspect;
}

const char *tn_split_of_dirs(const char *relative)
{
    static const char *const names[] = {"train", "validation", "val", "valid",
                                        "dev",   "test",       "eval"};
    g_auto(GStrv) components = g_strsplit(relative, "/", -1);
    const char *split = NULL;
    for (char **dir = components; dir[1]; dir++) {
        if (g_str_has_prefix(*dir, "split=") && (*dir)[strlen("split=")])
            return NULL; /* it has named the split already */
        for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
            split = tn_equal(*dir, names[i]) ? names[i] : split;
    }
    return split;
}

/* The length of a shape at the start of a text, where x is a hex digit; or 0. */
static size_t shape_length(const char *text, const char *shape)
{
    size_t i = 0;
    while (shape[i] && (shape[i] == 'x' ? g_ascii_isxdigit(text[i]) : text[i] == shape[i]))
        i++;
    return shape[i] ? 0 : i;
}

char *tn_without_uuids(const char *name)
{
    GString *out = g_string_new(NULL);
    for (const char *at = name; *at;) {
        size_t length = shape_length(at, "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx");
        if (!length && (at == name || !g_ascii_isxdigit(at[-1])))
            length = shape_length(at, "xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx");
        length = length == 32 && g_ascii_isxdigit(at[length]) ? 0 : length;
        g_string_append_c(out, length ? '*' : *at);
        at += MAX(length, 1);
    }
    return g_string_free(out, FALSE);
}

char *tn_split_of_set(const tn_set *set, const char *relative, char **place)
{
    static const char *const plain[] = {"part", "shard", "chunk", "data", NULL};
    g_auto(GStrv) components = g_strsplit(relative, "/", -1);
    GString *path = g_string_new(NULL);
    const char *parent = "train";
    const char *given = NULL;
    bool is_partition = false;
    for (char **dir = components; dir[1]; dir++) {
        is_partition = strchr(*dir, '=');
        if (g_str_has_prefix(*dir, "split=") && (*dir)[strlen("split=")])
            given = *dir + strlen("split=");
        if (!is_partition)
            g_string_append_printf(path, "%s/", parent = *dir);
    }
    *place = g_string_free(path, FALSE);
    g_autofree char *word = last_word(set, tn_path_name(relative));
    /* The files of a partition have any names, but those called test must not join train. */
    bool is_telling = word && (is_partition ? tn_equal(word, "train") || is_held_out(word)
                                            : !g_strv_contains(plain, word));
    return g_strdup(given ? given : is_telling ? word : parent);
}

#include "witness/hub.h"

#include "base/path.h"

/* JSON and text may be either, so their names must say that they configure or describe. */
static bool names_configuration(const char *name)
{
    static const char *const words[] = {"config",  "tokenizer", "tokens_map", "added_tokens",
                                        "vocab",   "merges",    "modules",    "index",
                                        "info",    "params",    "readme",     "license",
                                        "licence", "notice",    "template",   "requirements"};
    for (size_t i = 0; !strpbrk(name, G_CSET_DIGITS) && i < G_N_ELEMENTS(words); i++) {
        if (strstr(name, words[i]))
            return true;
    }
    return false;
}

bool tn_hub_is_data(const char *path)
{
    static const char *const edited[] = {".md",   ".rst", ".py",  ".ipynb", ".sh",  ".yaml", ".yml",
                                         ".toml", ".cfg", ".ini", ".jinja", ".cff", ".bib",  NULL};
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    const char *dot = strrchr(name, '.');
    if (*name == '.' || (dot && g_strv_contains(edited, dot)))
        return false;
    return (dot && !tn_equal(dot, ".json") && !tn_equal(dot, ".txt")) || !names_configuration(name);
}

tn_finding *tn_hub_unfinished(const char *path, bool has_file)
{
    tn_finding *finding = tn_finding_leftover_file(path);
    if (has_file)
        return finding;
    tn_finding *error = tn_finding_new(TN_ERROR, finding->kind, finding->path,
                                       "this download did not finish, and its file is not here; "
                                       "run it again, or delete this if the file is not wanted");
    tn_finding_free(finding);
    return error;
}

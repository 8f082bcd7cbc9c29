/* open_lm's manifest.jsonl: a line for each tar, with its name less ".tar" and its count. */
#include "base/limits.h"
#include "base/path.h"
#include "witness/inspection.h"

#define MANIFEST "manifest.jsonl"

/* Other tools use the name too, for files of any size, so the start decides whether to read it. */
static bool may_be_ours(tn_inspection *inspection, const char *path)
{
    char start[1024];
    tn_entry entry;
    tfdsname_error *cause = NULL;
    g_auto(tn_reader) reader = {.fd = -1};
    int64_t got = tn_store_stat(inspection->store, path, &entry, &cause) &&
                          tn_reader_open(&reader, inspection->store, path, entry.size, &cause)
                      ? tn_reader_read(&reader, start, sizeof start - 1, &cause)
                      : -1;
    if (got < 0)
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
    size_t length = 0;
    for (int64_t i = 0; i < got; i++) {
        if (start[i]) /* which leaves the ASCII of UTF-16 */
            start[length++] = start[i];
    }
    start[length] = '\0';
    return strstr(start, "\"shard\"") &&
           (strstr(start, "\"num_sequences\"") || strstr(start, "\"num_chunks\""));
}

/* The name of a line's shard, or NULL. */
static char *parse_line(const char *line, size_t length, uint64_t *examples)
{
    g_autoptr(tn_json_doc) doc = tn_json_parse(line, length, MANIFEST, NULL, NULL);
    const tn_json *root = doc ? tn_json_root(doc) : NULL;
    const char *name = tn_json_text(tn_json_get(root, "shard"));
    const tn_json *count = tn_json_get(root, "num_sequences");
    if (!name || !tn_path_stays_inside(name) ||
        !tn_json_count(count ? count : tn_json_get(root, "num_chunks"), examples))
        return NULL;
    return g_strconcat(name, g_str_has_suffix(name, ".tar") ? "" : ".tar", NULL);
}

/* Whether what a line names is here as another kind of file, as in another tool's manifest. */
static bool is_other_file(const GArray *entries, const char *tar)
{
    g_autofree char *stem = g_strndup(tar, strlen(tar) - strlen(".tar"));
    g_autofree char *dotted = g_strconcat(stem, ".", NULL);
    return !tn_entries_find(entries, tar) &&
           (tn_entries_find(entries, stem) ||
            tn_entries_from(entries, dotted) < tn_entries_past(entries, dotted));
}

static bool has_tar(const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        if (g_str_has_suffix(g_array_index(entries, tn_entry, i).name, ".tar"))
            return true;
    }
    return false;
}

static void collect(tn_inspection *inspection)
{
    if ((!inspection->is_whole && tn_is_quick(inspection->options)) ||
        tn_inspection_kind(inspection, MANIFEST) != TN_FILE)
        return;
    const GArray *entries = tn_inspection_entries(inspection);
    bool has_tars = has_tar(entries);
    g_autofree char *path = tn_path_join(inspection->dir, MANIFEST);
    size_t length;
    g_autofree char *text =
        (has_tars || inspection->is_searched) && may_be_ours(inspection, path)
            ? tn_inspection_read(inspection, MANIFEST, TN_MAX_CHECKSUM_LIST, &length)
            : NULL;
    size_t bad_line = 0;
    for (size_t at = 0, number = 1, size; text && at < length; at += size + 1, number++) {
        const char *end = memchr(text + at, '\n', length - at);
        size = end ? (size_t)(end - text) - at : length - at;
        if (strspn(text + at, " \t\r") >= size)
            continue;
        uint64_t examples;
        g_autofree char *name = parse_line(text + at, size, &examples);
        if (!has_tars && (!name || is_other_file(entries, name)))
            return;
        if (!name) {
            bad_line = bad_line ? bad_line : number;
            continue;
        }
        tn_shard shard = tn_shard_of(name);
        shard.examples = examples;
        inspection->add_fact(inspection, (tn_fact_source){path, TN_NEEDED}, &shard);
    }
    if (bad_line)
        tn_inspection_find_bad_line(inspection, TN_ERROR, MANIFEST, bad_line,
                                    "does not give a shard in this directory and its count");
}

const tn_witness tn_open_lm_witness = {.collect = collect, .applies_below = true};

#include "dataset/inventory.h"

#include <tfdsname/matcher.h>

#include "base/path.h"

typedef struct {
    tn_store *store;
    const char *top;
    size_t most_depth;
    GArray *files;
} walker;

static bool walk(const walker *w, const char *relative, size_t depth, tfdsname_error **error)
{
    g_autofree char *dir = *relative ? tn_path_join(w->top, relative) : g_strdup(w->top);
    g_autoptr(GArray) entries = tn_store_list(w->store, dir, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        tn_entry entry = g_array_index(entries, tn_entry, i);
        entry.name = tn_path_join(relative, entry.name);
        g_array_append_val(w->files, entry);
        if (entry.kind == TN_DIR && depth < w->most_depth && !walk(w, entry.name, depth + 1, error))
            return false;
    }
    return entries != NULL;
}

static size_t count_slashes(const char *text)
{
    size_t count = 0;
    for (; *text; text++)
        count += *text == '/';
    return count;
}

GArray *tn_inventory(tn_store *store, const tfdsname_dataset *dataset, tfdsname_error **error)
{
    g_autoptr(GArray) files = tn_entries_new();
    walker w = {store, dataset->dir, 0, files};
    for (size_t i = 0; i < dataset->split_count; i++) {
        char path[TFDSNAME_TEXT_MAX + 1];
        g_autoptr(tfdsname_template) tmpl =
            tn_split_template(dataset, &dataset->splits[i], dataset->file_format, true, NULL);
        tn_template_put(tmpl, 0, 1, &(tn_buffer){path, sizeof path, 0});
        w.most_depth = MAX(w.most_depth, count_slashes(path));
    }
    if (!tn_store_preload(store, dataset->dir, error) || !walk(&w, "", 0, error))
        return NULL;
    tn_entries_sort(files);
    return g_steal_pointer(&files);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_matcher, tfdsname_matcher_free)

GArray *tn_claim_files(const GArray *inventory, const tfdsname_dataset *dataset,
                       const tn_split *split, const char *file_format, tfdsname_error **error)
{
    g_autoptr(tfdsname_template) tmpl = tn_split_template(dataset, split, file_format, true, error);
    g_autoptr(tfdsname_matcher) matcher = tmpl ? tfdsname_matcher_new(tmpl, error) : NULL;
    if (!matcher)
        return NULL;
    g_autoptr(GString) start = g_string_new(NULL);
    for (size_t i = 0; i < tmpl->piece_count && tmpl->pieces[i].text; i++)
        g_string_append_len(start, tmpl->pieces[i].text, (gssize)tmpl->pieces[i].length);

    GArray *claims = g_array_new(FALSE, FALSE, sizeof(tn_claim));
    for (guint i = tn_entries_from(inventory, start->str); i < inventory->len; i++) {
        const char *name = g_array_index(inventory, tn_entry, i).name;
        if (!g_str_has_prefix(name, start->str))
            break;
        bool fits = tfdsname_matcher_match(matcher, name, strlen(name), NULL) == 1;
        uint64_t index = tfdsname_matcher_index(matcher);
        uint64_t shards = tfdsname_matcher_shards(matcher);
        tn_claim claim = {i, index == TFDSNAME_UNKNOWN ? 0 : index,
                          shards == TFDSNAME_UNKNOWN ? split->shards : shards, false};
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_template_put(tmpl, claim.index, claim.shards, &(tn_buffer){path, sizeof path, 0});
        claim.exact = tn_equal(path, name);
        if (fits && count_slashes(path) == count_slashes(name))
            g_array_append_val(claims, claim);
    }
    return claims;
}

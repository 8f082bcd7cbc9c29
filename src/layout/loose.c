/* The search for shards below a directory that has no manifest. */
#include "layout/loose.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/path.h"
#include "dataset/columns.h"
#include "dataset/partitions.h"
#include "filenames/unfinished.h"
#include "layout/commits.h"
#include "layout/data_dir.h"
#include "name/version.h"

const tn_layout tn_loose = {.name = "loose", .is_inferred = true};

typedef struct {
    tn_loading *loading;
    GHashTable *visited;
    GPtrArray *paths; /* of all files */
    GPtrArray *links; /* to directories. They come last, so that a real name goes before an alias */
    GString *excluded; /* the first directory that a condition kept it out of, with a slash */
} walker;

static bool is_skipped(const char *name)
{
    return *name == '.' || *name == '_' || tn_equal(name, "lost+found");
}

static bool is_excluded(walker *w, const char *relative, const tn_entry *entry)
{
    if (entry->kind == TN_FILE ||
        !tn_conditions_exclude_dir(tn_options(w->loading->options)->where, entry->name))
        return false;
    g_autofree char *dir = g_strconcat(relative, *relative ? "/" : "", entry->name, "/", NULL);
    /* A column's type must not depend on which of its values are selected. */
    tn_note_partitions(w->loading->dataset, dir);
    if (!w->excluded->len)
        g_string_assign(w->excluded, dir);
    return true;
}

static bool fail_dangling(const walker *w, const char *relative, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(w->loading->dir, relative);
    return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                   "%s is missing: it is a symlink that leads nowhere", path);
}

/* Only its name can tell what a dangling link was. */
static bool add_dangling(walker *w, const char *relative, tfdsname_error **error)
{
    const char *name = tn_path_name(relative);
    if (tn_is_shard_name(name) || tn_is_manifest(name) || strchr(name, '='))
        return fail_dangling(w, relative, error);
    if (!strchr(name, '.'))
        tn_warn(&w->loading->dataset->warnings, TFDSNAME_WARNING_BROKEN_LINK,
                "in %s, %s is a symlink that leads nowhere, and may have led to shards",
                w->loading->dir, relative);
    return true;
}

static bool require_finished(const walker *w, const char *relative, const GArray *entries,
                             const tn_commits *commits, tfdsname_error **error)
{
    const char *sign = tn_has_unfinished_job(entries) ? TN_JOB_STAGING : NULL;
    if (!sign && !commits->lists->len)
        sign = tn_uncommitted_part(commits);
    for (guint i = 0; !sign && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind == TN_FILE && tn_is_unfinished_shard(entry->name, entries))
            sign = entry->name;
    }
    g_autofree char *path = sign ? tn_path_join(relative, sign) : NULL;
    return !sign || tn_fail_unfinished(w->loading, path, error);
}

static tn_outcome fail_above(const char *dataset, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it lies above the dataset %s", dataset);
    tn_guess(error, "%s?", dataset);
    return TN_FOREIGN;
}

static bool has_tfds_shard(const GArray *entries)
{
    for (guint i = 0; i < entries->len; i++) {
        if (tn_is_tfds_shard(g_array_index(entries, tn_entry, i).name))
            return true;
    }
    return false;
}

static tn_outcome walk(walker *w, const char *relative, const char *real, tfdsname_error **error)
{
    g_autofree char *dir =
        *relative ? tn_path_join(w->loading->dir, relative) : g_strdup(w->loading->dir);
    const char *name = tn_path_name(*tn_path_name(dir) == '.' ? real : dir);
    if (!g_hash_table_add(w->visited, g_strdup(real)))
        return TN_LOADED;
    g_auto(tn_loading) inner = {w->loading->store, dir,
                                .entries = tn_store_list(w->loading->store, dir, error)};
    const GArray *entries = inner.entries;
    bool is_dataset = false;
    if (!entries || (*relative && !tn_holds_dataset(&inner, &is_dataset, error)))
        return TN_BROKEN;
    if (is_dataset)
        return fail_above(dir, error);
    if (!*relative)
        inner.unfollowed = g_strdup(w->loading->unfollowed);
    g_autofree char *table = tn_table_here(&inner);
    if (inner.fault)
        return tn_pass(error, &inner.fault), TN_BROKEN;
    if (table && !tn_fail_table(error, table))
        return TN_BROKEN;
    g_autoptr(tn_commits) commits = tn_commits_read(w->loading->store, dir, entries, NULL, error);
    if (!commits || !require_finished(w, relative, entries, commits, error) ||
        (!w->loading->is_for_check && !tn_require_committed_parts(commits, error)))
        return TN_BROKEN;
    tn_outcome outcome = TN_LOADED;
    guint found_before = w->paths->len;
    for (guint i = 0; outcome == TN_LOADED && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (is_skipped(entry->name) || is_excluded(w, relative, entry) ||
            tn_part_state_of(commits, entry->name) != TN_PART_LIVE)
            continue;
        g_autofree char *path = tn_path_join(relative, entry->name);
        g_autofree char *below = entry->kind == TN_DIR ? tn_path_join(real, entry->name) : NULL;
        if (!tn_entry_require_known(entry, dir, error))
            outcome = TN_BROKEN;
        else if (entry->kind == TN_DIR && entry->is_link)
            g_ptr_array_add(w->links, g_steal_pointer(&path));
        else if (entry->kind == TN_DIR)
            outcome = walk(w, path, below, error);
        else if (entry->kind == TN_DANGLING)
            outcome = add_dangling(w, path, error) ? TN_LOADED : TN_BROKEN;
        else
            g_ptr_array_add(w->paths, g_steal_pointer(&path));
    }
    /* Last, as a dataset below it makes a better hint. */
    if (outcome != TN_LOADED || !(tn_version_is_exact(name) || tn_is_unfinished(name)))
        return outcome;
    if (tn_is_unfinished(name) || has_tfds_shard(entries)) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND,
                "%s is named like a TFDS dataset that has no metadata", dir);
        tn_hint(error, "copy the metadata again, or name the files with a pattern");
        return TN_FOREIGN;
    }
    return *relative && w->paths->len > found_before ? fail_above(dir, error) : TN_LOADED;
}

static tn_outcome walk_from(walker *w, const char *relative, tfdsname_error **error)
{
    g_autofree char *dir =
        *relative ? tn_path_join(w->loading->dir, relative) : g_strdup(w->loading->dir);
    g_autofree char *real = tn_store_real_path(dir, error);
    return real ? walk(w, relative, real, error) : TN_BROKEN;
}

tn_outcome tn_load_loose(tn_loading *loading, tfdsname_error **error)
{
    tn_loading_reset(loading, &tn_loose);
    g_autoptr(GHashTable) visited = tn_text_set_new();
    g_autoptr(GPtrArray) paths = tn_texts_new();
    g_autoptr(GPtrArray) links = tn_texts_new();
    g_autoptr(GString) excluded = g_string_new(NULL);
    walker w = {loading, visited, paths, links, excluded};
    tn_outcome outcome = walk_from(&w, "", error);
    for (guint i = 0; outcome == TN_LOADED && i < links->len; i++)
        outcome = walk_from(&w, links->pdata[i], error);
    if (outcome != TN_LOADED)
        return outcome;
    const char *format;
    if (!tn_pick_shards(loading, loading->dir, paths, false, &format, error))
        return TN_BROKEN;
    if (format)
        return tn_require_no_table(loading->store, loading->dir, paths, false, error) &&
                       tn_list_sets(loading, paths, error)
                   ? tn_list_done(loading, format, error)
                   : TN_BROKEN;
    if (excluded->len) {
        tn_fail_none_selected(loading->dir, loading->options->where, excluded->str, error);
        return TN_BROKEN;
    }
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "it has no other manifest, and no file of %s%s",
            loading->file_format ? "the format " : "a known format",
            loading->file_format ? loading->file_format : "");
    tn_hint(error, "name the files with a pattern, or their format with {file_format}; man "
                   "tfdsname-layouts says what opens");
    return TN_FOREIGN;
}

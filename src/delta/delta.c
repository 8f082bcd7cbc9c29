/* Delta Lake: the files that are live after a table's newest checkpoint and the commits since. */
#include "base/conditions.h"
#include "base/number.h"
#include "base/path.h"
#include "delta/actions.h"
#include "delta/log.h"
#include "delta/replay.h"
#include "layout/listing.h"

#define SPLIT_KEY "split="

/* At this many files, the whole log is counted, so that one over the limit can't fill the memory.
 */
enum { MANY_FILES = 250000 };

typedef struct {
    tn_loading *loading;
    tn_replay *replay;
    GPtrArray *checkpoint; /* the paths of its parts, and then of its sidecars */
    GPtrArray *commits;
    bool is_counted;
} reading;

static const tn_action_format *format_of(const char *path)
{
    return g_str_has_suffix(path, ".json") ? &tn_json_actions : &tn_parquet_actions;
}

static bool count_files(tn_store *store, const GPtrArray *paths, uint64_t *files,
                        tfdsname_error **error)
{
    for (guint i = 0; i < paths->len; i++) {
        if (!format_of(paths->pdata[i])->count(store, paths->pdata[i], files, error))
            return false;
    }
    return tn_limit_logged(*files, error);
}

static bool take_action(void *data, const tn_json *action, tfdsname_error **error)
{
    reading *self = data;
    if (!tn_replay_take(self->replay, action, error))
        return false;
    if (self->is_counted ||
        g_hash_table_size(self->replay->live) + g_hash_table_size(self->replay->removed) <
            MANY_FILES)
        return true;
    self->is_counted = true;
    uint64_t files = 0;
    g_autoptr(tfdsname_error) cause = NULL;
    if (count_files(self->loading->store, self->checkpoint, &files, &cause))
        count_files(self->loading->store, self->commits, &files, &cause);
    /* Any other fault is reported when its own file is read. */
    return tn_limit_logged(files, error);
}

/* Notes files of the log as manifests, and adds their paths. */
static void add_paths(tn_loading *loading, const char *subdir, const GPtrArray *names,
                      GPtrArray *paths)
{
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *relative = tn_path_join(subdir, names->pdata[i]);
        g_ptr_array_add(loading->dataset->manifests, (char *)tn_keep_text(loading, relative));
        g_ptr_array_add(paths, tn_path_join(loading->dir, relative));
    }
}

static bool blame(tn_loading *loading, const char *path, tfdsname_error **error)
{
    loading->dataset->manifest = tn_keep_text(loading, path);
    if (tn_reason_of(*error) != TN_UNSUPPORTED)
        tn_blame_manifest(loading, error);
    return false;
}

static bool take_file(reading *self, const char *path, tfdsname_error **error)
{
    return format_of(path)->read(self->loading->store, path, (tn_action_sink){take_action, self},
                                 error) ||
           blame(self->loading, path, error);
}

static bool require_file(tn_loading *loading, const char *path, tfdsname_error **error)
{
    tn_entry entry;
    return (tn_store_stat(loading->store, path, &entry, error) &&
            (entry.kind > TN_DANGLING ||
             tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is missing", path))) ||
           blame(loading, path, error);
}

static bool take_checkpoint(reading *self, tfdsname_error **error)
{
    tn_replay *r = self->replay;
    for (guint i = 0, parts = self->checkpoint->len; i < self->checkpoint->len; i++) {
        const char *path = self->checkpoint->pdata[i];
        if (!require_file(self->loading, path, error) || !take_file(self, path, error))
            return false;
        if (i + 1 == parts)
            add_paths(self->loading, TN_DELTA_LOG "/_sidecars", r->sidecars, self->checkpoint);
    }
    if (!self->checkpoint->len || r->has_protocol)
        return true;
    tn_error_set(error, TFDSNAME_ERROR_METADATA, NULL, 0, "the checkpoint has no protocol");
    return blame(self->loading, self->checkpoint->pdata[0], error);
}

static bool take_commits(reading *self, tfdsname_error **error)
{
    tn_replay *r = self->replay;
    if (!tn_store_prefetch(self->loading->store, self->commits, error))
        return false;
    for (guint i = 0; i < self->commits->len; i++) {
        const char *path = self->commits->pdata[i];
        r->step++;
        if (!take_file(self, path, error))
            return false;
        if (!i && !r->has_protocol && !g_hash_table_size(r->live))
            return tn_fail(error, TFDSNAME_ERROR_METADATA,
                           "%s is cut: the first commit has no protocol", path) ||
                   blame(self->loading, path, error);
    }
    return true;
}

/* `error` must not be NULL, here and in what this calls. */
static bool take_log(tn_loading *loading, const tn_log_files *files, tn_replay *r,
                     tfdsname_error **error)
{
    g_autoptr(GPtrArray) checkpoint = tn_texts_new();
    g_autoptr(GPtrArray) commits = tn_texts_new();
    add_paths(loading, TN_DELTA_LOG, files->checkpoint, checkpoint);
    add_paths(loading, TN_DELTA_LOG, files->commits, commits);
    reading self = {.loading = loading, .replay = r, .checkpoint = checkpoint, .commits = commits};
    return take_checkpoint(&self, error) && take_commits(&self, error);
}

/* Compares the live files with N.crc. Delta's own readers pass over one that they can't parse. */
static bool require_totals(tn_loading *loading, const char *name, guint files, uint64_t bytes,
                           tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(loading->dataset->manifest, name);
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc = tn_store_read_json(loading->store, path, NULL, &cause);
    if (!doc)
        return tfdsname_error_code(cause) != TFDSNAME_ERROR_IO || tn_pass(error, &cause);
    uint64_t stated_files, stated_bytes;
    if (!tn_json_count(tn_json_get(tn_json_root(doc), "numFiles"), &stated_files) ||
        !tn_json_count(tn_json_get(tn_json_root(doc), "tableSizeBytes"), &stated_bytes) ||
        (stated_files == files && stated_bytes == bytes))
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "%s has numFiles %" PRIu64 " and tableSizeBytes %" PRIu64
            ", but the log gives %u and %" PRIu64,
            path, stated_files, stated_bytes, files, bytes);
    return tn_hint(error, "copy " TN_DELTA_LOG " again");
}

static char *split_of(const char *partitions)
{
    for (const char *dir = partitions, *end; dir && (end = strchr(dir, '/')); dir = end + 1) {
        if (g_str_has_prefix(dir, SPLIT_KEY))
            return g_uri_unescape_segment(dir + strlen(SPLIT_KEY), end, NULL);
    }
    return g_strdup("train");
}

static bool list_split(tn_loading *loading, const char *name, GPtrArray *paths,
                       tfdsname_error **error)
{
    size_t first = tn_listed(loading);
    g_ptr_array_sort(paths, tn_compare_texts);
    for (guint i = 0; i < paths->len; i++) {
        tn_shard shard = tn_shard_of(paths->pdata[i]);
        shard.form.bytes = tn_live_file_of(paths->pdata[i])->bytes;
        if (!tn_list_shard(loading, "", shard, error))
            return false;
    }
    return tn_list_split(loading, name, NULL, first, paths->len, error);
}

static bool list_live(tn_loading *loading, GHashTable *live, tfdsname_error **error)
{
    g_autoptr(GHashTable) splits =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    GHashTableIter each;
    g_hash_table_iter_init(&each, live);
    for (void *path, *partitions; g_hash_table_iter_next(&each, &path, &partitions);) {
        g_autofree char *name = split_of(partitions);
        GPtrArray *paths = g_hash_table_lookup(splits, name);
        if (!paths)
            g_hash_table_insert(splits, g_strdup(name), paths = g_ptr_array_new());
        g_ptr_array_add(paths, path);
    }
    guint count;
    g_autofree void **names = g_hash_table_get_keys_as_array(splits, &count);
    qsort((void *)names, count, sizeof *names, tn_compare_texts);
    for (guint i = 0; i < count; i++) {
        if (!list_split(loading, names[i], g_hash_table_lookup(splits, names[i]), error))
            return false;
    }
    return count || tn_list_split(loading, "train", NULL, 0, 0, error);
}

/* Takes over `why`. */
static tn_outcome give_up(tn_loading *loading, char *why)
{
    g_free(loading->unfollowed);
    loading->unfollowed = why;
    return TN_FOREIGN;
}

static tn_outcome finish(tn_loading *loading, tn_replay *r, const char *totals,
                         tfdsname_error **error)
{
    if (r->unsupported)
        return give_up(loading, g_steal_pointer(&r->unsupported));
    uint64_t bytes = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, r->live);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);) {
        if (tn_live_file_of(path)->has_deletion_vector)
            return give_up(loading, g_strdup("has deletion vectors"));
        bytes = tn_add(bytes, tn_live_file_of(path)->bytes);
    }
    if (totals && !require_totals(loading, totals, g_hash_table_size(r->live), bytes, error))
        return TN_BROKEN;
    tn_replay_describe(r, loading->dataset);
    if (!list_live(loading, r->live, error))
        return tn_blame_manifest(loading, error);
    if (r->maps_columns && !loading->is_for_check)
        tn_warn(&loading->dataset->warnings, TFDSNAME_WARNING_TABLE,
                "the Delta table %s maps its columns, so its files may give them other names, and "
                "hold dropped ones",
                loading->dir);
    return tn_list_done(loading, "parquet", error);
}

static tn_outcome load_files(tn_loading *loading, const tn_log_files *files, tfdsname_error **error)
{
    g_autofree char *log_path = tn_path_join(loading->dir, TN_DELTA_LOG);
    loading->dataset->manifest = tn_keep_text(loading, log_path);
    loading->dataset->forgets_removals = files->checkpoint->len;
    g_ptr_array_set_size(loading->dataset->manifests, 0);
    g_auto(tn_replay) r = tn_replay_start();
    g_autoptr(tfdsname_error) cause = NULL;
    if (take_log(loading, files, &r, &cause))
        return finish(loading, &r, files->totals, error);
    if (tn_reason_of(cause) != TN_UNSUPPORTED)
        return tn_pass(error, &cause), TN_BROKEN;
    /* It only names a codec or an encoding, in the same words for every audience. */
    const char *what = tn_wording_for(tn_message_of(cause), TFDSNAME_FOR_C);
    return give_up(loading, g_strdup_printf("has a checkpoint with %s", what));
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    if (!tn_loading_has(loading, TN_DELTA_LOG))
        return TN_FOREIGN;
    g_autoptr(GArray) log = tn_loading_list(loading, TN_DELTA_LOG);
    g_auto(tn_log_files) files = tn_choose_log_files(log, true);
    if (files.lacking != TFDSNAME_UNKNOWN)
        return give_up(loading, g_strdup_printf("lacks its commit %" PRIu64, files.lacking));
    tn_outcome outcome = load_files(loading, &files, error);
    if (outcome != TN_FOREIGN || !files.checkpoint->len)
        return outcome;
    /* A log that still has every commit needs no checkpoint. */
    g_auto(tn_log_files) commits = tn_choose_log_files(log, false);
    return commits.lacking == TFDSNAME_UNKNOWN ? load_files(loading, &commits, error) : outcome;
}

const tn_layout tn_delta = {.name = "delta",
                            .load = load,
                            .removes_files = true,
                            .metadata_dir = TN_DELTA_LOG,
                            .changes_dir = "_change_data",
                            /* Checkpoints and the like, whose versions skip. */
                            .companions = "????????????????????.*",
                            .needs_companions = true};

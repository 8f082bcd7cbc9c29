/* Indexes that a rename can't edit: one with splits of its own, and those above the dataset. */
#include "base/error.h"
#include "base/path.h"
#include "layout/index.h"
#include "rename/index.h"

/* `inside` is a recorded path from the dataset's directory. An undo minds only an index of the
 * renamed dataset, as one from before the rename becomes true again. */
static bool is_affected(const tfdsname_rename *self, GHashTable *moved, const char *inside,
                        const tn_form *record, bool is_above)
{
    const tn_edit *metadata = &self->journal.metadata;
    bool is_metadata = tn_equal(inside, TN_TFDS_MANIFEST);
    if (self->is_undo && is_metadata &&
        !tn_is_record_of(record->bytes, strchr(record->digests, ':') + 1, metadata->after))
        return false;
    return (is_above && self->journal.dir.from) || g_hash_table_contains(moved, inside) ||
           (is_metadata && !tn_same_content(metadata->before, metadata->after));
}

/* The names that are gone afterwards. For an undo, a name that two files swap is not among them, as
 * an index from before the rename has it too. */
static GHashTable *moved_names(const tfdsname_rename *self)
{
    const GArray *files = self->journal.files;
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < files->len; i++) {
        const tn_renaming *move = &g_array_index(files, tn_renaming, i);
        g_hash_table_add(names, self->is_undo ? move->to : move->from);
    }
    for (guint i = 0; self->is_undo && i < files->len; i++)
        g_hash_table_remove(names, g_array_index(files, tn_renaming, i).from);
    return names;
}

static const char *find_affected(const tfdsname_rename *self, const tfdsname_dataset *index,
                                 const char *dataset_dir)
{
    g_autoptr(GHashTable) moved = moved_names(self);
    g_autofree char *start = dataset_dir ? g_strconcat(dataset_dir, "/", NULL) : g_strdup("");
    for (size_t i = 0; i <= index->split_count; i++) {
        const tn_split *split = i < index->split_count ? &index->splits[i] : &index->others;
        for (uint64_t k = 0; k < split->shards; k++) {
            const tn_form *record = &split->listed[k];
            if (g_str_has_prefix(record->path, start) &&
                is_affected(self, moved, record->path + strlen(start), record, dataset_dir != NULL))
                return record->path;
        }
    }
    return NULL;
}

bool tn_require_unaffected(const tfdsname_rename *self, const char *path, const char *dataset_dir,
                           tfdsname_error **error)
{
    /* An interrupted rename must always be undone, as the dataset does not open until it is. */
    if (self->is_undo && self->stage != TN_FINISHED)
        return true;
    tn_entry entry;
    if (!tn_store_stat(self->store, path, &entry, error))
        return false;
    if (entry.kind != TN_FILE)
        return true;
    g_autofree char *dir = tn_path_parent(path);
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tfdsname_dataset) index = tn_index_load(self->store, dir, path, &cause);
    if (!index)
        return tfdsname_error_code(cause) == TFDSNAME_ERROR_METADATA || tn_pass(error, &cause);
    const char *affected = find_affected(self, index, dataset_dir);
    if (!affected)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s records %s, and an index %s can't follow a rename",
            path, affected, dataset_dir ? "above the dataset" : "with splits of its own");
    return tn_hint(error, "run {check} on its directory, remove the index, and run {index} there "
                          "afterwards");
}

static bool require_none_above(const tfdsname_rename *self, const char *dataset_dir,
                               tfdsname_error **error)
{
    for (const char *slash = strchr(dataset_dir, '/'); slash; slash = strchr(slash + 1, '/')) {
        for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++) {
            g_autofree char *path = g_strdup_printf("%.*s/%s", (int)(slash - dataset_dir),
                                                    dataset_dir, tn_index_names[i]);
            if (!tn_require_unaffected(self, path, slash + 1, error))
                return false;
        }
    }
    return true;
}

bool tn_require_no_index_above(const tfdsname_rename *self, tfdsname_error **error)
{
    g_autofree char *real = tn_store_real_path(self->dir, error);
    return real && require_none_above(self, self->dir, error) &&
           (tn_equal(real, self->dir) || require_none_above(self, real, error));
}

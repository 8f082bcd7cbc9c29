/* A rename's change of the offsets, whose seals depend on the names of splits and shards. */
#include <unistd.h>

#include "base/error.h"
#include "base/path.h"
#include "layout/index.h"
#include "offsets/reseal.h"
#include "rename/index.h"
#include "storage/change.h"

/* The dataset and its index, on one side of the rename. */
typedef struct {
    GBytes *metadata;
    const tn_json *index;
} side;

static uint64_t recorded_hex(const tn_json *index, const char *key)
{
    const char *text = tn_json_text(tn_json_get(tn_json_get(index, "offsets"), key));
    return text ? g_ascii_strtoull(text, NULL, 16) : 0;
}

static bool fail_stale(const char *path, tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s does not match the index and the metadata",
                   path);
}

static tfdsname_dataset *dataset_of(const tfdsname_rename *self, GBytes *metadata,
                                    tfdsname_error **error)
{
    g_autoptr(tn_json_doc) doc = tn_parse_content(metadata, TN_TFDS_MANIFEST, error);
    return doc ? tn_tfds_from_json(tn_json_root(doc), self->dir, NULL, error) : NULL;
}

/* The offsets are of one of the dataset's formats, and only their shape tells which. */
static char *find_format(const tfdsname_rename *self, const char *path, uint64_t shape,
                         tfdsname_error **error)
{
    GBytes *both[] = {self->journal.metadata.before, self->journal.metadata.after};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        g_autoptr(tfdsname_dataset) dataset = dataset_of(self, both[i], error);
        if (!dataset)
            return NULL;
        for (guint k = 0; k < dataset->formats->len; k++) {
            if (tn_offsets_shape(dataset, dataset->formats->pdata[k]) == shape)
                return g_strdup(dataset->formats->pdata[k]);
        }
    }
    fail_stale(path, error);
    return NULL;
}

static bool add_key(GArray *keys, const tn_json *file, uint64_t examples)
{
    const char *crc = tn_json_text(tn_json_get(file, "crc32c"));
    g_autofree char *digests = g_strconcat("crc32c:", crc, NULL);
    tn_form record = {.path = tn_indexed_path(file), .digests = digests};
    if (!crc || !tn_json_count(tn_json_get(file, "bytes"), &record.bytes))
        return false;
    uint64_t key = tn_offsets_key(&record, examples);
    g_array_append_val(keys, key);
    return true;
}

/* Fails if the index lacks a shard. */
static bool add_keys(GArray *keys, const tfdsname_dataset *dataset, const char *format,
                     const tn_json *index)
{
    const tn_json *files = tn_indexed_files(index);
    g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; files && i < files->length; i++) {
        if (tn_indexed_path(&files->items[i]))
            g_hash_table_insert(by_path, (char *)tn_indexed_path(&files->items[i]),
                                &files->items[i]);
    }
    g_auto(tn_namer) namer = {dataset, format, .relative = true};
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            tn_run run;
            tn_name_shards(&namer, split, k, 1, &run);
            g_autofree char *relative = tn_path_clean(run.path);
            if (!add_key(keys, g_hash_table_lookup(by_path, relative),
                         tn_has_stated_counts(split) ? tn_shard_length(split, k)
                                                     : TFDSNAME_UNKNOWN))
                return false;
        }
    }
    return true;
}

/* As tn_reseal_offsets(), for the names of one side. The file may have those of either. */
static bool reseal(const tfdsname_rename *self, const char *path, side wanted, int fd,
                   tn_resealed *result, tfdsname_error **error)
{
    tn_offsets_head head;
    g_autofree char *format = tn_read_offsets_head(self->store, path, &head, error)
                                  ? find_format(self, path, head.shape, error)
                                  : NULL;
    g_autoptr(tfdsname_dataset) dataset = format ? dataset_of(self, wanted.metadata, error) : NULL;
    if (!dataset)
        return false;
    g_autoptr(GArray) keys = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    const tn_offsets_names names = {.shape = tn_offsets_shape(dataset, format), .keys = keys};
    return (add_keys(keys, dataset, format, wanted.index) || fail_stale(path, error)) &&
           tn_reseal_offsets(self->store, path, &names, fd, result, error);
}

static bool require_recorded(tn_resealed offsets, const tn_json *index, const char *path,
                             tfdsname_error **error)
{
    return (offsets.fingerprint == recorded_hex(index, "fingerprint") &&
            offsets.crc == recorded_hex(index, "crc32c")) ||
           fail_stale(path, error);
}

static char *offsets_path(const tfdsname_rename *self, const char *index_name)
{
    g_autofree char *index = tn_path_join(self->dir, index_name);
    return tn_offsets_path(index);
}

bool tn_prepare_offsets(tfdsname_rename *self, const char *index_name, const tn_json *current,
                        tn_json_doc *edited, tfdsname_error **error)
{
    if (!tn_json_get(current, "offsets"))
        return true;
    g_autofree char *path = offsets_path(self, index_name);
    const side from = {tn_edit_source(self, &self->journal.metadata), current};
    const side to = {tn_edit_target(self, &self->journal.metadata), tn_json_root(edited)};
    g_autoptr(tfdsname_error) cause = NULL;
    tn_offsets_head head;
    tn_resealed old;
    tn_resealed new;
    if (!tn_read_offsets_head(self->store, path, &head, &cause) ||
        !reseal(self, path, from, -1, &old, &cause) ||
        !require_recorded(old, current, path, &cause) ||
        !reseal(self, path, to, -1, &new, &cause) ||
        /* Only an undo that was stopped leaves offsets that are ahead of their index. */
        !(head.fingerprint == old.fingerprint ||
          (self->is_undo && head.fingerprint == new.fingerprint) || fail_stale(path, &cause))) {
        if (tfdsname_error_code(cause) != TFDSNAME_ERROR_METADATA)
            return tn_pass(error, &cause);
        tn_hint(tn_warn(&self->warnings, TFDSNAME_WARNING_CHANGED,
                        "the offsets stay as they are, because %p", tn_message_of(cause)),
                "{index} with {update} writes them again");
        return true;
    }
    g_autofree char *crc = g_strdup_printf("%08x", new.crc);
    g_autofree char *fingerprint = g_strdup_printf("%016" PRIx64, new.fingerprint);
    tn_json *record = tn_json_get(to.index, "offsets");
    return (new.fingerprint == old.fingerprint ||
            tn_require_no_symlink(self, tn_path_name(path), error)) &&
           tn_json_set(edited, record, "crc32c", crc, error) &&
           tn_json_set(edited, record, "fingerprint", fingerprint, error);
}

static bool replace_offsets(const tfdsname_rename *self, const char *path, side wanted,
                            tfdsname_error **error)
{
    g_autofree char *draft = tn_path_join(self->dir, TN_STAGED_DRAFT);
    int fd = tn_create_draft(draft, path, error);
    if (fd < 0)
        return false;
    tn_resealed result;
    bool written = reseal(self, path, wanted, fd, &result, error) &&
                   require_recorded(result, wanted.index, path, error);
    return (close(fd) == 0 || !written || tn_fail_errno(error, "write", draft)) && written &&
           tn_replace(draft, path, error) && tn_sync_dir(self->dir, error);
}

bool tn_apply_offsets(const tfdsname_rename *self, const tn_edit *index, tfdsname_error **error)
{
    g_autoptr(tn_json_doc) from = tn_parse_content(tn_edit_source(self, index), index->path, error);
    g_autoptr(tn_json_doc) to =
        from ? tn_parse_content(tn_edit_target(self, index), index->path, error) : NULL;
    if (!to)
        return false;
    const side wanted = {tn_edit_target(self, &self->journal.metadata), tn_json_root(to)};
    uint64_t old_fingerprint = recorded_hex(tn_json_root(from), "fingerprint");
    if (old_fingerprint == recorded_hex(wanted.index, "fingerprint"))
        return true;
    g_autofree char *path = offsets_path(self, index->path);
    g_autoptr(tfdsname_error) cause = NULL;
    tn_offsets_head head;
    if (tn_read_offsets_head(self->store, path, &head, &cause) &&
        (head.fingerprint != old_fingerprint || replace_offsets(self, path, wanted, &cause)))
        return true;
    /* Offsets that were damaged after the rename don't stop its undo; a check reports them. */
    return (self->is_undo && tfdsname_error_code(cause) == TFDSNAME_ERROR_METADATA) ||
           tn_pass(error, &cause);
}

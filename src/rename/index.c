/* A rename's edits of an index without splits. A record moves with its file and keeps its checksum,
 * so damage that was there is still found. The JSON is edited in place, to keep unknown keys. */
#include "rename/index.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/path.h"
#include "layout/index.h"

/* Finds the record of dataset_info.json, if it matches the file before this rename or undo. */
static bool find_metadata_record(const tfdsname_rename *self, const tn_json *files, size_t *found)
{
    GBytes *content = tn_edit_source(self, &self->journal.metadata);
    for (size_t i = 0; i < files->length; i++) {
        tn_json *file = &files->items[i];
        const char *crc = tn_json_text(tn_json_get(file, "crc32c"));
        uint64_t size;
        if (tn_equal(tn_indexed_path(file), TN_TFDS_MANIFEST) && crc &&
            tn_json_count(tn_json_get(file, "bytes"), &size) &&
            tn_is_record_of(size, crc, content)) {
            *found = i;
            return true;
        }
    }
    return false;
}

static bool record_content(tn_json_doc *doc, tn_json *file, GBytes *content, tfdsname_error **error)
{
    g_autofree char *size = g_strdup_printf("%zu", g_bytes_get_size(content));
    g_autofree char *crc = g_strdup_printf("%08x", tn_content_crc(content));
    if (!tn_json_set(doc, file, "crc32c", crc, error) ||
        !tn_json_set(doc, file, "bytes", size, error))
        return false;
    tn_json_get(file, "bytes")->type = TN_JSON_NUMBER;
    return true;
}

static int compare_paths(const void *a, const void *b)
{
    return g_strcmp0(tn_indexed_path(a), tn_indexed_path(b));
}

/* An index of hidden files may record the journal that an undo deletes. That record is dropped. */
static bool move_records(const tfdsname_rename *self, const char *path, tn_json_doc *doc,
                         tn_json *files, tfdsname_error **error)
{
    g_autoptr(GHashTable) moves = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < self->journal.files->len; i++) {
        const tn_renaming *move = &g_array_index(self->journal.files, tn_renaming, i);
        g_hash_table_insert(moves, self->is_undo ? move->to : move->from,
                            self->is_undo ? move->from : move->to);
    }
    /* A journal whose undo has begun is no longer counted among the finished ones. */
    unsigned number = self->number + (self->stage != TN_FINISHED);
    g_autofree char *journal = tn_journal_path(".", TN_FINISHED, number);
    uint32_t kept = 0;
    for (size_t i = 0; i < files->length; i++) {
        tn_json *file = &files->items[i];
        const char *name = tn_indexed_path(file);
        const char *new_name = name ? g_hash_table_lookup(moves, name) : NULL;
        if (new_name && !tn_json_set(doc, file, "path", new_name, error))
            return false;
        if (!self->is_undo || !tn_equal(name, journal))
            files->items[kept++] = *file;
    }
    files->length = kept;
    if (kept)
        qsort(files->items, kept, sizeof *files->items, compare_paths);
    for (size_t i = 1; i < kept; i++) {
        if (compare_paths(&files->items[i - 1], &files->items[i]) == 0) {
            tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                    "the name %s is taken by a file that %s records",
                    tn_indexed_path(&files->items[i]), path);
            return tn_hint(error, "{check} says whether that file is missing");
        }
    }
    return true;
}

/* Sets `edited`, unless this is an undo and the index does not describe the renamed dataset. Such
 * an index has the old names already, and moving its records again would swap swapped names. */
static bool edit_index(tfdsname_rename *self, const char *name, GBytes *content, GBytes **edited,
                       tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(self->dir, name);
    g_autoptr(tn_json_doc) current = tn_parse_content(content, path, error);
    g_autoptr(tn_json_doc) doc = current ? tn_parse_content(content, path, error) : NULL;
    if (!doc)
        return false;
    tn_json *files = tn_indexed_files(tn_json_root(doc));
    size_t metadata = 0;
    bool is_metadata_true = files && find_metadata_record(self, files, &metadata);
    if (!files || (self->is_undo && !is_metadata_true))
        return true;
    if (!is_metadata_true)
        tn_warn(&self->warnings, TFDSNAME_WARNING_CHANGED,
                TN_TFDS_MANIFEST " is not as %s records it, so a check will go on failing", path);
    return tn_require_no_symlink(self, name, error) &&
           (!is_metadata_true ||
            record_content(doc, &files->items[metadata],
                           tn_edit_target(self, &self->journal.metadata), error)) &&
           move_records(self, path, doc, files, error) &&
           tn_prepare_offsets(self, name, tn_json_root(current), doc, error) &&
           (*edited = tn_json_bytes(tn_json_root(doc), path, error)) != NULL;
}

/* Whether the journal's edit still applies. One that does not is removed. */
static bool keep_journaled_edit(tfdsname_rename *self, const char *name, GBytes *content)
{
    GArray *edits = self->journal.indexes;
    for (guint i = edits->len; i-- > 0;) {
        const tn_edit *edit = &g_array_index(edits, tn_edit, i);
        if (!tn_equal(edit->path, name))
            continue;
        if (tn_same_content(content, edit->before) || tn_same_content(content, edit->after))
            return true;
        g_array_remove_index(edits, i);
    }
    return false;
}

static bool add_edit(tfdsname_rename *self, const char *name, GBytes *content,
                     tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(self->dir, name);
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tfdsname_dataset) index = tn_index_load(self->store, self->dir, path, &cause);
    if (!index)
        return (self->is_undo && tfdsname_error_code(cause) == TFDSNAME_ERROR_METADATA) ||
               tn_pass(error, &cause);
    if (!tn_only_lists_files(index))
        return tn_require_unaffected(self, path, NULL, error);
    g_autoptr(GBytes) edited = NULL;
    if (!edit_index(self, name, content, &edited, error))
        return false;
    if (!edited || tn_same_content(edited, content))
        return true;
    tn_edit edit = {.path = g_strdup(name),
                    .before = g_bytes_ref(self->is_undo ? edited : content),
                    .after = g_bytes_ref(self->is_undo ? content : edited)};
    g_array_append_val(self->journal.indexes, edit);
    return true;
}

bool tn_prepare_indexes(tfdsname_rename *self, tfdsname_error **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++) {
        const char *name = tn_index_names[i];
        g_autoptr(GBytes) content = NULL;
        if (!tn_read_content(self, self->dir, name, &content, error) ||
            (!keep_journaled_edit(self, name, content) && content &&
             !add_edit(self, name, content, error)))
            return false;
    }
    for (guint i = 0; i < self->journal.indexes->len; i++) {
        const char *name = g_array_index(self->journal.indexes, tn_edit, i).path;
        g_ptr_array_add(self->edits, g_strdup_printf("%s: records the %s names", name,
                                                     self->is_undo ? "old" : "new"));
    }
    return true;
}

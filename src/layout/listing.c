#include "layout/listing.h"

#include "base/error.h"
#include "base/extensions.h"
#include "base/limits.h"
#include "base/path.h"
#include "container/container.h"
#include "pattern/wildcard.h"

/* By column, as most manifests fill few of them. The last two may be shorter than the others. */
typedef struct tn_rows {
    GArray *forms;
    GArray *examples;
    GArray *unpacked;
    GPtrArray *members;
    GHashTable *seen; /* the paths in the splits so far */
    bool may_repeat;
} tn_rows;

static void rows_free(tn_rows *rows)
{
    g_array_unref(rows->forms);
    g_array_unref(rows->examples);
    g_array_unref(rows->unpacked);
    g_ptr_array_unref(rows->members);
    g_hash_table_unref(rows->seen);
    g_free(rows);
}

void tn_loading_reset(tn_loading *loading, const tn_layout *layout)
{
    g_clear_pointer(&loading->dataset, tfdsname_dataset_free);
    g_clear_pointer(&loading->rows, rows_free);
    if (!layout)
        return;
    loading->dataset = tn_dataset_new(loading->dir);
    loading->dataset->layout = layout;
    loading->dataset->is_indexed = layout->is_index;
    loading->dataset->manifest = loading->dataset->dir;
    if (loading->file_list) {
        g_autofree char *path = loading->index ? tn_path_clean(loading->index)
                                               : tn_path_join(loading->dir, loading->file_list);
        loading->dataset->file_list = g_string_chunk_insert(loading->dataset->strings, path);
    }
    loading->rows = g_new(tn_rows, 1);
    *loading->rows = (tn_rows){.forms = g_array_new(FALSE, FALSE, sizeof(tn_form)),
                               .examples = g_array_new(FALSE, FALSE, sizeof(uint64_t)),
                               .unpacked = g_array_new(FALSE, TRUE, sizeof(tn_form)),
                               .members = g_ptr_array_new(),
                               .seen = g_hash_table_new(g_str_hash, g_str_equal)};
}

size_t tn_listed(const tn_loading *loading)
{
    return loading->rows->forms->len;
}

static tfdsname_error **first_fault(tn_loading *loading)
{
    return loading->fault ? NULL : &loading->fault;
}

GArray *tn_loading_list(tn_loading *loading, const char *subdir)
{
    if (!*subdir && loading->entries)
        return g_array_ref(loading->entries);
    g_autofree char *dir = *subdir ? tn_path_join(loading->dir, subdir) : g_strdup(loading->dir);
    GArray *entries = tn_store_list(loading->store, dir, first_fault(loading));
    if (entries && !*subdir)
        loading->entries = g_array_ref(entries);
    return entries ? entries : tn_entries_new();
}

bool tn_loading_has(tn_loading *loading, const char *relative)
{
    if (loading->entries && !strchr(relative, '/')) {
        const tn_entry *entry = tn_entries_find(loading->entries, relative);
        return entry && tn_entry_require_known(entry, loading->dir, first_fault(loading)) &&
               entry->kind != TN_DANGLING;
    }
    g_autofree char *path = tn_path_join(loading->dir, relative);
    tn_entry entry;
    return tn_store_stat(loading->store, path, &entry, first_fault(loading)) &&
           entry.kind != TN_ABSENT;
}

bool tn_loading_is_dir(tn_loading *loading, const tn_entry *entry)
{
    return tn_entry_require_known(entry, loading->dir, first_fault(loading)) &&
           entry->kind == TN_DIR;
}

bool tn_loading_holds(tn_loading *loading, const char *subdir, const char *wildcard)
{
    g_autoptr(GArray) entries = tn_loading_list(loading, subdir);
    for (guint i = 0; i < entries->len; i++) {
        if (tn_wildcard_fits(wildcard, g_array_index(entries, tn_entry, i).name))
            return true;
    }
    return false;
}

tn_json_doc *tn_read_manifest(tn_loading *loading, const char *relative, const tn_json_sink *sink,
                              tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(loading->dir, relative);
    loading->dataset->manifest = g_string_chunk_insert(loading->dataset->strings, path);
    g_ptr_array_add(loading->dataset->manifests,
                    g_string_chunk_insert(loading->dataset->strings, relative));
    if (!tn_loading_has(loading, relative)) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is missing", path);
        return NULL;
    }
    g_autoptr(tfdsname_error) cause = NULL;
    tn_json_doc *doc = tn_store_read_json(loading->store, loading->dataset->manifest, sink, &cause);
    /* Something other than a file may have a manifest's name, such as a directory index.json. */
    tn_entry entry;
    tfdsname_code code = cause ? tfdsname_error_code(cause) : 0;
    if ((code == TFDSNAME_ERROR_IO || code == TFDSNAME_ERROR_LIMIT) && !loading->fault &&
        (!tn_store_stat(loading->store, path, &entry, NULL) || entry.kind == TN_FILE))
        loading->fault = tn_error_repeat(cause);
    if (cause)
        tn_pass(error, &cause);
    return doc;
}

bool tn_need_text(const tn_json *object, const char *key, const char **text, tfdsname_error **error)
{
    *text = tn_json_text(tn_json_get(object, key));
    return (*text && **text) || tn_json_fail(key, "a name", tn_json_get(object, key), error);
}

bool tn_need_count(const tn_json *object, const char *key, uint64_t *count, tfdsname_error **error)
{
    return tn_json_count(tn_json_get(object, key), count) ||
           tn_json_fail(key, "a count within the limit of 2^63 - 1", tn_json_get(object, key),
                        error);
}

char *tn_unpacked_name(const char *path)
{
    if (!strstr(path, ".mds.") && !strstr(path, ".zstd"))
        return NULL;
    const char *mds = g_strrstr(tn_path_name(path), ".mds.");
    const char *packing = mds ? mds + strlen(".mds.") : NULL;
    if (mds && !strchr(packing, '.') &&
        (tn_format_of_path(path).codec || tn_extension_roles(packing) & TN_COMPRESSED))
        return g_strndup(path, (size_t)(packing - 1 - path));
    /* Its compression may have a level, as in chunk-0-0.zstd:4.bin. */
    const char *zstd = g_strrstr(tn_path_name(path), ".zstd");
    const char *rest = zstd ? zstd + strlen(".zstd") : "";
    return tn_equal(*rest == ':' ? tn_skip_digits(rest + 1) : rest, ".bin")
               ? g_strdup_printf("%.*s.bin", (int)(zstd - path), path)
               : NULL;
}

static bool keep_form(tn_loading *loading, const char *subdir, tn_form *form,
                      tfdsname_error **error)
{
    GStringChunk *strings = loading->dataset->strings;
    /* Most paths are a bare name, which needs no copies. */
    bool is_bare = !strchr(form->path, '/');
    g_autofree char *clean = is_bare ? NULL : tn_path_clean(form->path);
    const char *inner = is_bare ? form->path : clean;
    if (subdir && (!tn_path_stays_inside(inner) || (!is_bare && tn_scheme_length(inner))))
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "'%.200s' points outside its directory",
                       form->path);
    g_autofree char *joined = subdir && *subdir ? tn_path_join(subdir, inner) : NULL;
    const char *path = joined ? joined : inner;
    if (!tn_limit_length(strlen(loading->dir) + 1 + strlen(path), "path", error))
        return false;
    form->path = g_string_chunk_insert(strings, path);
    form->digests = tn_keep_words(strings, form->digests);
    return true;
}

bool tn_list_shard(tn_loading *loading, const char *subdir, tn_shard shard, tfdsname_error **error)
{
    tn_rows *rows = loading->rows;
    guint row = rows->forms->len;
    if (row == TN_MAX_LISTED)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the shards are over the limit of 4 million");
    if (!keep_form(loading, subdir, &shard.form, error) ||
        (shard.unpacked.path && !keep_form(loading, subdir, &shard.unpacked, error)))
        return false;
    rows->may_repeat |= !subdir;
    g_array_append_val(rows->forms, shard.form);
    g_array_append_val(rows->examples, shard.examples);
    if (shard.unpacked.path)
        g_array_append_val(g_array_set_size(rows->unpacked, row), shard.unpacked);
    if (shard.members) {
        g_ptr_array_set_size(rows->members, (int)row);
        g_ptr_array_add(rows->members,
                        (char *)tn_keep_words(loading->dataset->strings, shard.members));
    }
    return true;
}

static bool require_unseen(tn_rows *rows, const GArray *forms, size_t first, size_t count,
                           tfdsname_error **error)
{
    for (size_t i = first; !rows->may_repeat && i < MIN(first + count, forms->len); i++) {
        const char *path = g_array_index(forms, tn_form, i).path;
        if (path && !g_hash_table_add(rows->seen, (char *)path))
            return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s is named twice", path);
    }
    return true;
}

/* A copy of some rows of a column that has `length`; or NULL if it ends before them. */
static void *copy_column(const void *column, size_t length, size_t size, size_t first, size_t count)
{
    if (length <= first)
        return NULL;
    return memcpy(g_malloc0_n(count + 1, size), (const char *)column + first * size,
                  MIN(count, length - first) * size);
}

static tn_form *copy_forms(const tn_rows *rows, size_t first, size_t count)
{
    tn_form *forms = g_new0(tn_form, count + 1);
    if (count)
        memcpy(forms, &g_array_index(rows->forms, tn_form, first), count * sizeof *forms);
    return forms;
}

bool tn_list_others(tn_loading *loading, size_t first, size_t count, tfdsname_error **error)
{
    loading->dataset->others =
        (tn_split){.listed = copy_forms(loading->rows, first, count), .shards = count};
    return require_unseen(loading->rows, loading->rows->forms, first, count, error);
}

bool tn_list_split(tn_loading *loading, const char *name, const char *file_format, size_t first,
                   size_t count, tfdsname_error **error)
{
    tn_rows *rows = loading->rows;
    if (loading->dataset->layout->has_alternatives)
        g_hash_table_remove_all(rows->seen);
    if (!require_unseen(rows, rows->forms, first, count, error) ||
        !require_unseen(rows, rows->unpacked, first, count, error))
        return false;
    GStringChunk *strings = loading->dataset->strings;
    tn_split split = {
        .name = g_string_chunk_insert(strings, name),
        .listed = copy_forms(rows, first, count),
        .unpacked =
            copy_column(rows->unpacked->data, rows->unpacked->len, sizeof(tn_form), first, count),
        .members =
            copy_column(rows->members->pdata, rows->members->len, sizeof(char *), first, count),
        .file_format = file_format ? g_string_chunk_insert_const(strings, file_format) : NULL,
        .shards = count,
        .starts = g_new0(uint64_t, count + 1)};
    bool is_counted = true;
    for (size_t i = 0; i < count; i++) {
        uint64_t examples = g_array_index(rows->examples, uint64_t, first + i);
        split.bytes = tn_add(split.bytes, split.listed[i].bytes);
        split.starts[i + 1] = split.examples = tn_add(split.examples, examples);
        is_counted &= examples != TFDSNAME_UNKNOWN;
    }
    if (!is_counted)
        g_clear_pointer(&split.starts, g_free);
    else
        split.examples =
            MIN(split.examples, TFDSNAME_UNKNOWN - 1); /* so that a sum too large fails */
    return tn_dataset_add(loading->dataset, split, error) ||
           (error && tn_reword(error, tfdsname_error_code(*error), "split '%s': %p", name,
                               tn_message_of(*error)));
}

bool tn_is_selectable(const char *split)
{
    return *split && !*tn_skip_split_name(split) && !tn_equal(split, "all");
}

/* A lone split is selected by "all". */
static void warn_of_unselectable(tfdsname_dataset *dataset)
{
    for (size_t i = 0; dataset->split_count > 1 && i < dataset->split_count; i++) {
        const char *name = dataset->splits[i].name;
        if (tn_is_selectable(name))
            continue;
        tn_hint(tn_warn(&dataset->warnings, TFDSNAME_WARNING_AMBIGUOUS,
                        "no split expression selects just the split '%s' of %s, as %s", name,
                        dataset->dir,
                        tn_equal(name, "all")
                            ? "'all' means every split"
                            : "names there have only letters, numbers, _, - and inner dots"),
                "open its files by a pattern, or rename it with {index splits}");
        return;
    }
}

tn_outcome tn_list_done(tn_loading *loading, const char *file_format, tfdsname_error **error)
{
    tfdsname_dataset *dataset = loading->dataset;
    warn_of_unselectable(dataset);
    dataset->file_format = g_string_chunk_insert_const(dataset->strings, file_format);
    g_ptr_array_add(dataset->formats, (char *)dataset->file_format);
    if (!loading->file_format || tn_equal(loading->file_format, file_format))
        return TN_LOADED;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is not stored as '%s', only as %s", dataset->dir,
            loading->file_format, file_format);
    return TN_BROKEN;
}

bool tn_fail_unfinished(const tn_loading *loading, const char *relative, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(loading->dir, relative);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s shows a download or write that has not finished",
            path);
    return tn_hint(error, "let it finish, or name the whole files with a pattern");
}

tn_outcome tn_blame_manifest(const tn_loading *loading, tfdsname_error **error)
{
    const char *manifest = loading->dataset->manifest;
    if (error && !strstr(tfdsname_error_message(*error), manifest))
        tn_reword(error, tfdsname_error_code(*error), "%s: %p", manifest, tn_message_of(*error));
    return TN_BROKEN;
}

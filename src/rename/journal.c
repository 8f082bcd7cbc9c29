#include "rename/journal.h"

#include "base/error.h"
#include "base/json_writer.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "layout/data_dir.h"
#include "layout/index.h"
#include "layout/tfds.h"

#define MAGIC "tfdsname-journal "
enum { FORMAT_VERSION = 2, CHECKSUM_LENGTH = 64 };

static void renaming_clear(void *data)
{
    g_free(((tn_renaming *)data)->from);
    g_free(((tn_renaming *)data)->to);
}

static void edit_clear(void *data)
{
    tn_edit *edit = data;
    g_free(edit->path);
    g_bytes_unref(edit->before);
    g_bytes_unref(edit->after);
}

void tn_journal_init(tn_journal *journal)
{
    *journal = (tn_journal){
        .metadata.path = g_strdup(TN_TFDS_MANIFEST),
        .indexes = g_array_new(FALSE, FALSE, sizeof(tn_edit)),
        .files = g_array_new(FALSE, FALSE, sizeof(tn_renaming)),
        .new_dirs = tn_texts_new(),
        .defaults = g_array_new(FALSE, FALSE, sizeof(tn_edit)),
        .new_outer_dirs = tn_texts_new(),
        .accesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .outer_accesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    g_array_set_clear_func(journal->indexes, edit_clear);
    g_array_set_clear_func(journal->files, renaming_clear);
    g_array_set_clear_func(journal->defaults, edit_clear);
}

void tn_journal_clear(tn_journal *journal)
{
    renaming_clear(&journal->dir);
    edit_clear(&journal->metadata);
    g_array_unref(journal->indexes);
    g_array_unref(journal->files);
    g_ptr_array_unref(journal->new_dirs);
    g_array_unref(journal->defaults);
    g_ptr_array_unref(journal->new_outer_dirs);
    g_hash_table_unref(journal->accesses);
    g_hash_table_unref(journal->outer_accesses);
}

static void add_renaming(tn_json_writer *writer, const tn_renaming *renaming)
{
    tn_json_write_text(writer, renaming->from);
    tn_json_write_text(writer, renaming->to);
}

static void add_edit(tn_json_writer *writer, const tn_edit *edit)
{
    tn_json_write_text(writer, edit->path);
    tn_json_write_base64(writer, edit->before);
    tn_json_write_base64(writer, edit->after);
}

/* Ends the list that is open, and starts another with these texts. */
static void next_list(tn_json_writer *writer, const char *key, const GPtrArray *texts)
{
    tn_json_close_list(writer);
    tn_json_write_key(writer, key);
    tn_json_open_list(writer);
    for (guint i = 0; texts && i < texts->len; i++)
        tn_json_write_text(writer, texts->pdata[i]);
}

static void add_accesses(tn_json_writer *writer, const char *key, GHashTable *accesses)
{
    guint count;
    g_autofree void **dirs = g_hash_table_get_keys_as_array(accesses, &count);
    qsort(dirs, count, sizeof *dirs, tn_compare_texts);
    next_list(writer, key, NULL);
    for (guint i = 0; i < count; i++)
        add_renaming(writer, &(tn_renaming){dirs[i], g_hash_table_lookup(accesses, dirs[i])});
}

GBytes *tn_journal_write(const tn_journal *journal)
{
    tn_json_writer *writer = tn_json_writer_new();
    tn_json_open_object(writer);
    tn_json_write_key(writer, "dir");
    tn_json_open_list(writer);
    if (journal->dir.from)
        add_renaming(writer, &journal->dir);
    next_list(writer, "files", NULL);
    for (guint i = 0; i < journal->files->len; i++)
        add_renaming(writer, &g_array_index(journal->files, tn_renaming, i));
    next_list(writer, "new_dirs", journal->new_dirs);
    next_list(writer, "new_outer_dirs", journal->new_outer_dirs);
    add_accesses(writer, "access", journal->accesses);
    add_accesses(writer, "outer_access", journal->outer_accesses);
    next_list(writer, "metadata", NULL);
    add_edit(writer, &journal->metadata);
    next_list(writer, "indexes", NULL);
    for (guint i = 0; i < journal->indexes->len; i++)
        add_edit(writer, &g_array_index(journal->indexes, tn_edit, i));
    next_list(writer, "defaults", NULL);
    for (guint i = 0; i < journal->defaults->len; i++)
        add_edit(writer, &g_array_index(journal->defaults, tn_edit, i));
    tn_json_close_list(writer);
    tn_json_close_object(writer);

    g_autoptr(GBytes) body = tn_json_try_written(writer);
    if (!body)
        return NULL;
    g_autofree char *checksum = g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, body);
    g_autofree char *head = g_strdup_printf(MAGIC "%d %s\n", FORMAT_VERSION, checksum);
    size_t size = strlen(head) + g_bytes_get_size(body);
    char *text = g_try_malloc(size + 1);
    if (!text)
        return NULL;
    g_stpcpy(g_stpcpy(text, head), g_bytes_get_data(body, NULL));
    return g_bytes_new_take(text, size);
}

static size_t encoded_size(const tn_edit *edit)
{
    return ((edit->before ? g_bytes_get_size(edit->before) : 0) +
            (edit->after ? g_bytes_get_size(edit->after) : 0)) /
           3 * 4;
}

bool tn_journal_fits(const tn_journal *journal)
{
    /* Writing takes several times the journal's size, so one that is plainly too large is not. */
    size_t size = encoded_size(&journal->metadata);
    for (guint i = 0; i < journal->indexes->len; i++)
        size += encoded_size(&g_array_index(journal->indexes, tn_edit, i));
    for (guint i = 0; i < journal->defaults->len; i++)
        size += encoded_size(&g_array_index(journal->defaults, tn_edit, i));
    for (guint i = 0; i < journal->files->len; i++) {
        const tn_renaming *file = &g_array_index(journal->files, tn_renaming, i);
        size += strlen(file->from) + strlen(file->to) + 2 * strlen("    \"\",\n");
    }
    if (size > TN_MAX_JOURNAL)
        return false;
    g_autoptr(GBytes) written = tn_journal_write(journal);
    if (!written)
        return false;
    const char *body = strchr(g_bytes_get_data(written, &size), '\n') + 1;
    g_autoptr(tn_json_doc) doc =
        size <= TN_MAX_JOURNAL ? tn_json_parse(body, strlen(body), "", NULL, NULL) : NULL;
    return doc != NULL;
}

/* Takes the items of one list in order, and remembers whether any was wrong. */
typedef struct {
    const tn_json *root;
    const tn_json *list;
    size_t next;
    bool damaged;
    bool leads_out;
} reader;

static void open_list(reader *r, const char *key)
{
    r->list = tn_json_get(r->root, key);
    r->next = 0;
    r->damaged |= !tn_json_is(r->list, TN_JSON_LIST);
}

static bool has_more(const reader *r)
{
    return !r->damaged && r->next < r->list->length;
}

static const char *take_text(reader *r, bool may_be_null)
{
    r->damaged |= !has_more(r);
    const tn_json *value = r->damaged ? NULL : &r->list->items[r->next++];
    r->damaged |= !tn_json_text(value) && !(may_be_null && tn_json_is(value, TN_JSON_NULL));
    return tn_json_text(value);
}

static char *take_path(reader *r)
{
    const char *path = take_text(r, false);
    r->leads_out |=
        path && (!tn_path_stays_inside(path) || g_str_has_prefix(path, TN_JOURNAL_PREFIX));
    return g_strdup(path ? path : "");
}

static tn_renaming take_renaming(reader *r)
{
    char *from = take_path(r);
    return (tn_renaming){from, take_path(r)};
}

static GBytes *take_content(reader *r)
{
    const char *text = take_text(r, true);
    size_t size = 0;
    guchar *bytes = text ? g_base64_decode(text, &size) : NULL;
    return text ? g_bytes_new_take(bytes, size) : NULL;
}

static tn_edit take_edit(reader *r)
{
    tn_edit edit = {.path = take_path(r)};
    edit.before = take_content(r);
    edit.after = take_content(r);
    return edit;
}

static void take_accesses(reader *r, const char *key, GHashTable *accesses)
{
    for (open_list(r, key); has_more(r);) {
        char *dir = take_path(r);
        g_hash_table_insert(accesses, dir, g_strdup(take_text(r, false)));
    }
}

static void take_indexes(reader *r, GArray *indexes)
{
    for (open_list(r, "indexes"); has_more(r);) {
        tn_edit edit = take_edit(r);
        bool is_index = false;
        for (size_t i = 0; i < G_N_ELEMENTS(tn_index_names); i++)
            is_index |= tn_equal(edit.path, tn_index_names[i]);
        r->damaged |= !is_index || !edit.before || !edit.after;
        g_array_append_val(indexes, edit);
    }
}

static void read_lists(tn_journal *journal, reader *r)
{
    open_list(r, "dir");
    if (has_more(r))
        journal->dir = take_renaming(r);
    for (open_list(r, "files"); has_more(r);)
        g_array_append_vals(journal->files, (tn_renaming[]){take_renaming(r)}, 1);
    for (open_list(r, "new_dirs"); has_more(r);)
        g_ptr_array_add(journal->new_dirs, take_path(r));
    for (open_list(r, "new_outer_dirs"); has_more(r);)
        g_ptr_array_add(journal->new_outer_dirs, take_path(r));
    take_accesses(r, "access", journal->accesses);
    take_accesses(r, "outer_access", journal->outer_accesses);
    open_list(r, "metadata");
    edit_clear(&journal->metadata);
    journal->metadata = take_edit(r);
    r->damaged |= !tn_equal(journal->metadata.path, TN_TFDS_MANIFEST) ||
                  !journal->metadata.before || !journal->metadata.after;
    for (open_list(r, "defaults"); has_more(r);) {
        tn_edit edit = take_edit(r);
        r->damaged |= !g_str_has_suffix(edit.path, "/" TN_DEFAULT_CONFIG_PATH);
        g_array_append_val(journal->defaults, edit);
    }
    r->damaged |= !journal->dir.from && (journal->defaults->len || journal->new_outer_dirs->len);
}

bool tn_journal_read(tn_journal *journal, tn_store *store, const char *path, tfdsname_error **error)
{
    size_t length;
    g_autofree char *text = tn_store_read(store, path, TN_MAX_JOURNAL, &length, error);
    if (!text)
        return false;
    const char *number = g_str_has_prefix(text, MAGIC) ? text + strlen(MAGIC) : "";
    const char *checksum = tn_skip_digits(number);
    uint64_t version = tn_number(number, checksum);
    if (version > FORMAT_VERSION) {
        tn_fail(error, TFDSNAME_ERROR_METADATA, "the journal %s has the newer format version %.*s",
                path, (int)MIN(checksum - number, 20), number);
        return tn_hint(error, "upgrade tfdsname");
    }
    const char *body = strchr(checksum, '\n');
    reader r = {.damaged = !version || !body || body - checksum != 1 + CHECKSUM_LENGTH};
    if (!r.damaged) {
        length -= (size_t)(++body - text);
        g_autofree char *actual =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, body, (gssize)length);
        g_autoptr(tfdsname_error) cause = NULL;
        g_autoptr(tn_json_doc) doc = g_str_has_prefix(checksum + 1, actual)
                                         ? tn_json_parse(body, length, path, NULL, &cause)
                                         : NULL;
        if (cause && tfdsname_error_code(cause) == TFDSNAME_ERROR_LIMIT)
            return tn_pass(error, &cause);
        r.root = doc ? tn_json_root(doc) : NULL;
        read_lists(journal, &r);
        if (version >= 2)
            take_indexes(&r, journal->indexes);
    }
    if (!r.damaged && !r.leads_out)
        return true;
    tn_fail(error, TFDSNAME_ERROR_METADATA, "the journal %s %s", path,
            r.damaged ? "is damaged" : "points outside the data dir");
    return tn_hint(error, "nothing was changed; tfdsname-rename(7) says how to read it by hand");
}

bool tn_count_finished(tn_store *store, const char *dir, unsigned *count, tfdsname_error **error)
{
    for (*count = 0;; ++*count) {
        g_autofree char *path = tn_journal_path(dir, TN_FINISHED, *count + 1);
        tn_entry entry;
        if (!tn_store_stat(store, path, &entry, error))
            return false;
        if (entry.kind == TN_ABSENT)
            return true;
    }
}

/* URLs, through the caller's storage. Listings are kept, and answer every question but "read". */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "storage/backends.h"

struct tfdsname_listing {
    const char *dir;
    GHashTable *dirs; /* as in tn_store */
};

static GArray *entries_of(tfdsname_listing *listing, const char *relative, size_t length,
                          bool *is_new)
{
    g_autofree char *below = g_strndup(relative, length);
    g_autofree char *dir = length ? tn_path_join(listing->dir, below) : g_strdup(listing->dir);
    GArray *entries = g_hash_table_lookup(listing->dirs, dir);
    *is_new = !entries;
    if (!entries) {
        entries = tn_entries_new();
        g_hash_table_insert(listing->dirs, g_steal_pointer(&dir), entries);
    }
    return entries;
}

void tfdsname_listing_add(tfdsname_listing *listing, const char *path, uint64_t size)
{
    tn_kind kind = g_str_has_suffix(path, "/") ? TN_DIR : TN_FILE;
    g_autofree char *rest = g_strndup(path, strlen(path) - (kind == TN_DIR));
    /* Keys such as "a//b" are legal in a bucket, but no path of ours can name them. */
    if (strlen(rest) > TFDSNAME_TEXT_MAX || !tn_path_stays_inside(rest))
        return;
    bool is_new = true;
    if (kind == TN_DIR)
        entries_of(listing, rest, strlen(rest), &is_new);

    /* Object stores have no directories, so each one that is new gets its entry from here. */
    while (is_new) {
        const char *name = tn_path_name(rest);
        size_t above = name > rest ? (size_t)(name - rest) - 1 : 0;
        tn_entry entry = {g_strdup(name), kind, .size = kind == TN_FILE ? size : 0};
        g_array_append_val(entries_of(listing, rest, above, &is_new), entry);
        rest[above] = '\0';
        kind = TN_DIR;
        is_new &= above > 0;
    }
}

static bool fail_callback(tfdsname_error **error, tfdsname_error **cause, const char *verb,
                          const char *path)
{
    if (!*cause)
        tn_fail(cause, TFDSNAME_ERROR_IO, "the storage gave no reason");
    /* A password or a signature in the URL stays out of the message. */
    size_t scheme = tn_scheme_length(path);
    const char *at = memrchr(path + scheme, '@', strcspn(path + scheme, "/"));
    bool has_password = at && memchr(path + scheme, ':', (size_t)(at - path) - scheme);
    const char *rest = has_password ? at + 1 : path + scheme;
    const char *query = strchrnul(rest, '?');
    size_t shown = strchr(query, '=') ? (size_t)(query - rest) : strlen(rest);
    tn_reword(cause, TFDSNAME_ERROR_IO, "can't %s %.*s%.*s: %p", verb, (int)scheme, path,
              (int)shown, rest, tn_message_of(*cause));
    return tn_pass(error, cause);
}

static bool fetch(tn_store *store, const char *dir, bool recursive, tfdsname_error **error)
{
    if (!store->callbacks.list) {
        tn_fail(error, TFDSNAME_ERROR_IO, "can't list %s: there is no storage for %.*s", dir,
                (int)tn_scheme_length(dir), dir);
        return tn_hint(error, "mount it as a directory, or see tfdsname_storage(3)");
    }
    g_autoptr(GHashTable) dirs =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_hash_table_insert(dirs, g_strdup(dir), tn_entries_new());
    tfdsname_listing listing = {dir, dirs};
    g_autoptr(tfdsname_error) cause = NULL;
    if (!store->callbacks.list(store->callbacks.data, dir, recursive, &listing, &cause))
        return fail_callback(error, &cause, "list", dir);

    GHashTableIter each;
    void *path;
    void *entries;
    for (g_hash_table_iter_init(&each, dirs); g_hash_table_iter_next(&each, &path, &entries);) {
        if (recursive || tn_equal(path, dir)) {
            tn_entries_sort(entries);
            g_hash_table_insert(store->dirs, g_strdup(path), g_array_ref(entries));
        }
    }
    if (recursive)
        g_hash_table_add(store->trees, g_strdup(dir));
    return true;
}

static bool in_tree(const tn_store *store, const char *dir)
{
    g_autofree char *above = g_strdup(dir);
    while (!g_hash_table_contains(store->trees, above)) {
        g_autofree char *below = above;
        above = tn_path_parent(below);
        /* The parent of ".." is longer. */
        if (strlen(above) >= strlen(below))
            return false;
    }
    return true;
}

bool tn_remote_preload(tn_store *store, const char *dir, tfdsname_error **error)
{
    return in_tree(store, dir) || fetch(store, dir, true, error);
}

GArray *tn_remote_list(tn_store *store, const char *dir, tfdsname_error **error)
{
    if (!g_hash_table_contains(store->dirs, dir) && !in_tree(store, dir) &&
        !fetch(store, dir, false, error))
        return NULL;
    GArray *entries = g_hash_table_lookup(store->dirs, dir);
    return entries ? g_array_ref(entries) : tn_entries_new();
}

bool tn_remote_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error)
{
    const GArray *inside = g_hash_table_lookup(store->dirs, path);
    if (inside && inside->len) {
        entry->kind = TN_DIR;
        return true;
    }
    g_autofree char *parent = tn_path_parent(path);
    g_autoptr(GArray) entries = tn_remote_list(store, parent, error);
    if (!entries)
        return false;
    const tn_entry *found = tn_entries_find(entries, tn_path_name(path));
    if (tn_equal(parent, path))
        entry->kind = TN_DIR;
    else if (found)
        *entry = *found;
    entry->name = NULL;
    return true;
}

bool tn_store_prefetch(tn_store *store, const GPtrArray *paths, tfdsname_error **error)
{
    if (!store->callbacks.prefetch)
        return true;
    g_autoptr(GPtrArray) remote = g_ptr_array_new();
    for (guint i = 0; i < paths->len; i++) {
        tn_entry entry = {0};
        if (tn_scheme_length(paths->pdata[i]) &&
            !tn_remote_stat(store, paths->pdata[i], &entry, error))
            return false;
        if (entry.kind == TN_FILE && entry.size <= TN_MAX_JSON)
            g_ptr_array_add(remote, paths->pdata[i]);
    }
    g_ptr_array_sort(remote, tn_compare_texts);
    g_autoptr(tfdsname_error) cause = NULL;
    if (remote->len < 2 ||
        store->callbacks.prefetch(store->callbacks.data, (const char *const *)remote->pdata,
                                  remote->len, &cause))
        return true;
    /* Which of them failed is not known. */
    const char *first = remote->pdata[0];
    const char *last = remote->pdata[remote->len - 1];
    size_t shared = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        shared = first[i] == '/' ? i + 1 : shared;
    g_autofree char *dir = g_strndup(first, shared);
    return fail_callback(error, &cause, "read files in", dir);
}

static void find_named(const tn_store *store, const char *dir, bool (*is_wanted)(const char *),
                       GPtrArray *paths)
{
    const GArray *entries = g_hash_table_lookup(store->dirs, dir);
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind == TN_DIR) {
            g_autofree char *below = tn_path_join(dir, entry->name);
            find_named(store, below, is_wanted, paths);
        } else if (is_wanted(entry->name)) {
            g_ptr_array_add(paths, tn_path_join(dir, entry->name));
        }
    }
}

bool tn_store_prefetch_named(tn_store *store, const char *below, bool (*is_wanted)(const char *),
                             tfdsname_error **error)
{
    g_autoptr(GPtrArray) paths = tn_texts_new();
    find_named(store, below, is_wanted, paths);
    return tn_store_prefetch(store, paths, error);
}

int64_t tn_remote_read(tn_reader *reader, void *buffer, size_t size, tfdsname_error **error)
{
    g_autoptr(tfdsname_error) cause = NULL;
    const tn_callbacks *storage = reader->callbacks;
    if (!reader->stream)
        reader->stream = storage->open(storage->data, reader->path, reader->offset, &cause);
    int64_t got =
        reader->stream ? storage->read(storage->data, reader->stream, buffer, size, &cause) : -1;
    uint64_t left = reader->size - reader->offset;
    /* A lost connection or a deleted object must not pass for a damaged file. */
    if (got >= 0 && (got ? (uint64_t)got > left : left > 0)) {
        tn_fail(&cause, TFDSNAME_ERROR_IO, "it is %s than its listing says; did it just change?",
                got ? "longer" : "shorter");
        got = -1;
    }
    if (got < 0) {
        fail_callback(error, &cause, "read", reader->path);
        return -1;
    }
    return got;
}

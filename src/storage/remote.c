/* URLs, through the caller's storage. Listings are kept, and answer every question but "read". */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "storage/attempts.h"
#include "storage/backends.h"

struct tfdsname_listing {
    const tn_store *store;
    const char *dir;
    GHashTable *dirs; /* as in tn_known */
    char *origin;     /* a hash, so that no secret is kept */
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
    tfdsname_listing_add_versioned(listing, path, size, NULL);
}

void tfdsname_listing_add_versioned(tfdsname_listing *listing, const char *path, uint64_t size,
                                    const char *version)
{
    tn_kind kind = g_str_has_suffix(path, "/") ? TN_DIR : TN_FILE;
    g_autofree char *rest = g_strndup(path, strlen(path) - (kind == TN_DIR));
    /* Keys such as "a//b" are legal in a bucket, but no path of ours can name them. */
    if (strlen(rest) > TFDSNAME_TEXT_MAX || !tn_path_stays_inside(rest))
        return;
    if (kind == TN_FILE && version && *version) {
        g_autofree char *whole = tn_path_join(listing->dir, rest);
        tn_store_keep_version(listing->store, whole, version);
    }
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

void tfdsname_listing_set_origin(tfdsname_listing *listing, const char *origin)
{
    g_free(listing->origin);
    listing->origin = origin ? g_compute_checksum_for_string(G_CHECKSUM_SHA256, origin, -1) : NULL;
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
    tfdsname_listing listing = {store, dir, dirs};
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, store, NULL);
    bool is_listed;
    do {
        g_hash_table_remove_all(dirs);
        g_hash_table_insert(dirs, g_strdup(dir), tn_entries_new());
        is_listed =
            store->callbacks.list(store->callbacks.data, dir, recursive, &listing, &attempts.cause);
    } while (!is_listed && tn_attempts_wait(&attempts));
    g_autofree char *origin = listing.origin;
    if (!is_listed)
        return tn_attempts_fail(&attempts, "list", dir, error);

    GHashTableIter each;
    void *path;
    void *entries;
    for (g_hash_table_iter_init(&each, dirs); g_hash_table_iter_next(&each, &path, &entries);) {
        if (recursive || tn_equal(path, dir)) {
            tn_entries_sort(entries);
            g_hash_table_insert(store->known->dirs, g_strdup(path), g_array_ref(entries));
            if (origin && !g_hash_table_contains(store->known->origins, path))
                g_hash_table_insert(store->known->origins, g_strdup(path), g_strdup(origin));
        }
    }
    if (recursive)
        g_hash_table_add(store->known->trees, g_strdup(dir));
    return true;
}

static bool in_tree(const tn_store *store, const char *dir)
{
    g_autofree char *above = g_strdup(dir);
    while (!g_hash_table_contains(store->known->trees, above)) {
        g_autofree char *below = above;
        above = tn_path_parent(below);
        /* The parent of ".." is longer. */
        if (strlen(above) >= strlen(below))
            return false;
    }
    return true;
}

/* Another thread may hold the lock for as long as its listing takes. */
static bool lock_listings(const tn_store *store, const char *dir, tfdsname_error **error)
{
    if (pthread_mutex_trylock(&store->known->listing_lock) == 0)
        return true;
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, store, NULL);
    while (!tfdsname_storage_is_cancelled()) {
        int64_t until = g_get_real_time() + TN_PROGRESS_MICROSECONDS;
        struct timespec limit = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
        if (pthread_mutex_timedlock(&store->known->listing_lock, &limit) == 0)
            return true;
    }
    return tn_attempts_fail(&attempts, "list", dir, error);
}

static void unlock_listings(const tn_store *store)
{
    pthread_mutex_unlock(&store->known->listing_lock);
}

bool tn_remote_preload(tn_store *store, const char *dir, tfdsname_error **error)
{
    if (!lock_listings(store, dir, error))
        return false;
    bool is_loaded = in_tree(store, dir) || fetch(store, dir, true, error);
    unlock_listings(store);
    return is_loaded;
}

static GArray *list_locked(tn_store *store, const char *dir, tfdsname_error **error)
{
    if (!g_hash_table_contains(store->known->dirs, dir) && !in_tree(store, dir) &&
        !fetch(store, dir, false, error))
        return NULL;
    GArray *entries = g_hash_table_lookup(store->known->dirs, dir);
    return entries ? g_array_ref(entries) : tn_entries_new();
}

GArray *tn_remote_list(tn_store *store, const char *dir, tfdsname_error **error)
{
    if (!lock_listings(store, dir, error))
        return NULL;
    GArray *entries = list_locked(store, dir, error);
    unlock_listings(store);
    return entries;
}

bool tn_remote_origin(tn_store *store, const char *path, const char **origin,
                      tfdsname_error **error)
{
    g_autofree char *dir = tn_path_parent(path);
    if (!lock_listings(store, dir, error))
        return false;
    g_autoptr(GArray) entries = list_locked(store, dir, error);
    *origin = g_hash_table_lookup(store->known->origins, dir);
    unlock_listings(store);
    return entries;
}

bool tn_remote_stat(tn_store *store, const char *path, tn_entry *entry, tfdsname_error **error)
{
    if (!lock_listings(store, path, error))
        return false;
    const GArray *inside = g_hash_table_lookup(store->known->dirs, path);
    bool has_entries = inside && inside->len;
    unlock_listings(store);
    if (has_entries) {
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
    if (remote->len < 2)
        return true;
    g_auto(tn_attempts) attempts;
    tn_attempts_begin(&attempts, store, NULL);
    do {
        if (store->callbacks.prefetch(store->callbacks.data, (const char *const *)remote->pdata,
                                      remote->len, &attempts.cause))
            return true;
    } while (tn_attempts_wait(&attempts));
    /* Which of them failed is not known. */
    const char *first = remote->pdata[0];
    const char *last = remote->pdata[remote->len - 1];
    size_t shared = 0;
    for (size_t i = 0; first[i] && first[i] == last[i]; i++)
        shared = first[i] == '/' ? i + 1 : shared;
    g_autofree char *dir = g_strndup(first, shared);
    return tn_attempts_fail(&attempts, "read files in", dir, error);
}

static void find_named(const tn_store *store, const char *dir, bool (*is_wanted)(const char *),
                       GPtrArray *paths)
{
    const GArray *entries = g_hash_table_lookup(store->known->dirs, dir);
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
    if (!lock_listings(store, below, error))
        return false;
    find_named(store, below, is_wanted, paths);
    unlock_listings(store);
    return tn_store_prefetch(store, paths, error);
}

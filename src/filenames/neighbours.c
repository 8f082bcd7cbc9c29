#include "filenames/neighbours.h"

#include "base/path.h"
#include "container/container.h"

/* A directory with more than this many others beside it is not one of a few that share a set. */
enum { MOST_SIBLINGS = 10000 };

struct tn_neighbours {
    tn_store *store;
    const tfdsname_sets *listing; /* until its paths have been added */
    GHashTable *listed;           /* the directories whose files were added */
    GHashTable *parents;          /* those whose subdirectories' were */
    GHashTable *numbers;          /* by key_of() */
};

static tn_neighbours *neighbours_new(tn_store *store, const tfdsname_sets *listing)
{
    tn_neighbours *all = g_new(tn_neighbours, 1);
    *all = (tn_neighbours){
        store, listing, tn_text_set_new(), tn_text_set_new(),
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_hash_table_unref)};
    return all;
}

tn_neighbours *tn_neighbours_on_disk(tn_store *store)
{
    return neighbours_new(store, NULL);
}

tn_neighbours *tn_neighbours_in_listing(const tfdsname_sets *sets)
{
    return neighbours_new(NULL, sets);
}

void tn_neighbours_free(tn_neighbours *neighbours)
{
    g_hash_table_unref(neighbours->listed);
    g_hash_table_unref(neighbours->parents);
    g_hash_table_unref(neighbours->numbers);
    g_free(neighbours);
}

static size_t length_uncompressed(const char *name)
{
    const char *dot = strrchr(name, '.');
    for (const tn_codec *const *row = tn_codecs; dot && *row; row++) {
        if (g_strv_contains((*row)->extensions, dot + 1))
            return (size_t)(dot - name);
    }
    return strlen(name);
}

/* What is equal for files that are alike, apart from the number from `start` to `end` of `name`. */
static char *key_of(tn_likeness likeness, const char *dir, const char *name, size_t start,
                    size_t end)
{
    g_autofree char *place = likeness == TN_IN_SIBLINGS ? tn_path_parent(dir) : g_strdup(dir);
    return g_strdup_printf("%d%s/%.*s/%.*s", likeness, place,
                           likeness == TN_SAME_ENDING ? 0 : (int)start, name,
                           (int)(MAX(length_uncompressed(name), end) - end), name + end);
}

static void add_file(tn_neighbours *all, const char *dir, const char *name)
{
    size_t limit = tn_extension_start(name, 0, strlen(name));
    for (size_t start, end = 0; tn_next_digits(name, limit, &start, &end);) {
        uint64_t number = tn_number(name + start, name + end);
        for (tn_likeness likeness = TN_SAME_NAME; likeness <= TN_IN_SIBLINGS; likeness++) {
            g_autofree char *key = key_of(likeness, dir, name, start, end);
            GHashTable *numbers = g_hash_table_lookup(all->numbers, key);
            if (!numbers)
                g_hash_table_insert(all->numbers, g_steal_pointer(&key),
                                    numbers = g_hash_table_new(NULL, NULL));
            g_hash_table_insert(numbers, GSIZE_TO_POINTER(number),
                                GUINT_TO_POINTER(tn_number_count(numbers, number) + 1));
        }
    }
}

static void add_listed(const char *path, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED tn_index index,
                       void *all)
{
    g_autofree char *dir = tn_path_parent(path);
    add_file(all, dir, tn_path_name(path));
}

static void add_dir(tn_neighbours *all, const char *dir)
{
    g_autoptr(GArray) entries =
        g_hash_table_add(all->listed, g_strdup(dir)) ? tn_store_list(all->store, dir, NULL) : NULL;
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind == TN_FILE)
            add_file(all, dir, entry->name);
    }
}

static void add_siblings(tn_neighbours *all, const char *dir)
{
    g_autofree char *parent = tn_path_parent(dir);
    g_autoptr(GArray) entries = g_hash_table_add(all->parents, g_strdup(parent))
                                    ? tn_store_list(all->store, parent, NULL)
                                    : NULL;
    for (guint i = 0; entries && entries->len <= MOST_SIBLINGS && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *sibling = tn_path_join(parent, entry->name);
        if (entry->kind == TN_DIR && *entry->name != '.')
            add_dir(all, sibling);
    }
}

GHashTable *tn_numbers_around(tn_neighbours *neighbours, const tn_set *set, tn_likeness likeness)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    const char *name = tn_path_name(tn_set_first_path(set, path));
    g_autofree char *dir = tn_path_parent(path);
    /* The text of such a path does not show what lies beside it. */
    if (neighbours->store && (tn_equal(dir, ".") || tn_equal(tn_path_name(dir), ".."))) {
        g_autofree char *spelled = dir;
        dir = tn_store_identity(spelled);
    }
    const tfdsname_sets *listing = g_steal_pointer(&neighbours->listing);
    for (size_t i = 0; listing && tn_sets_at(listing, i); i++)
        tn_set_each(tn_sets_at(listing, i), add_listed, neighbours);
    if (neighbours->store)
        add_dir(neighbours, dir);
    if (neighbours->store && likeness == TN_IN_SIBLINGS)
        add_siblings(neighbours, dir);
    size_t start = set->prefix_length - (size_t)(name - path);
    g_autofree char *key =
        key_of(likeness, dir, name, start, (size_t)(tn_skip_digits(name + start) - name));
    return g_hash_table_lookup(neighbours->numbers, key);
}

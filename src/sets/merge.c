#include "sets/merge.h"

#include "sets/stamps.h"

/* What sets that differ only in their stamps have in common; NULL for a set without any. */
static char *likeness_of(const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    size_t length = tn_set_path(set, (tn_index){0, 1}, 0, path);
    return tn_mask_stamps(path, tn_set_name_start(set), length, true)
               ? g_strdup_printf("%d %" PRIu64 " %s", set->prefix_length, set->total, path)
               : NULL;
}

static bool index_repeats(const GPtrArray *alike)
{
    tn_indexes all = {0};
    bool repeats = false;
    for (guint i = 0; alike->len > 1 && !repeats && i < alike->len; i++) {
        tn_set *set = alike->pdata[i];
        tn_indexes_sort(&set->indexes);
        for (tn_index at = {0}; !repeats && tn_indexes_next(&set->indexes, &at);
             at = (tn_index){at.value + 1, 0})
            repeats = !tn_indexes_add(&all, (tn_index){at.value, 1});
    }
    tn_indexes_clear(&all);
    return repeats;
}

static void keep_path(const char *path, size_t length, tn_index index, void *data)
{
    tn_set *to = data;
    g_array_append_vals(to->hashed, &(tn_hashed){index, to->paths->len}, 1);
    g_string_append_len(to->paths, path, (gssize)length + 1);
}

/* Gives the first set the members of all. */
static void join(const GPtrArray *alike, GHashTable *by_key)
{
    tn_set *first = alike->pdata[0];
    tn_set all = {.hashed = g_array_new(FALSE, FALSE, sizeof(tn_hashed)),
                  .paths = g_string_new(NULL)};
    for (guint i = 0; i < alike->len; i++) {
        tn_set *set = alike->pdata[i];
        tn_set_each(set, keep_path, &all);
        first->order = MIN(first->order, set->order);
        if (i)
            g_hash_table_remove(by_key, set->key);
    }
    for (guint i = 0; i < all.hashed->len; i++)
        tn_indexes_add(&first->indexes, g_array_index(all.hashed, tn_hashed, i).index);
    first->hashed = all.hashed;
    first->paths = all.paths;
    first->stamps_vary = true;
}

bool tn_merge_stamped(GPtrArray *sets, GHashTable *by_key, bool all_or_none)
{
    g_autoptr(GHashTable) by_likeness = tn_text_set_new();
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < sets->len; i++) {
        g_autofree char *likeness = likeness_of(sets->pdata[i]);
        GPtrArray *alike = likeness ? g_hash_table_lookup(by_likeness, likeness) : NULL;
        if (!alike) {
            alike = g_ptr_array_new();
            g_ptr_array_add(groups, alike);
            if (likeness)
                g_hash_table_insert(by_likeness, g_steal_pointer(&likeness), alike);
        }
        g_ptr_array_add(alike, sets->pdata[i]);
    }
    g_autofree bool *repeats = g_new(bool, groups->len);
    bool any_repeats = false;
    for (guint i = 0; i < groups->len; i++)
        any_repeats |= repeats[i] = index_repeats(groups->pdata[i]);
    if (any_repeats && all_or_none)
        return false;
    g_ptr_array_set_size(sets, 0);
    for (guint i = 0; i < groups->len; i++) {
        GPtrArray *alike = groups->pdata[i];
        if (alike->len > 1 && !repeats[i]) {
            join(alike, by_key);
            g_ptr_array_set_size(alike, 1);
        }
        g_ptr_array_extend(sets, alike, NULL, NULL);
    }
    return !any_repeats;
}

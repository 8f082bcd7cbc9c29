/* Sorted lists of what a directory holds. */
#include "base/text.h"
#include "storage/store.h"

static void clear_entry(void *entry)
{
    g_free(((tn_entry *)entry)->name);
}

GArray *tn_entries_new(void)
{
    GArray *entries = g_array_new(FALSE, FALSE, sizeof(tn_entry));
    g_array_set_clear_func(entries, clear_entry);
    return entries;
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp(((const tn_entry *)a)->name, ((const tn_entry *)b)->name);
}

void tn_entries_sort(GArray *entries)
{
    g_array_sort(entries, compare_entries);
}

/* The first entry whose name's first `length` bytes compare to `name` as `least` or more. */
static guint search(const GArray *entries, const char *name, size_t length, int least)
{
    guint low = 0;
    for (guint high = entries->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (strncmp(g_array_index(entries, tn_entry, middle).name, name, length) < least)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

guint tn_entries_from(const GArray *entries, const char *name)
{
    return search(entries, name, strlen(name), 0);
}

guint tn_entries_past(const GArray *entries, const char *start)
{
    return search(entries, start, strlen(start), 1);
}

const tn_entry *tn_entries_find(const GArray *entries, const char *name)
{
    guint i = tn_entries_from(entries, name);
    const tn_entry *entry = i < entries->len ? &g_array_index(entries, tn_entry, i) : NULL;
    return entry && tn_equal(entry->name, name) ? entry : NULL;
}

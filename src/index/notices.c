/* What a new index lacks, and how it differs from the old one. */
#include "base/error.h"
#include "index/indexing.h"

enum { MOST_NAMED = 20 };

static void tell(const tn_indexing *self, GPtrArray *names, const char *noun, const char *what)
{
    if (!names->len)
        return;
    g_ptr_array_sort(names, tn_compare_texts);
    g_autofree char *some = tn_join_some(names, MOST_NAMED);
    tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED, "%u %s%s %s: %s", names->len,
            noun, tn_plural(names->len), what, some);
}

void tn_tell_left_out(const tn_indexing *self, const tfdsname_dataset *index)
{
    if (!self->why_no_splits || index->split_count)
        return;
    tn_hint(tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_LEFT_OUT,
                    "the index has the files but no splits, as %p",
                    tn_message_of(self->why_no_splits)),
            "to record counts and offsets too, add {force} and one of {splits NAME=PATTERN}, "
            "{config} and {file_format}");
}

static bool is_changed(const tn_record *was, const tn_record *now)
{
    tn_form old = was->split->listed[was->index];
    tn_form new = now->split->listed[now->index];
    return old.bytes != new.bytes || g_ascii_strcasecmp(old.digests, new.digests);
}

/* After an update, nothing else can differ. */
void tn_tell_documentation(const tn_indexing *self, const tfdsname_dataset *index)
{
    g_autoptr(GHashTable) after = tn_records_of(index);
    g_autoptr(GPtrArray) changed = g_ptr_array_new();
    const tn_split *others = &self->old->others;
    for (uint64_t i = 0; i < others->shards; i++) {
        const tn_record *now = g_hash_table_lookup(after, others->listed[i].path);
        if (now && is_changed(&(tn_record){others, i}, now))
            g_ptr_array_add(changed, (char *)others->listed[i].path);
    }
    tell(self, changed, "documentation file", "changed, and recorded anew");
}

static GPtrArray *splits_not_in(const tfdsname_dataset *these, const tfdsname_dataset *those)
{
    GPtrArray *names = g_ptr_array_new();
    for (size_t i = 0; i < these->split_count; i++) {
        if (!g_hash_table_contains(those->by_name, these->splits[i].name))
            g_ptr_array_add(names, (char *)these->splits[i].name);
    }
    return names;
}

void tn_tell_changes(const tn_indexing *self, const tfdsname_dataset *index)
{
    enum { CHANGED, MOVED, GONE, NEW, KINDS };
    static const char *const words[] = {"changed since the old index, and recorded as changed",
                                        "moved to another split", "no longer recorded", "new"};
    g_autoptr(GHashTable) before = tn_records_of(self->old);
    g_autoptr(GHashTable) after = tn_records_of(index);
    GPtrArray *paths[KINDS];
    for (int kind = 0; kind < KINDS; kind++)
        paths[kind] = g_ptr_array_new();
    GHashTableIter each;
    void *path;
    void *value;
    for (g_hash_table_iter_init(&each, before); g_hash_table_iter_next(&each, &path, &value);) {
        const tn_record *was = value;
        const tn_record *now = g_hash_table_lookup(after, path);
        if (now && is_changed(was, now))
            g_ptr_array_add(paths[CHANGED], path);
        if (!now || !tn_equal(was->split->name, now->split->name))
            g_ptr_array_add(paths[now ? MOVED : GONE], path);
    }
    for (g_hash_table_iter_init(&each, after); g_hash_table_iter_next(&each, &path, NULL);) {
        if (!g_hash_table_contains(before, path))
            g_ptr_array_add(paths[NEW], path);
    }
    g_autoptr(GPtrArray) dropped = splits_not_in(self->old, index);
    g_autoptr(GPtrArray) added = splits_not_in(index, self->old);
    tell(self, dropped, "split", "dropped");
    tell(self, added, "split", "new");
    for (int kind = 0; kind < KINDS; kind++) {
        tell(self, paths[kind], "file", words[kind]);
        g_ptr_array_unref(paths[kind]);
    }
}

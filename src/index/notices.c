/* What a new index lacks, and how it differs from the old one. */
#include "base/error.h"
#include "base/path.h"
#include "index/indexing.h"

enum { MOST_NAMED = 20 };

static tfdsname_error **tell(const tn_indexing *self, tfdsname_code code, GPtrArray *names,
                             const char *noun, const char *what)
{
    if (!names->len)
        return NULL;
    g_ptr_array_sort(names, tn_compare_texts);
    g_autofree char *some = tn_join_some(names, MOST_NAMED);
    return tn_warn(tn_job_warnings(self->job), code, "%u %s%s %s: %s", names->len, noun,
                   tn_plural(names->len), what, some);
}

void tn_tell_left_out(const tn_indexing *self, const tfdsname_dataset *index)
{
    g_autoptr(GHashTable) records = tn_records_of(index);
    for (size_t i = 0; i < index->split_count; i++) {
        for (uint64_t k = 0; k < index->splits[i].shards; k++) {
            const char *unpacked = tn_shard_at(&index->splits[i], k).unpacked.path;
            if (unpacked)
                g_hash_table_insert(records, (char *)unpacked, NULL);
        }
    }
    g_autofree char *start = tn_path_join(self->dir, "");
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < self->job->all_files->len; i++) {
        tn_file *file = self->job->all_files->pdata[i];
        char *relative = file->path + strlen(start);
        bool is_data =
            !file->is_companion && (file->format.container || tn_is_shard_name(file->path));
        if (file->role != TN_WITNESSED && is_data && !g_hash_table_contains(records, relative))
            g_ptr_array_add(left, relative);
    }
    tn_hint(tell(self, TFDSNAME_WARNING_LEFT_OUT, left, "data file",
                 "in no split, and so not recorded"),
            "{all} records every file");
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
        tn_form old = was->split->listed[was->index];
        tn_form new = now ? now->split->listed[now->index] : old;
        if (old.bytes != new.bytes || g_ascii_strcasecmp(old.digests, new.digests))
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
    tell(self, TFDSNAME_WARNING_CHANGED, dropped, "split", "dropped");
    tell(self, TFDSNAME_WARNING_CHANGED, added, "split", "new");
    for (int kind = 0; kind < KINDS; kind++) {
        tell(self, TFDSNAME_WARNING_CHANGED, paths[kind], "file", words[kind]);
        g_ptr_array_unref(paths[kind]);
    }
}

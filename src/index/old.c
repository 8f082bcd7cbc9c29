/* The index that is there already, and what a new one takes from it. */
#include "base/error.h"
#include "base/path.h"
#include "check/find.h"
#include "index/indexing.h"

/* Keeps the witnesses from holding the files to the old index, too. */
static bool find_old(tn_indexing *self, const char *manifest, tfdsname_error **error)
{
    g_autofree char *real = tn_store_real_path(self->dir, error);
    for (size_t i = 0; real && i < G_N_ELEMENTS(tn_index_names); i++) {
        g_autofree char *path =
            manifest ? tn_path_clean(manifest) : tn_path_join(self->dir, tn_index_names[i]);
        tn_entry entry;
        if (!tn_store_stat(self->job->store, path, &entry, error))
            return false;
        if (entry.kind == TN_FILE && !self->old_path)
            self->old_path = g_strdup(path);
        if (entry.kind == TN_FILE && i && !manifest)
            self->outdated_path = g_strdup(path);
        g_hash_table_add(self->job->search.used_indexes, tn_path_join(real, tn_index_names[i]));
    }
    return real != NULL;
}

/* A split that a list named keeps just its files. */
static void keep_list(tn_indexing *self, const tn_split *split)
{
    GPtrArray *paths = tn_texts_new();
    /* A relative path might have a second meaning. */
    g_autofree char *dir = tn_store_identity(self->dir);
    for (uint64_t i = 0; i < split->shards; i++)
        g_ptr_array_add(paths, tn_path_join(dir, split->listed[i].path));
    self->file_lists = self->file_lists ? self->file_lists : tn_file_lists_new();
    g_hash_table_insert(self->file_lists, g_strdup(split->name), paths);
}

static void keep_patterns(tn_indexing *self)
{
    for (size_t i = 0; i < self->old->split_count && self->old->splits[i].pattern; i++) {
        self->patterns = self->patterns ? self->patterns : tn_texts_new();
        g_ptr_array_add(self->patterns, g_strdup(self->old->splits[i].name));
        g_ptr_array_add(self->patterns, g_strdup(self->old->splits[i].pattern));
        if (tn_equal(self->old->splits[i].pattern, TN_GIVEN_FILES))
            keep_list(self, &self->old->splits[i]);
    }
}

bool tn_read_old(tn_indexing *self, const char *manifest, tfdsname_error **error)
{
    if (!find_old(self, manifest, error))
        return false;
    if (!self->old_path && self->is_update) {
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no index to update", self->dir);
        return tn_hint(error, "write one first, without {update}");
    }
    bool is_in_the_way =
        !self->is_forced && !self->is_update && !tn_equal(self->old_path, self->outdated_path);
    if (!self->old_path || is_in_the_way)
        return true;
    g_autoptr(tfdsname_error) cause = NULL;
    self->old = tn_index_load(self->job->store, self->dir, self->old_path, &cause);
    if (!self->old && !self->is_forced)
        return tn_pass(error, &cause);
    if (!self->old)
        tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_CHANGED,
                "can't say what differs from the old index: %p", tn_message_of(cause));
    else if (self->is_update)
        keep_patterns(self);
    return true;
}

/* Not every .txt: a tokenizer's vocab.txt is data. */
static bool is_documentation(const char *path)
{
    static const char *const endings[] = {".md", ".markdown", ".rst", ".adoc", ".cff"};
    static const char *const starts[] = {"readme", "license",  "licence",   "copying",
                                         "notice", "citation", "changelog", "authors"};
    g_autofree char *name = g_ascii_strdown(tn_path_name(path), -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        if (g_str_has_suffix(name, endings[i]))
            return true;
    }
    /* After the last dot, LICENSE-APACHE-2.0 has a number and license_plates.csv a format. */
    const char *dot = strrchr(name, '.');
    bool is_text =
        !dot || tn_equal(dot, ".txt") || tn_equal(dot, ".bib") || g_ascii_isdigit(dot[1]);
    for (size_t i = 0; is_text && i < G_N_ELEMENTS(starts); i++) {
        const char *rest = g_str_has_prefix(name, starts[i]) ? name + strlen(starts[i]) : NULL;
        if (rest && (!*rest || *rest == '.' || *rest == '-'))
            return !tn_is_shard_name(path);
    }
    return false;
}

/* Makes the old index a witness. An update does not hold documentation to it, unless that is gone.
 */
static bool collect_old(const tn_indexing *self, tfdsname_error **error)
{
    const tfdsname_dataset *old = self->old;
    self->job->search.has_index = true;
    for (size_t i = 0; i < old->split_count; i++)
        tn_collect_split_facts(self->job, self->dir, tn_fact_source_of(old, &old->splits[i]),
                               &old->splits[i]);
    g_autofree tn_form *forms = g_new(tn_form, old->others.shards);
    tn_split held = {.listed = forms};
    for (uint64_t i = 0; i < old->others.shards; i++) {
        g_autofree char *path = tn_path_join(self->dir, old->others.listed[i].path);
        tn_entry entry = {.kind = TN_ABSENT};
        if (self->is_update && is_documentation(path) &&
            !tn_store_stat(self->job->store, path, &entry, error))
            return false;
        if (entry.kind != TN_FILE)
            forms[held.shards++] = old->others.listed[i];
    }
    tn_collect_split_facts(self->job, self->dir, tn_fact_source_of(old, &old->others), &held);
    return true;
}

bool tn_hold_to_old(const tn_indexing *self, bool *is_whole, tfdsname_error **error)
{
    /* An edit to a configuration often keeps its size, and a small file costs little to read. */
    enum { MOST_BYTES_REREAD = 1 << 20 };
    *is_whole = true;
    if (!self->old || self->is_forced)
        return true;
    if (!collect_old(self, error))
        return false;
    if (!self->is_update)
        return true;
    tn_job *job = self->job;
    g_autoptr(GHashTable) records = tn_records_of(self->old);
    *is_whole = !tn_has_reported(job);
    for (guint i = 0; i < job->files->len; i++) {
        tn_file *file = job->files->pdata[i];
        const tn_record *record = g_hash_table_lookup(records, tn_relative_path(self, file));
        /* An unpacked copy has no record of its own. */
        if (!record)
            continue;
        bool is_shard = record->split->name || tn_is_shard_name(file->path);
        file->index.is_trusted = is_shard || file->size > MOST_BYTES_REREAD;
        *is_whole &= !file->finding && tn_expected_size(file) == file->size;
    }
    return true;
}

void tn_distrust_new_shards(const tn_indexing *self)
{
    g_autoptr(GHashTable) records = tn_records_of(self->old);
    for (size_t i = 0; self->dataset && i < self->dataset->split_count; i++) {
        const tn_split *split = &self->dataset->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            const tn_record *record = g_hash_table_lookup(records, split->listed[k].path);
            g_autofree char *path = tn_path_join(self->dir, split->listed[k].path);
            tn_file *file = tn_job_file(self->job, path);
            if (file && record && !record->split->name)
                file->index.is_trusted = false;
        }
    }
}

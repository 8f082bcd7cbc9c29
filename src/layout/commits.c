#include "layout/commits.h"

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "base/text.h"

#define COMMITTED "_committed_"
#define STARTED "_started_"
#define JOB "-tid-"

static bool is_list(const tn_entry *entry)
{
    const char *id = entry->name + strlen(COMMITTED);
    id += g_str_has_prefix(id, "vacuum") ? strlen("vacuum") : 0;
    return entry->kind != TN_DIR && tn_is_digit(*id) && !*tn_skip_digits(id);
}

static bool add_names(const tn_json *root, const char *key, char *path, GHashTable *names,
                      tfdsname_error **error)
{
    const tn_json *list = tn_json_get(root, key);
    g_autofree char *what = g_strdup_printf("in %s, '%s'", path, key);
    if (!tn_json_is(list, TN_JSON_LIST))
        return tn_json_fail(what, "a list", list, error);
    for (uint32_t i = 0; i < list->length; i++) {
        const char *name = tn_json_text(&list->items[i]);
        if (!name || strchr(name, '/') || !tn_path_stays_inside(name))
            return tn_json_fail(what, "names of files beside it", &list->items[i], error);
        g_hash_table_insert(names, g_strdup(name), path);
    }
    return true;
}

tn_commits *tn_commits_read(tn_store *store, const char *dir, const GArray *entries, char **failed,
                            tfdsname_error **error)
{
    g_autoptr(tn_commits) commits = g_new(tn_commits, 1);
    *commits = (tn_commits){entries, tn_texts_new(), tn_text_set_new(), tn_text_set_new()};
    for (guint i = tn_entries_from(entries, COMMITTED), end = tn_entries_past(entries, COMMITTED);
         i < end; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (is_list(entry))
            g_ptr_array_add(commits->lists, tn_path_join(dir, entry->name));
    }
    for (guint i = 0; i < commits->lists->len; i++) {
        char *path = commits->lists->pdata[i];
        g_autoptr(tn_json_doc) doc = tn_store_read_json(store, path, NULL, error);
        if (doc && add_names(tn_json_root(doc), "added", path, commits->added, error) &&
            add_names(tn_json_root(doc), "removed", path, commits->removed, error))
            continue;
        if (failed)
            *failed = g_strdup(path);
        return NULL;
    }
    return g_steal_pointer(&commits);
}

void tn_commits_free(tn_commits *commits)
{
    if (!commits)
        return;
    g_hash_table_unref(commits->added);
    g_hash_table_unref(commits->removed);
    g_ptr_array_unref(commits->lists);
    g_free(commits);
}

bool tn_is_job_mark(const char *name)
{
    return g_str_has_prefix(name, STARTED) || g_str_has_prefix(name, COMMITTED);
}

static bool has_mark(const tn_commits *commits, const char *mark, const char *id)
{
    g_autofree char *name = g_strdup_printf("%s%.*s", mark, (int)(tn_skip_digits(id) - id), id);
    return tn_entries_find(commits->entries, name);
}

tn_part_state tn_part_state_of(const tn_commits *commits, const char *name)
{
    if (commits->lists->len && g_hash_table_contains(commits->removed, name))
        return TN_PART_REMOVED;
    const char *job = strstr(name, JOB);
    if (!job || *name == '.' || g_hash_table_contains(commits->added, name))
        return TN_PART_LIVE;
    const char *id = job + strlen(JOB);
    if (has_mark(commits, COMMITTED, id))
        return TN_PART_REMOVED;
    return has_mark(commits, STARTED, id) ? TN_PART_UNCOMMITTED : TN_PART_LIVE;
}

const char *tn_uncommitted_part(const tn_commits *commits)
{
    const GArray *entries = commits->entries;
    bool has_jobs = tn_entries_from(entries, STARTED) < tn_entries_past(entries, STARTED);
    for (guint i = 0; has_jobs && i < entries->len; i++) {
        const char *name = g_array_index(entries, tn_entry, i).name;
        if (tn_part_state_of(commits, name) == TN_PART_UNCOMMITTED)
            return name;
    }
    return NULL;
}

bool tn_require_committed_parts(const tn_commits *commits, tfdsname_error **error)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, commits->added);
    for (void *name, *list; g_hash_table_iter_next(&each, &name, &list);) {
        if (tn_part_state_of(commits, name) != TN_PART_LIVE ||
            tn_entries_find(commits->entries, name))
            continue;
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s, which %s names, is missing", (char *)name,
                (char *)list);
        return tn_hint(error, "{check} says what to fetch");
    }
    return true;
}

bool tn_require_live_parts(tn_store *store, const GPtrArray *paths, tfdsname_error **error)
{
    g_autofree char *dir = NULL;
    g_autoptr(GArray) entries = NULL;
    g_autoptr(tn_commits) commits = NULL;
    for (guint i = 0; i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (!g_str_has_prefix(tn_path_name(path), "part-"))
            continue;
        g_autofree char *own = tn_path_parent(path);
        if (!tn_equal(own, dir)) {
            g_clear_pointer(&commits, tn_commits_free);
            g_clear_pointer(&entries, g_array_unref);
            g_free(dir);
            dir = g_steal_pointer(&own);
            if (!(entries = tn_store_list(store, dir, error)) ||
                !(commits = tn_commits_read(store, dir, entries, NULL, error)))
                return false;
        }
        if (!commits || tn_part_state_of(commits, tn_path_name(path)) == TN_PART_LIVE)
            continue;
        g_autofree char *quoted = tn_quote(dir);
        tn_fail(error, TFDSNAME_ERROR_METADATA,
                "the wildcard matches %s, which Spark has removed or never committed", path);
        return tn_hint(error, "open the directory itself, %s", quoted);
    }
    return true;
}

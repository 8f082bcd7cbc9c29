#include "lookup/unrecorded.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/path.h"
#include "container/first_bytes.h"
#include "layout/index.h"
#include "layout/loose.h"
#include "pattern/pattern.h"
#include "pattern/wildcard.h"

bool tn_is_snapshot(const tfdsname_dataset *index)
{
    g_autofree char *own = tn_path_join(index->dir, tn_index_names[0]);
    return !tn_equal(index->manifest, own);
}

static void add_paths(GHashTable *paths, const tn_split *split)
{
    for (uint64_t i = 0; split->listed && i < split->shards; i++) {
        tn_shard shard = tn_shard_at(split, i);
        g_hash_table_add(paths, (char *)shard.form.path);
        if (shard.unpacked.path)
            g_hash_table_add(paths, (char *)shard.unpacked.path);
    }
}

/* The paths are the index's, and those of its own two files. */
static GHashTable *recorded_paths(const tfdsname_dataset *index)
{
    GHashTable *paths = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < index->split_count; i++)
        add_paths(paths, &index->splits[i]);
    add_paths(paths, &index->others);
    /* A pattern such as * matches these too. */
    g_hash_table_add(paths, (char *)tn_index_names[0]);
    g_hash_table_add(paths, (char *)tn_offsets_name);
    return paths;
}

/* No other file can join a split whose files were listed one by one. */
static bool was_listed(const tn_split *split)
{
    return tn_equal(split->pattern, TN_GIVEN_FILES);
}

static bool were_all_listed(const tfdsname_dataset *index)
{
    for (size_t i = 0; i < index->split_count; i++) {
        if (!was_listed(&index->splits[i]))
            return false;
    }
    return index->split_count;
}

/* Loads the directory as the index's patterns, or else its own layout, give it now. */
static tfdsname_dataset *load_now(tn_store *store, const tfdsname_dataset *index,
                                  tfdsname_error **error)
{
    bool has_format = !tn_equal(index->file_format, TN_UNKNOWN_FORMAT);
    g_auto(tn_loading) now = {.store = store,
                              .dir = index->dir,
                              .file_format = has_format ? index->file_format : NULL,
                              .config = index->parts[TFDSNAME_PART_CONFIG],
                              .without_index = true};
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();
    for (size_t i = 0; i < index->split_count && index->splits[i].pattern; i++) {
        if (was_listed(&index->splits[i]))
            continue;
        g_ptr_array_add(patterns, (char *)index->splits[i].name);
        g_ptr_array_add(patterns, (char *)index->splits[i].pattern);
    }
    tn_outcome outcome =
        patterns->len ? tn_load_named_patterns(&now, patterns, error) : tn_load_dir(&now, error);
    if (outcome == TN_FOREIGN && !patterns->len)
        outcome = tn_load_loose(&now, error);
    return outcome == TN_LOADED ? g_steal_pointer(&now.dataset) : NULL;
}

static bool is_on_disk(tn_store *store, const char *dir, const char *relative)
{
    g_autofree char *path = tn_path_join(dir, relative);
    tn_entry entry;
    return !tn_store_stat(store, path, &entry, NULL) || entry.kind != TN_ABSENT;
}

static GPtrArray *shards_outside(tn_store *store, const tfdsname_dataset *now, GHashTable *recorded)
{
    GPtrArray *paths = tn_texts_new();
    for (size_t i = 0; i < now->split_count; i++) {
        const tn_split *split = &now->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            tn_shard shard = tn_shard_at(split, k);
            if (!g_hash_table_contains(recorded, shard.form.path) &&
                !(shard.unpacked.path && g_hash_table_contains(recorded, shard.unpacked.path)) &&
                is_on_disk(store, now->dir, shard.form.path))
                g_ptr_array_add(paths, g_strdup(shard.form.path));
        }
    }
    return paths;
}

GPtrArray *tn_unrecorded_shards(tn_store *store, const tfdsname_dataset *index,
                                tfdsname_error **error)
{
    if (were_all_listed(index))
        return tn_texts_new();
    g_autoptr(tfdsname_dataset) now = load_now(store, index, error);
    g_autoptr(GHashTable) recorded = recorded_paths(index);
    return now ? shards_outside(store, now, recorded) : NULL;
}

typedef struct {
    tn_store *store;
    GHashTable *recorded;          /* relative paths to pass over; or NULL */
    const tn_container *container; /* of the recorded shards; or NULL */
    GHashTable *visited;           /* real paths */
    GPtrArray *found;              /* relative paths */
    const GPtrArray *where;        /* or NULL */
} search;

/* Under a format that was asked for, numbered files need no extension, and others only one that
 * the format may have. */
static bool may_be_shard(const search *s, const char *name)
{
    tn_format format = tn_format_of_path(name);
    const tn_container *own = s->container;
    return format.is_data || (s->recorded && strpbrk(name, "0123456789")) ||
           (own &&
            (tn_has_possible_extension(own, name) ||
             (own->shared.extension && tn_equal(own->shared.extension, format.shared_extension))));
}

static bool search_dir(search *s, const char *dir, const char *real, const char *relative,
                       tfdsname_error **error)
{
    if (!g_hash_table_add(s->visited, g_strdup(real)))
        return true;
    g_autoptr(GArray) entries = tn_store_list(s->store, dir, error);
    for (guint i = 0; entries && i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (strchr("._", *entry->name) || tn_equal(entry->name, "lost+found"))
            continue;
        if (entry->kind != TN_FILE && tn_conditions_exclude_dir(s->where, entry->name))
            continue;
        g_autofree char *joined = *relative ? tn_path_join(relative, entry->name) : NULL;
        const char *path = joined ? joined : entry->name;
        if (s->recorded && g_hash_table_contains(s->recorded, path))
            continue;
        if (!tn_entry_require_known(entry, dir, error))
            return false;
        if (entry->kind == TN_FILE && may_be_shard(s, entry->name))
            g_ptr_array_add(s->found, g_strdup(path));
        if (entry->kind != TN_DIR)
            continue;
        g_autofree char *below = tn_path_join(dir, entry->name);
        g_autofree char *real_below = tn_store_real_entry(real, entry, error);
        if (!real_below || !search_dir(s, below, real_below, path, error))
            return false;
    }
    return entries;
}

/* Adds the files below `dir` that no `index` records and that may be shards. It reads only
 * listings. */
static bool find_data(tn_store *store, const char *dir, const tfdsname_dataset *index,
                      const GPtrArray *where, GPtrArray *found, tfdsname_error **error)
{
    g_autoptr(GHashTable) recorded = index ? recorded_paths(index) : NULL;
    const tn_container *container = index ? tn_container_named(index->file_format) : NULL;
    g_autoptr(GHashTable) visited = tn_text_set_new();
    g_autofree char *real = tn_store_real_path(dir, error);
    return real && search_dir(&(search){store, recorded, container, visited, found, where}, dir,
                              real, "", error);
}

bool tn_holds_data(tn_store *store, const char *dir, bool *holds, tfdsname_error **error)
{
    g_autoptr(GPtrArray) found = tn_texts_new();
    bool is_known = find_data(store, dir, NULL, NULL, found, error);
    *holds = found->len;
    return is_known;
}

static bool has_wildcard(const char *text)
{
    g_autoptr(tfdsname_pattern) pattern =
        strpbrk(text, "*?[@") ? tfdsname_pattern_parse(text, NULL) : NULL;
    return pattern && tn_pattern_reads_files(pattern);
}

/* The shards of the splits that a wildcard or the directory's layout gave, and that may grow. */
static GPtrArray *unlisted_shards(const tfdsname_dataset *index)
{
    GPtrArray *paths = g_ptr_array_new();
    for (size_t i = 0; i < index->split_count; i++) {
        const tn_split *split = &index->splits[i];
        bool may_grow = !split->pattern || has_wildcard(split->pattern);
        for (uint64_t k = 0; may_grow && k < split->shards; k++)
            g_ptr_array_add(paths, (char *)split->listed[k].path);
    }
    return paths;
}

/* The first releases stored no patterns, so only this shows that an index's splits were chosen. */
static bool has_other_splits(const tfdsname_dataset *index, const tfdsname_dataset *now)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (size_t i = 0; i < now->split_count; i++) {
        const tn_split *split = &now->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++)
            g_hash_table_insert(names, (char *)split->listed[k].path, (char *)split->name);
    }
    for (size_t i = 0; i < index->split_count; i++) {
        const tn_split *split = &index->splits[i];
        for (uint64_t k = 0; k < split->shards; k++) {
            const char *name = g_hash_table_lookup(names, split->listed[k].path);
            if (name && !tn_equal(name, split->name))
                return true;
        }
    }
    return false;
}

/* Where the directory does not open, the first of its new files that looks like a shard; or NULL.
 */
static const char *likely_shard(const tfdsname_dataset *index, const GPtrArray *shards,
                                const GPtrArray *new_files)
{
    g_autoptr(GHashTable) skeletons = tn_text_set_new();
    for (guint i = 0; i < shards->len; i++)
        g_hash_table_add(skeletons, tn_skeleton_of(shards->pdata[i]));
    for (guint i = 0; i < new_files->len; i++) {
        const char *path = new_files->pdata[i];
        g_autofree char *skeleton = tn_skeleton_of(path);
        bool fits = g_hash_table_contains(skeletons, skeleton);
        for (size_t k = 0; !fits && k < index->split_count; k++) {
            const char *pattern = index->splits[k].pattern;
            fits = pattern
                       ? tn_wildcard_fits_path(pattern, path)
                       : index->others.listed && tn_equal(tn_format_name(path), index->file_format);
        }
        if (fits)
            return path;
    }
    return NULL;
}

static bool fail_unopenable(const tfdsname_dataset *index, const char *path,
                            const tfdsname_error *cause, tfdsname_error **error)
{
    tn_fail(error, TFDSNAME_ERROR_METADATA,
            "%s does not record %s, and the files that are there now do not open: %p",
            index->manifest, path, tn_message_of(cause));
    return tn_hint(error, "mend that and run {index update}, or take the index as a snapshot by "
                          "naming it with {manifest FILE}");
}

static bool fail_unrecorded(const tfdsname_dataset *index, const GPtrArray *paths,
                            tfdsname_error **error)
{
    g_autofree char *some = tn_join_some(paths, 3);
    tn_fail(error, TFDSNAME_ERROR_METADATA, "%s does not record the %s %s", index->manifest,
            paths->len == 1 ? "shard" : "shards", some);
    return tn_hint(error, "add new shards with {index update}, or take the index as a snapshot by "
                          "naming it with {manifest FILE}");
}

static void drop_excluded(GPtrArray *paths, const GPtrArray *where)
{
    for (guint i = paths->len; where && i--;) {
        if (tn_conditions_exclude(where, paths->pdata[i]))
            g_ptr_array_remove_index_fast(paths, i);
    }
}

bool tn_require_true_format(tn_store *store, const tfdsname_dataset *index, tfdsname_error **error)
{
    for (size_t i = 0; i < index->split_count; i++) {
        const tn_split *split = &index->splits[i];
        const tn_container *recorded = tn_container_named(tn_split_format(index, split));
        if (!recorded || recorded->shared.is_shown || !split->starts || !split->shards ||
            tn_shard_length(split, 0) != 1)
            continue;
        const char *path = split->listed[0].path;
        tn_format named = tn_format_of_path(path);
        const tn_container *shown = NULL;
        if (tn_may_identify(&named) && !tn_identify_file(store, index->dir, path, &shown, error))
            return false;
        if (shown) {
            tn_fail(error, TFDSNAME_ERROR_METADATA, "%s counts %s as one example, but %s",
                    index->manifest, path, shown->shared.mistaken);
            return tn_hint(error, "count it anew with {index force} and {file_format %s}",
                           shown->name);
        }
    }
    return true;
}

bool tn_require_current(tn_store *store, const tfdsname_dataset *index, const GPtrArray *where,
                        tfdsname_error **error)
{
    bool has_patterns = index->split_count && index->splits[0].pattern;
    g_autoptr(GPtrArray) shards = unlisted_shards(index);
    if (has_patterns && !shards->len)
        return true;
    drop_excluded(shards, where);
    if (!index->removed && !tn_require_no_table(store, index->dir, shards, has_patterns, error))
        return false;
    g_autoptr(GPtrArray) new_files = tn_texts_new();
    /* Wildcards may reach hidden files, and need not reach all others, so they are just tried. If
     * the search fails, the load below does too, unless it has no need of that place. */
    if (!has_patterns && find_data(store, index->dir, index, where, new_files, NULL) &&
        !new_files->len)
        return true;
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tfdsname_dataset) now = load_now(store, index, &cause);
    if (now) {
        g_autoptr(GHashTable) recorded = recorded_paths(index);
        g_autoptr(GPtrArray) paths = shards_outside(store, now, recorded);
        drop_excluded(paths, where);
        return !paths->len ||
               (!has_patterns && !index->others.listed && has_other_splits(index, now)) ||
               fail_unrecorded(index, paths, error);
    }
    if (tfdsname_error_code(cause) == TFDSNAME_ERROR_IO)
        return tn_pass(error, &cause);
    if (has_patterns && !find_data(store, index->dir, index, where, new_files, error))
        return false;
    const char *path = likely_shard(index, shards, new_files);
    return !path || fail_unopenable(index, path, cause, error);
}

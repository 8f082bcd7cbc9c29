/* The formats that make loose shards only where no other does. */
#include "base/error.h"
#include "base/extensions.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/loose.h"

bool tn_starts_as(tn_store *store, const char *path, uint64_t size, const tn_container *container,
                  bool *starts, tfdsname_error **error)
{
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, path, size, NULL);
    const guchar *bytes;
    size_t length = tn_peek(&stream, TN_SNIFFED, &bytes);
    *starts = container->starts(bytes, MIN(length, TN_SNIFFED));
    return !stream.error || tn_pass(error, &stream.error);
}

/* Adds the skeletons of the names that are those of pairs, with their formats. One whole pair
 * speaks for all that are named like it, so that a file whose companion is lost is not left out. */
static bool find_pairs(const tn_loading *loading, const char *dir, const GPtrArray *files,
                       GHashTable *pairs, tfdsname_error **error)
{
    for (guint i = 0; i < files->len; i++) {
        const tn_container *container = tn_container_of_pair(files->pdata[i]);
        g_autofree char *skeleton = container ? tn_skeleton_of(files->pdata[i]) : NULL;
        if (!container || g_hash_table_contains(pairs, skeleton))
            continue;
        g_autofree char *own = tn_path_join(dir, files->pdata[i]);
        g_autofree char *path = tn_companion_path(container, own);
        tn_entry entry;
        bool is_pair = tn_equal(loading->file_format, container->name);
        if (!is_pair &&
            (!tn_store_stat(loading->store, path, &entry, error) ||
             (entry.kind == TN_FILE && !tn_starts_as(loading->store, path, entry.size,
                                                     container->pair.format, &is_pair, error))))
            return false;
        if (is_pair)
            g_hash_table_insert(pairs, g_steal_pointer(&skeleton), (void *)container);
    }
    return true;
}

static const tn_container *pair_named(GHashTable *pairs, const char *path)
{
    g_autofree char *skeleton = g_hash_table_size(pairs) ? tn_skeleton_of(path) : NULL;
    return skeleton ? g_hash_table_lookup(pairs, skeleton) : NULL;
}

static bool require_whole_pairs(const tn_loading *loading, const char *dir, const GPtrArray *files,
                                GHashTable *pairs, tfdsname_error **error)
{
    for (const tn_container *const *row = tn_containers; g_hash_table_size(pairs) && *row; row++) {
        for (guint i = 0; (*row)->pair.format && i < files->len; i++) {
            g_autofree char *other = tn_companion_path(*row, files->pdata[i]);
            if (!other || !pair_named(pairs, other))
                continue;
            g_autofree char *path = tn_path_join(dir, other);
            tn_entry entry;
            if (!tn_store_stat(loading->store, path, &entry, error))
                return false;
            if (entry.kind == TN_ABSENT)
                return tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing, though %s is there",
                               path, tn_path_name(files->pdata[i]));
        }
    }
    return true;
}

/* The format that a file has as a shard, or NULL. */
static const char *format_of(const tn_loading *loading, GHashTable *pairs, const char *path)
{
    const tn_container *pair = pair_named(pairs, path);
    const char *format = pair ? pair->name : tn_format_name(path);
    const tfdsname_options *options = tn_options(loading->options);
    if (!format && options->dtype && tn_path_roles(path) & TN_TOKENS)
        return TN_UNKNOWN_FORMAT;
    return format && options->tokens && !tn_container_named(format)->find_tokens ? NULL : format;
}

/* As x.json may be JSON lines, if the user says so. */
static bool has_shared_extension(const char *path, const char *asked)
{
    const tn_container *container = asked ? tn_container_named(asked) : NULL;
    const char *dot = strrchr(path, '.');
    return container && container->shared.extension && dot &&
           !g_ascii_strcasecmp(dot + 1, container->shared.extension) && !tn_is_manifest(path);
}

bool tn_pick_last_resort(const tn_loading *loading, const char *dir, const GPtrArray *files,
                         tn_picked *picked, tfdsname_error **error)
{
    const char *asked = loading->file_format;
    g_autoptr(GHashTable) pairs = tn_text_set_new();
    if (!find_pairs(loading, dir, files, pairs, error) ||
        !require_whole_pairs(loading, dir, files, pairs, error))
        return false;
    for (guint i = 0; i < files->len; i++) {
        const char *format = format_of(loading, pairs, files->pdata[i]);
        if (!format || (asked && !tn_equal(format, asked)))
            continue;
        if (!picked->format) {
            picked->format = format;
        } else if (!picked->rival && !tn_equal(format, picked->format)) {
            picked->rival = files->pdata[i];
            picked->rival_format = format;
        }
        g_ptr_array_add(picked->paths, g_strdup(files->pdata[i]));
    }
    for (guint i = 0, found = picked->paths->len; !found && i < files->len; i++) {
        if (has_shared_extension(files->pdata[i], asked)) {
            g_ptr_array_add(picked->paths, g_strdup(files->pdata[i]));
            picked->format = asked;
        }
    }
    return true;
}

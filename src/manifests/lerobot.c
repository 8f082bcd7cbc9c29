/* LeRobot: the Parquet files under data, held to the totals of meta/info.json. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "base/path.h"
#include "filenames/unfinished.h"
#include "layout/listing.h"

#define INFO "meta/info.json"

enum { MOST_DEPTH = 16, MOST_WIDTH = 64, MOST_HOLES = 100000 };

/* One of the format strings of version 2, with what it needs. */
typedef struct {
    const char *key;
    const char *format;
    uint64_t episodes;
    uint64_t chunk_size;
} naming;

static bool read_naming(const tn_json *info, const char *key, naming *n, tfdsname_error **error)
{
    n->key = key;
    return tn_need_text(info, key, &n->format, error) &&
           tn_need_count(info, "total_episodes", &n->episodes, error) &&
           tn_need_count(info, "chunks_size", &n->chunk_size, error) &&
           (n->chunk_size ||
            tn_json_fail("chunks_size", "at least 1", tn_json_get(info, "chunks_size"), error));
}

/* Takes what stands between braces. Of Python's formats, it knows only those of padded decimals. */
static bool put_field(GString *out, const naming *n, const char *field, uint64_t episode,
                      const char *camera)
{
    if (camera && tn_equal(field, "video_key")) {
        g_string_append(out, camera);
        return true;
    }
    const char *colon = strchrnul(field, ':');
    g_autofree char *name = g_strndup(field, (size_t)(colon - field));
    const char *digits = colon + (*colon == ':');
    const char *type = tn_skip_digits(digits);
    uint64_t width = tn_number(digits, type);
    bool is_chunk = tn_equal(name, "episode_chunk");
    if ((!is_chunk && !tn_equal(name, "episode_index")) || (*type && !tn_equal(type, "d")) ||
        width > MOST_WIDTH)
        return false;
    g_string_append_printf(out, *digits == '0' ? "%0*" PRIu64 : "%*" PRIu64, (int)width,
                           is_chunk ? episode / MAX(n->chunk_size, 1) : episode);
    return true;
}

/* `camera` is NULL for an episode's Parquet file. */
static char *path_of(const naming *n, uint64_t episode, const char *camera, tfdsname_error **error)
{
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = n->format; *at; at++) {
        if (!tn_limit_length(out->len, "path", error))
            return NULL;
        bool is_brace = *at == '{' || *at == '}';
        if (!is_brace || at[1] == *at) {
            g_string_append_c(out, *at);
            at += is_brace;
            continue;
        }
        const char *end = *at == '{' ? strchr(at, '}') : NULL;
        g_autofree char *field = end ? g_strndup(at + 1, (size_t)(end - at) - 1) : NULL;
        if (!end || !put_field(out, n, field, episode, camera)) {
            tn_fail(error, TFDSNAME_ERROR_METADATA,
                    "%s must have only fields such as {episode_index:06d}, not '%.40s'", n->key,
                    at);
            return NULL;
        }
        at = end;
    }
    g_autofree char *path = tn_path_clean(out->str);
    if (tn_path_stays_inside(path))
        return g_steal_pointer(&path);
    tn_fail(error, TFDSNAME_ERROR_METADATA, "'%.200s' points outside its directory", out->str);
    return NULL;
}

/* Adds the paths of all episodes to a set. */
static bool add_episodes(GHashTable *paths, const naming *n, const char *camera,
                         tfdsname_error **error)
{
    if (n->episodes > TN_MAX_LISTED - g_hash_table_size(paths))
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the files are over the limit of 4 million");
    for (uint64_t episode = 0; episode < n->episodes; episode++) {
        char *path = path_of(n, episode, camera, error);
        if (!path)
            return false;
        if (!g_hash_table_add(paths, path))
            return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s names %s twice", n->key, path);
    }
    return true;
}

/* The depth is bounded because symlinks may form a loop. */
static bool find_parquet(tn_loading *loading, const char *subdir, int depth, GHashTable *found,
                         tfdsname_error **error)
{
    if (depth > MOST_DEPTH)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "%s is over the limit of %d directories deep",
                       subdir, MOST_DEPTH);
    g_autoptr(GArray) entries = tn_loading_list(loading, subdir);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *path = tn_path_join(subdir, entry->name);
        if (!loading->is_for_check && tn_is_unfinished_shard(entry->name, entries))
            return tn_fail_unfinished(loading, path, error);
        if (*entry->name == '.' || *entry->name == '_')
            continue;
        if (tn_loading_is_dir(loading, entry)) {
            if (!find_parquet(loading, path, depth + 1, found, error))
                return false;
        } else if (g_str_has_suffix(path, ".parquet")) {
            g_hash_table_add(found, g_steal_pointer(&path));
        }
    }
    return true;
}

/* The texts stay the set's. */
static GPtrArray *in_order(GHashTable *set)
{
    GPtrArray *paths = g_ptr_array_new();
    GHashTableIter each;
    g_hash_table_iter_init(&each, set);
    for (void *path; g_hash_table_iter_next(&each, &path, NULL);)
        g_ptr_array_add(paths, path);
    g_ptr_array_sort(paths, tn_compare_numbered);
    return paths;
}

static bool list_rows(tn_loading *loading, const GPtrArray *paths, tfdsname_error **error)
{
    for (guint i = 0; i < paths->len; i++) {
        if (!tn_list_shard(loading, "", tn_shard_of(paths->pdata[i]), error))
            return false;
    }
    return true;
}

/* A check is given the absent files to report. Anything else would read too few episodes. */
static bool expect_episodes(const tn_loading *loading, const tn_json *info, GHashTable *found,
                            tfdsname_error **error)
{
    naming n;
    g_autoptr(GHashTable) expected = tn_text_set_new();
    if (!read_naming(info, "data_path", &n, error) || !add_episodes(expected, &n, NULL, error))
        return false;
    g_autoptr(GPtrArray) paths = in_order(expected);
    for (guint i = 0; i < paths->len; i++) {
        if (!g_hash_table_add(found, g_strdup(paths->pdata[i])) || loading->is_for_check)
            continue;
        tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s, one of its %u episodes, is missing",
                (char *)paths->pdata[i], paths->len);
        return tn_hint(error, "{check} lists all that are; fetch them, or name the files "
                              "that are there with a pattern");
    }
    return true;
}

/* They are the features of the type video. Without features, only the directories can tell. */
static GPtrArray *cameras_of(tn_loading *loading, const tn_json *info, const naming *n)
{
    GPtrArray *cameras = tn_texts_new();
    const tn_json *features = tn_json_get(info, "features");
    for (size_t i = 0; tn_json_is(features, TN_JSON_OBJECT) && i < features->length; i++) {
        if (tn_equal(tn_json_text(tn_json_get(&features->items[2 * i + 1], "dtype")), "video"))
            g_ptr_array_add(cameras, g_strdup(features->items[2 * i].text));
    }
    const char *field = strstr(n->format, "/{video_key}/");
    if (features || !field)
        return cameras;
    g_autofree char *above = g_strndup(n->format, (size_t)(field - n->format));
    g_autofree char *dir = path_of(&(naming){n->key, above, 1, n->chunk_size}, 0, NULL, NULL);
    g_autoptr(GArray) entries = dir ? tn_loading_list(loading, dir) : tn_entries_new();
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (*entry->name != '.' && tn_loading_is_dir(loading, entry))
            g_ptr_array_add(cameras, g_strdup(entry->name));
    }
    return cameras;
}

/* People fetch a dataset without its videos, so they are expected only if one is there. */
static bool expect_videos(tn_loading *loading, const tn_json *info, tfdsname_error **error)
{
    naming n;
    if (!loading->is_for_check || !tn_json_get(info, "video_path"))
        return true;
    if (!read_naming(info, "video_path", &n, error))
        return false;
    g_autoptr(GPtrArray) cameras = cameras_of(loading, info, &n);
    g_autoptr(GHashTable) expected = tn_text_set_new();
    for (guint i = 0; i < cameras->len; i++) {
        if (!add_episodes(expected, &n, cameras->pdata[i], error))
            return false;
    }
    g_autoptr(GPtrArray) paths = in_order(expected);
    bool has_some = false;
    for (guint i = 0; !has_some && i < paths->len; i++)
        has_some = tn_loading_has(loading, paths->pdata[i]);
    size_t first = tn_listed(loading);
    return !has_some ||
           (list_rows(loading, paths, error) && tn_list_others(loading, first, paths->len, error));
}

/* The path with one less for the number after `word`; or NULL if that is 0, or there is none. */
static char *one_before(const char *path, const char *word)
{
    const char *digits = g_strrstr(path, word);
    if (!digits)
        return NULL;
    digits += strlen(word);
    const char *rest = tn_skip_digits(digits);
    uint64_t number = tn_number(digits, rest);
    int width = *digits == '0' ? (int)(rest - digits) : (int)MIN(rest - digits, 3);
    return number ? g_strdup_printf("%.*s%0*" PRIu64 "%s", (int)(digits - path), path, width,
                                    number - 1, rest)
                  : NULL;
}

/* In version 3 the chunks and the files of each count from 0, and meta/info.json does not say how
 * far. A check is given the absent files to report. */
static bool expect_earlier_files(const tn_loading *loading, GHashTable *found,
                                 tfdsname_error **error)
{
    g_autoptr(GPtrArray) paths = in_order(found);
    guint present = paths->len;
    for (guint i = 0; i < paths->len && paths->len - present < MOST_HOLES; i++) {
        const char *path = paths->pdata[i];
        if (!g_str_has_prefix(tn_path_name(path), "file-"))
            continue;
        g_autofree char *before = one_before(path, "/file-");
        before = before ? before : one_before(path, "/chunk-");
        if (!before || g_hash_table_contains(found, before))
            continue;
        if (!loading->is_for_check) {
            tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing, though %s is there", before,
                    path);
            return tn_hint(error, "fetch it, or name the files that are there with a pattern");
        }
        g_ptr_array_add(paths, before);
        g_hash_table_add(found, g_steal_pointer(&before));
    }
    return true;
}

static bool add_train(tn_loading *loading, const tn_json *info, const char *version,
                      tfdsname_error **error)
{
    bool is_by_episode = g_str_has_prefix(version + (*version == 'v'), "2.");
    uint64_t frames = 0;
    g_autoptr(GHashTable) found = tn_text_set_new();
    if ((tn_json_get(info, "total_frames") &&
         !tn_need_count(info, "total_frames", &frames, error)) ||
        !find_parquet(loading, "data", 1, found, error) ||
        (is_by_episode && !expect_episodes(loading, info, found, error)) ||
        (!is_by_episode && !loading->excuses_holes && !expect_earlier_files(loading, found, error)))
        return false;
    g_autoptr(GPtrArray) paths = in_order(found);
    if (frames && !paths->len)
        return tn_fail(error, TFDSNAME_ERROR_METADATA,
                       "it counts %" PRIu64 " frames, but no Parquet file is under data", frames);
    if (!list_rows(loading, paths, error) ||
        !tn_list_split(loading, "train", NULL, 0, paths->len, error))
        return false;
    tn_last_split(loading)->is_stated = tn_json_get(info, "total_frames") != NULL;
    tn_last_split(loading)->stated_examples = frames;
    return !is_by_episode || expect_videos(loading, info, error);
}

static tn_outcome load(tn_loading *loading, tfdsname_error **error)
{
    if (!tn_loading_has(loading, "meta") || !tn_loading_has(loading, INFO))
        return TN_FOREIGN;
    g_autoptr(tfdsname_error) cause = NULL;
    g_autoptr(tn_json_doc) doc = tn_read_manifest(loading, INFO, NULL, &cause);
    const char *version =
        doc ? tn_json_text(tn_json_get(tn_json_root(doc), "codebase_version")) : NULL;
    /* Other tools have a file of this name, so a damaged one is known by the data beside it. */
    if (doc ? !version : !tn_loading_holds(loading, "data", "chunk-*"))
        return TN_FOREIGN;
    return (doc ? add_train(loading, tn_json_root(doc), version, error) : tn_pass(error, &cause))
               ? tn_list_done(loading, "parquet", error)
               : tn_blame_manifest(loading, error);
}

const tn_layout tn_lerobot = {.name = "lerobot", .load = load, .metadata_dir = "meta"};

#include "layout/picking.h"

#include "base/error.h"
#include "base/extensions.h"
#include "base/path.h"
#include "container/first_bytes.h"
#include "filenames/shard_name.h"
#include "filenames/split_name.h"
#include "filenames/words.h"

typedef struct {
    const char *path;
    tn_format named;
    const char *format; /* TN_UNKNOWN_FORMAT for data of none that we read; NULL for no data */
} candidate;

typedef struct {
    const tn_loading *loading;
    const char *dir;
    const tn_container *asked; /* or NULL */
    candidate *files;
    guint count;
} picker;

static bool is_unknown(const candidate *file)
{
    return tn_equal(file->format, TN_UNKNOWN_FORMAT);
}

static const char *format_by_name(const picker *p, const candidate *file)
{
    const char *name = tn_path_name(file->path);
    const char *shown = tn_name_of_format(&file->named);
    if (shown || file->named.is_data)
        return shown ? shown : TN_UNKNOWN_FORMAT;
    if (strchr(name, '.'))
        return NULL;
    if (p->loading->file_format && tn_is_numbered(name))
        return p->loading->file_format;
    return tn_names_total(name) ? TN_UNKNOWN_FORMAT : NULL;
}

static bool starts_as(const picker *p, const char *relative, const tn_container *container,
                      bool *starts, tfdsname_error **error)
{
    g_autofree char *path = tn_path_join(p->dir, relative);
    tn_entry entry;
    *starts = false;
    return tn_store_stat(p->loading->store, path, &entry, error) &&
           (entry.kind != TN_FILE ||
            tn_starts_as(p->loading->store, path, entry.size, container, starts, error));
}

/* The format that a file such as x.bin or x.pt shows by its companion or its first bytes. */
static bool find_by_bytes(const picker *p, const candidate *file, const tn_container **found,
                          tfdsname_error **error)
{
    const tn_container *pair = tn_container_of_pair(file->path);
    g_autofree char *companion = pair ? tn_companion_path(pair, file->path) : NULL;
    const tn_container *weights = tn_container_of_weights();
    GHashTable *known = p->loading->known_shards;
    bool is_pair =
        pair && (p->asked == pair || (!tn_options(p->loading->options)->dtype &&
                                      g_str_has_suffix(file->path, pair->pair.usual_end)));
    bool is_weights = known && g_hash_table_contains(known, file->path);
    if (pair && !is_pair && !is_weights &&
        !starts_as(p, companion, pair->pair.format, &is_pair, error))
        return false;
    if (!is_pair && !is_weights && !starts_as(p, file->path, weights, &is_weights, error))
        return false;
    *found = is_pair ? pair : is_weights ? weights : NULL;
    for (const tn_container *const *row = tn_containers; !*found && *row; row++) {
        bool starts = false;
        if ((*row)->starts && tn_has_possible_extension(*row, file->path) &&
            !starts_as(p, file->path, *row, &starts, error))
            return false;
        *found = starts ? *row : NULL;
    }
    return true;
}

/* One file speaks for all that differ from it only in numbers, so a damaged one is not left out. */
static bool identify_by_bytes(const picker *p, tfdsname_error **error)
{
    g_autoptr(GHashTable) by_skeleton = tn_text_set_new();
    for (int is_second_pass = 0; is_second_pass < 2; is_second_pass++) {
        for (candidate *file = p->files; file < p->files + p->count; file++) {
            if (!is_unknown(file) || !file->named.is_data || file->named.is_opaque)
                continue;
            g_autofree char *skeleton = tn_skeleton_of(file->path);
            const tn_container *found = g_hash_table_lookup(by_skeleton, skeleton);
            if (!found && !is_second_pass && !find_by_bytes(p, file, &found, error))
                return false;
            if (found) {
                file->format = found->name;
                g_hash_table_insert(by_skeleton, g_steal_pointer(&skeleton), (void *)found);
            }
        }
    }
    return true;
}

/* Which files, such as x.json, have their content looked at. */
typedef enum { COMPRESSED, NUMBERED, NAMED_AS_SPLIT, ANY } scope;

static bool is_in_scope(const candidate *file, scope which)
{
    if (!tn_may_identify(&file->named))
        return false;
    if (which == ANY || which == COMPRESSED)
        return which == ANY || file->named.candidate;
    if (file->format || tn_is_manifest(file->path))
        return false;
    return which == NUMBERED ? tn_is_numbered(tn_path_name(file->path))
                             : tn_is_named_as_split(file->path);
}

/* The first file speaks for all that differ from it only in numbers. Where they have no format by
 * their names, so may the last, in case the first is damaged. */
static bool identify_in_scope(const picker *p, scope which, tfdsname_error **error)
{
    g_autoptr(GHashTable) by_skeleton = tn_text_set_new();
    for (int pass = 0; pass < 3; pass++) {
        g_autoptr(GHashTable) tried = tn_text_set_new();
        for (guint i = 0; i < p->count; i++) {
            candidate *file = &p->files[pass == 1 ? p->count - 1 - i : i];
            if (!is_in_scope(file, which))
                continue;
            g_autofree char *skeleton = tn_skeleton_of(file->path);
            const tn_container *found = g_hash_table_lookup(by_skeleton, skeleton);
            bool may_try = !pass || (pass == 1 && !file->named.candidate);
            if (!found && may_try && g_hash_table_add(tried, g_strdup(skeleton)) &&
                !tn_identify_file(p->loading->store, p->dir, file->path, &found, error))
                return false;
            if (found) {
                file->format = found->name;
                g_hash_table_insert(by_skeleton, g_steal_pointer(&skeleton), (void *)found);
            }
        }
    }
    return true;
}

static bool has_data(const picker *p)
{
    for (guint i = 0; i < p->count; i++) {
        if (p->files[i].format)
            return true;
    }
    return false;
}

/* What the files of one set have in common, whatever their compressions and partitions. */
static char *set_key(const candidate *file)
{
    const char *name = tn_path_name(file->path);
    g_autofree char *table = tn_partitioned_dir(file->path);
    g_autofree char *dir = table ? NULL : g_strndup(file->path, (size_t)(name - file->path));
    g_autofree char *stem =
        g_strdup_printf("%s%.*s", table ? table : dir, (int)(tn_format_ending(name) - name), name);
    return tn_skeleton_of(stem);
}

/* An unpacked x-1.json has the format of the x-0.json.gz beside it. */
static void join_unpacked(const picker *p)
{
    g_autoptr(GHashTable) formats = tn_text_set_new();
    for (const candidate *file = p->files; file < p->files + p->count; file++) {
        if (file->format && tn_may_identify(&file->named))
            g_hash_table_insert(formats, set_key(file), (char *)file->format);
    }
    for (candidate *file = p->files; file < p->files + p->count; file++) {
        if (file->format || !tn_may_identify(&file->named) || tn_is_manifest(file->path))
            continue;
        g_autofree char *key = set_key(file);
        file->format = g_hash_table_lookup(formats, key);
    }
}

/* Whether some shards have a format that a file such as x.json may have too. */
static bool has_shared_format(const picker *p)
{
    for (const candidate *file = p->files; file < p->files + p->count; file++) {
        const tn_container *own = file->format ? tn_container_named(file->format) : NULL;
        if (own && own->shared.extension &&
            tn_may_identify(&(tn_format){.shared_extension = own->shared.extension}))
            return true;
    }
    return false;
}

/* Beside other data, uncompressed files such as 00000.json describe it, and are no shards. */
static bool identify_by_content(const picker *p, bool are_named, tfdsname_error **error)
{
    if (p->loading->file_format)
        return true;
    if (!identify_in_scope(p, are_named ? ANY : has_data(p) ? COMPRESSED : NUMBERED, error))
        return false;
    if (!has_shared_format(p))
        return true;
    join_unpacked(p);
    return are_named || identify_in_scope(p, NAMED_AS_SPLIT, error);
}

static bool has_format(const picker *p, const char *format)
{
    for (guint i = 0; i < p->count; i++) {
        if (tn_equal(p->files[i].format, format))
            return true;
    }
    return false;
}

static bool has_extension(const candidate *file, const char *extension)
{
    const char *dot = strrchr(file->path, '.');
    return dot && extension && !g_ascii_strcasecmp(dot + 1, extension);
}

/* A format that has a mark shows by that, and needs no word of the user's. */
static bool fits_by_name(const candidate *file, const tn_container *asked)
{
    return has_extension(file, asked->shared.extension) ||
           (!asked->starts && tn_has_possible_extension(asked, file->path));
}

/* Beside safetensors, other weights are a trainer's state or an older copy. */
static void drop_other_weights(const picker *p)
{
    const tn_container *best = NULL;
    for (guint i = 0; !best && !p->asked && i < p->count; i++) {
        const tn_container *own = p->files[i].named.container;
        best = own && own->outranks_other_weights ? own : NULL;
    }
    for (candidate *file = p->files; best && file < p->files + p->count; file++) {
        if (tn_path_roles(file->path) & TN_TRAINER_STATE)
            file->format = NULL;
    }
}

/* Keeps the files of the format that was asked for, which x.json may be by the user's word. */
static void keep_asked(const picker *p, bool are_named)
{
    const char *asked = p->loading->file_format;
    bool is_shown = has_format(p, asked);
    for (candidate *file = p->files; file < p->files + p->count; file++) {
        bool may_be = p->asked && fits_by_name(file, p->asked) && !tn_is_manifest(file->path) &&
                      (!is_shown || tn_is_numbered(tn_path_name(file->path)));
        /* A shard in a compression that we don't read must not vanish in silence. */
        bool is_unreadable = is_unknown(file) && p->asked && file->named.container == p->asked;
        if (tn_equal(file->format, asked) || may_be || (are_named && !is_shown && is_unknown(file)))
            file->format = asked;
        else if (!is_unreadable)
            file->format = NULL;
    }
}

static bool may_hold_tokens(const candidate *file)
{
    const tn_container *container = file->format ? tn_container_named(file->format) : NULL;
    return container ? container->find_tokens != NULL
                     : file->format && tn_path_roles(file->path) & TN_TOKENS;
}

/* With tokens, only token files are shards, if there are any. */
static void keep_tokens(const picker *p)
{
    bool has_some = false;
    for (guint i = 0; !has_some && i < p->count; i++)
        has_some = may_hold_tokens(&p->files[i]);
    for (guint i = 0; has_some && i < p->count; i++) {
        if (!may_hold_tokens(&p->files[i]))
            p->files[i].format = NULL;
    }
}

static bool is_metadata(const candidate *file)
{
    static const char *const names[] = {
        "stats",     "statistics", "summary",    "labels",  "classes", "meta",
        "metadata",  "manifest",   "index",      "info",    "vocab",   "tokenizer",
        "config",    "schema",     "readme",     "license", "merges",  "requirements",
        "checksums", "md5sums",    "sha256sums", NULL};
    const char *name = tn_path_name(file->path);
    g_autofree char *stem = g_ascii_strdown(name, tn_format_ending(name) - name);
    return g_strv_contains(names, stem);
}

static void drop_metadata(const picker *p)
{
    bool has_other = false;
    for (guint i = 0; !has_other && i < p->count; i++)
        has_other = p->files[i].format && !is_metadata(&p->files[i]);
    for (candidate *file = p->files; has_other && file < p->files + p->count; file++) {
        if (file->format && !tn_is_digit(tn_format_ending(file->path)[-1]) && is_metadata(file))
            file->format = NULL;
    }
}

/* Takes the companions out of the shards, and holds each half of a pair to the other. */
static bool require_whole_pairs(const picker *p, const tn_container *pair, tfdsname_error **error)
{
    g_autoptr(GHashTable) skeletons = tn_text_set_new();
    for (guint i = 0; i < p->count; i++) {
        if (tn_equal(p->files[i].format, pair->name))
            g_hash_table_add(skeletons, tn_skeleton_of(p->files[i].path));
    }
    for (candidate *file = p->files; file < p->files + p->count; file++) {
        g_autofree char *other = tn_companion_path(pair, file->path);
        bool is_own = tn_container_of_pair(file->path) == pair;
        g_autofree char *skeleton = other ? tn_skeleton_of(is_own ? file->path : other) : NULL;
        if (!other || !(g_hash_table_contains(skeletons, skeleton) ||
                        (!is_own && g_str_has_suffix(other, pair->pair.usual_end))))
            continue;
        file->format = is_own ? file->format : NULL;
        g_autofree char *path = tn_path_join(p->dir, other);
        tn_entry entry;
        if (!tn_store_stat(p->loading->store, path, &entry, error))
            return false;
        if (entry.kind == TN_ABSENT) {
            tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing, though %s is there", path,
                    tn_path_name(file->path));
            return tn_hint(error, "fetch it, or name the whole pairs with a pattern");
        }
    }
    return true;
}

static bool fail_two_formats(const picker *p, const candidate *first, const candidate *other,
                             tfdsname_error **error)
{
    const candidate *known = is_unknown(first) ? other : first;
    const candidate *rest = known == first ? other : first;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s%s two formats: %s is %s, and %s is %s",
            *p->dir ? p->dir : "the files", *p->dir ? " holds" : " have", known->path,
            known->format, rest->path, rest->format);
    if (is_unknown(rest) &&
        tn_name_of_format(&(tn_format){.container = rest->named.container}) == known->format)
        return tn_hint(error, "unpack or join that file, or name the others with a pattern");
    return tn_hint(error, "choose one, as in {file_format %s}, or name the files with a pattern",
                   known->format);
}

static bool require_one_format(const picker *p, const char **format, tfdsname_error **error)
{
    const candidate *first = NULL;
    for (const candidate *file = p->files; file < p->files + p->count; file++) {
        if (first && file->format && !tn_equal(file->format, first->format))
            return fail_two_formats(p, first, file, error);
        first = !first && file->format ? file : first;
    }
    *format = first ? first->format : NULL;
    return true;
}

static bool pick(const picker *p, bool are_named, const char **format, tfdsname_error **error)
{
    const tfdsname_options *options = tn_options(p->loading->options);
    if (!are_named)
        drop_other_weights(p);
    if (!identify_by_bytes(p, error) || !identify_by_content(p, are_named, error))
        return false;
    for (guint i = 0; are_named && i < p->count; i++)
        p->files[i].format = p->files[i].format ? p->files[i].format : TN_UNKNOWN_FORMAT;
    if (p->loading->file_format)
        keep_asked(p, are_named);
    if (options->tokens)
        keep_tokens(p);
    if (!are_named)
        drop_metadata(p);
    for (const tn_container *const *row = tn_containers; *row; row++) {
        if ((*row)->pair.own && has_format(p, (*row)->name) && !require_whole_pairs(p, *row, error))
            return false;
    }
    if (!require_one_format(p, format, error))
        return false;
    if (tn_equal(*format, TN_UNKNOWN_FORMAT) && !are_named && !options->dtype)
        *format = NULL;
    return true;
}

bool tn_pick_shards(const tn_loading *loading, const char *dir, GPtrArray *paths, bool are_named,
                    const char **format, tfdsname_error **error)
{
    g_autofree candidate *files = g_new(candidate, paths->len + 1);
    const picker p = {loading, dir,
                      loading->file_format ? tn_container_named(loading->file_format) : NULL, files,
                      paths->len};
    for (guint i = 0; i < p.count; i++) {
        files[i] = (candidate){paths->pdata[i], tn_format_of_path(paths->pdata[i])};
        files[i].format = format_by_name(&p, &files[i]);
    }
    if (!pick(&p, are_named, format, error))
        return false;
    guint kept = 0;
    for (guint i = 0; i < p.count; i++) {
        g_autofree char *path = g_steal_pointer(&paths->pdata[i]);
        if (*format && files[i].format)
            paths->pdata[kept++] = g_steal_pointer(&path);
    }
    g_ptr_array_set_size(paths, (int)kept);
    return true;
}

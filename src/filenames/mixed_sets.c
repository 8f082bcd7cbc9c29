#include "filenames/mixed_sets.h"

#include "base/path.h"
#include "filenames/shard_name.h"
#include "filenames/words.h"

/* The sets whose names differ only in numbers and compression. */
typedef struct {
    char *ending; /* of the first */
    bool is_mixed, has_copies;
    GHashTable *stems; /* the paths without their endings; or NULL */
} family;

struct tn_mixed_sets {
    GHashTable *families;
    tfdsname_sets *joined;
    family *current;
};

static void family_free(void *data)
{
    family *one = data;
    g_free(one->ending);
    g_clear_pointer(&one->stems, g_hash_table_unref);
    g_free(one);
}

static char *stem_of(const char *path)
{
    return g_strndup(path, (size_t)(tn_format_ending(tn_path_name(path)) - path));
}

/* NULL for a set without numbers or a format. */
static family *family_of(tn_mixed_sets *mixed, const tn_set *set)
{
    char path[TFDSNAME_TEXT_MAX + 1];
    if (!set->indexes.count)
        return NULL;
    tn_format format = tn_format_of_path(tn_set_first_path(set, path));
    const char *kind =
        format.shared_extension ? format.shared_extension : tn_name_of_format(&format);
    if (!kind)
        return NULL;
    g_autofree char *stem = stem_of(path);
    g_autofree char *skeleton = tn_skeleton_of(stem);
    g_autofree char *key = g_strconcat(kind, "/", skeleton, NULL);
    const char *ending = path + strlen(stem);
    family *one = g_hash_table_lookup(mixed->families, key);
    if (!one) {
        *(one = g_new(family, 1)) = (family){.ending = g_strdup(ending)};
        g_hash_table_insert(mixed->families, g_steal_pointer(&key), one);
    }
    one->is_mixed |= !tn_equal(one->ending, ending);
    return one;
}

static void find_copy(const char *path, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED tn_index index,
                      void *data)
{
    family *one = data;
    one->stems = one->stems ? one->stems : tn_text_set_new();
    one->has_copies |= !g_hash_table_add(one->stems, stem_of(path));
}

tn_mixed_sets *tn_mixed_sets_new(const tfdsname_sets *sets)
{
    tn_mixed_sets *mixed = g_new(tn_mixed_sets, 1);
    *mixed = (tn_mixed_sets){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, family_free),
                             tfdsname_sets_new()};
    const tn_set *set;
    bool has_some = false;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        const family *one = family_of(mixed, set);
        has_some |= one && one->is_mixed;
    }
    if (!has_some)
        g_clear_pointer(&mixed->families, g_hash_table_unref);
    for (size_t i = 0; has_some && (set = tn_sets_at(sets, i)); i++) {
        family *one = family_of(mixed, set);
        if (one && one->is_mixed)
            tn_set_each(set, find_copy, one);
    }
    return mixed;
}

void tn_mixed_sets_free(tn_mixed_sets *mixed)
{
    g_clear_pointer(&mixed->families, g_hash_table_unref);
    tfdsname_sets_free(mixed->joined);
    g_free(mixed);
}

static void join_member(const char *path, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED tn_index index,
                        void *data)
{
    tn_mixed_sets *mixed = data;
    g_autofree char *stem = stem_of(path);
    g_autofree char *alike = g_strconcat(stem, mixed->current->ending, NULL);
    tfdsname_sets_add(mixed->joined, alike, strlen(alike), NULL);
}

bool tn_mixed_sets_take(tn_mixed_sets *mixed, const tn_set *set)
{
    mixed->current = mixed->families ? family_of(mixed, set) : NULL;
    if (!mixed->current || !mixed->current->is_mixed || mixed->current->has_copies)
        return false;
    tn_set_each(set, join_member, mixed);
    return true;
}

const tfdsname_sets *tn_mixed_sets_join(tn_mixed_sets *mixed)
{
    tfdsname_sets_finish(mixed->joined);
    return mixed->joined;
}

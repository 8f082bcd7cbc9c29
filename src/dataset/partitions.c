#include "dataset/partitions.h"

#include "base/conditions.h"
#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "base/typo.h"
#include "dataset/columns.h"

static bool has_key(const tfdsname_dataset *dataset, const tn_condition *condition)
{
    for (const tn_split *split = dataset->splits; split < dataset->splits + dataset->split_count;
         split++) {
        for (uint64_t i = 0; split->listed && i < split->shards; i++) {
            if (tn_condition_test(condition, tn_shard_partitions(dataset, split, i)) !=
                TN_NO_SUCH_KEY)
                return true;
        }
    }
    return false;
}

static const char *first_partitions(const tfdsname_dataset *dataset)
{
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            const char *path = tn_shard_partitions(dataset, split, k);
            if (memchr(path, '=', (size_t)(tn_path_name(path) - path)))
                return path;
        }
    }
    return NULL;
}

static bool fail_key(const tfdsname_dataset *dataset, const tn_condition *condition,
                     tfdsname_error **error)
{
    const char *example = first_partitions(dataset);
    g_autoptr(GPtrArray) keys = tn_partition_keys(example ? example : "");
    g_autofree char *real = tn_join_some(keys, 20);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no partition '%s'; it has %s", dataset->dir,
            condition->key->str, keys->len ? real : "none");
    g_ptr_array_add(keys, NULL);
    const char *closest = tn_closest(condition->key->str, (const char *const *)keys->pdata);
    if (closest)
        tn_guess(error, "%s?", closest);
    else
        tn_hint(error, "a partition is a directory named KEY=VALUE; a column within the files "
                       "can't select them");
    return false;
}

bool tn_fail_none_selected(const char *place, const GPtrArray *where, const char *example,
                           tfdsname_error **error)
{
    g_autofree char *text = tn_conditions_text(where);
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s has no shard with %s", place, text);
    const char *end = example ? strrchr(example, '/') : NULL;
    g_autofree char *dir = end ? g_strndup(example, (size_t)(end - example)) : NULL;
    return dir && tn_hint(error, "one of its partitions is %s", dir);
}

/* Gives the conditions that tell shards apart. Any other must hold for the dataset's directory,
 * which is itself a partition if a pattern's files all lie in one. */
static GPtrArray *conditions_within(const tfdsname_dataset *dataset, const GPtrArray *where,
                                    tfdsname_error **error)
{
    g_autoptr(GPtrArray) within = g_ptr_array_new();
    g_autofree char *dir = tn_path_join(dataset->dir, "");
    for (guint i = 0; i < where->len; i++) {
        if (has_key(dataset, where->pdata[i])) {
            g_ptr_array_add(within, where->pdata[i]);
            continue;
        }
        tn_test_result result = tn_condition_test(where->pdata[i], dir);
        if (result == TN_NO_SUCH_KEY)
            return fail_key(dataset, where->pdata[i], error), NULL;
        if (result == TN_FAILS)
            return tn_fail_none_selected(dataset->dir, where, dir, error), NULL;
    }
    return g_steal_pointer(&within);
}

/* The rows of a column that `kept` numbers; or NULL for NULL. */
static void *pick(const void *column, size_t size, const GArray *kept)
{
    char *picked = column ? g_malloc0_n(kept->len + 1, size) : NULL;
    for (guint i = 0; picked && i < kept->len; i++)
        memcpy(picked + i * size, (const char *)column + g_array_index(kept, uint64_t, i) * size,
               size);
    return picked;
}

static tn_split part_of(const tn_split *whole, const GArray *kept, uint64_t first_row)
{
    tn_split part = *whole;
    part.shards = kept->len;
    part.listed = pick(whole->listed, sizeof *whole->listed, kept);
    part.unpacked = pick(whole->unpacked, sizeof *whole->unpacked, kept);
    part.members = (const char **)pick((const void *)whole->members, sizeof *whole->members, kept);
    part.sizes = pick(whole->sizes, sizeof *whole->sizes, kept);
    part.tokens = pick(whole->tokens, sizeof *whole->tokens, kept);
    part.starts = whole->starts ? g_new0(uint64_t, kept->len + 1) : NULL;
    part.rows = g_new(uint64_t, kept->len);
    uint64_t bytes = 0;
    for (guint i = 0; i < kept->len; i++) {
        uint64_t shard = g_array_index(kept, uint64_t, i);
        part.rows[i] = first_row + shard;
        bytes = tn_add(bytes, part.sizes ? part.sizes[i] : part.listed[i].bytes);
        if (part.starts)
            part.starts[i + 1] = part.starts[i] + tn_shard_length(whole, shard);
    }
    if (part.shards < whole->shards) {
        part.bytes = bytes;
        part.examples = part.starts ? part.starts[part.shards] : TFDSNAME_UNKNOWN;
        part.is_stated = false;
        part.counts_stamp = 0;
    }
    return part;
}

static tfdsname_dataset *without_splits(tfdsname_dataset *whole, const GPtrArray *where)
{
    tfdsname_dataset *selection = g_atomic_rc_box_dup(sizeof *whole, whole);
    selection->whole = tn_dataset_ref(whole);
    selection->where = tn_conditions_new();
    for (guint i = 0; i < where->len; i++)
        g_ptr_array_add(selection->where, tn_condition_copy(where->pdata[i]));
    selection->splits = NULL;
    selection->split_count = 0;
    selection->all = (tn_split){0};
    selection->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    selection->warnings = g_steal_pointer(&whole->warnings);
    return selection;
}

tfdsname_dataset *tn_select_partitions(tfdsname_dataset *whole, const GPtrArray *where,
                                       tfdsname_error **error)
{
    tn_note_all_partitions(whole);
    if (!where)
        return tn_dataset_ref(whole);
    g_autoptr(GPtrArray) within = conditions_within(whole, where, error);
    if (!within)
        return NULL;
    g_autoptr(tfdsname_dataset) selection = without_splits(whole, where);
    uint64_t first_row = 0;
    for (size_t i = 0; i < whole->split_count; first_row += whole->splits[i++].shards) {
        const tn_split *split = &whole->splits[i];
        g_autoptr(GArray) kept = g_array_new(FALSE, FALSE, sizeof(uint64_t));
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            if (tn_conditions_pass(within, tn_shard_partitions(whole, split, k)))
                g_array_append_val(kept, k);
        }
        if (!kept->len)
            continue;
        tn_split part = part_of(split, kept, first_row);
        if (part.absent && tn_conditions_exclude(within, part.absent))
            part.absent = NULL;
        if (!tn_dataset_add(selection, part, error))
            return NULL;
    }
    return selection->split_count ||
                   tn_fail_none_selected(whole->dir, where, first_partitions(whole), error)
               ? g_steal_pointer(&selection)
               : NULL;
}

const char *tfdsname_dataset_where(const tfdsname_dataset *dataset, size_t i)
{
    return dataset->where && i < dataset->where->len
               ? ((const tn_condition *)dataset->where->pdata[i])->text
               : NULL;
}

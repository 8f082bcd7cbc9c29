#include "dataset/columns.h"

#include "base/conditions.h"
#include "base/path.h"

typedef struct {
    GString *key; /* both are decoded */
    GString *value;
} partition;

static void partition_clear(partition *p)
{
    if (p->key) {
        g_string_free(p->key, true);
        g_string_free(p->value, true);
    }
    *p = (partition){0};
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(partition, partition_clear)

/* Moves `*path` past its next KEY=VALUE directory, if it has one. */
static bool next_partition(const char **path, partition *p)
{
    partition_clear(p);
    for (const char *end; !p->key && (end = strchr(*path, '/')); *path = end + 1) {
        const char *equals = memchr(*path, '=', (size_t)(end - *path));
        if (equals && equals > *path)
            *p = (partition){tn_percent_decode(*path, (size_t)(equals - *path)),
                             tn_percent_decode(equals + 1, (size_t)(end - equals - 1))};
    }
    return p->key != NULL;
}

static bool is_null(const partition *p)
{
    return tn_equal(p->value->str, TN_NULL_PARTITION);
}

static bool is_int32(const char *text)
{
    return *text != '+' && g_ascii_string_to_signed(text, 10, INT32_MIN, INT32_MAX, NULL, NULL);
}

static tn_column *column_named(const tfdsname_dataset *dataset, const char *name)
{
    for (guint i = 0; i < dataset->columns->len; i++) {
        tn_column *column = &g_array_index(dataset->columns, tn_column, i);
        if (tn_equal(column->name, name))
            return column;
    }
    return NULL;
}

void tn_note_partitions(tfdsname_dataset *dataset, const char *path)
{
    g_auto(partition) p = {0};
    while (!dataset->partitions && next_partition(&path, &p)) {
        bool is_text = !is_null(&p) && !is_int32(p.value->str);
        tn_column *column = column_named(dataset, p.key->str);
        if (!column)
            tn_dataset_add_column(dataset, (tn_column){.name = p.key->str,
                                                       .type = is_text ? "string" : "integer",
                                                       .is_partition = true});
        else if (is_text)
            column->type = "string";
    }
}

void tn_note_all_partitions(tfdsname_dataset *dataset)
{
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        for (uint64_t k = 0; split->listed && k < split->shards; k++) {
            if (strchr(split->listed[k].path, '='))
                tn_note_partitions(dataset, split->listed[k].path);
        }
    }
}

const char *tn_shard_partitions(const tfdsname_dataset *dataset, const tn_split *split,
                                uint64_t index)
{
    const char *path = split->listed ? split->listed[index].path : "";
    if (!dataset->partitions)
        return path;
    const char *logged = g_hash_table_lookup(dataset->partitions, path);
    return logged ? logged : "";
}

const char *tfdsname_dataset_column(const tfdsname_dataset *dataset, size_t i, const char **type,
                                    const char **stored_name)
{
    if (i >= dataset->columns->len)
        return NULL;
    const tn_column *column = &g_array_index(dataset->columns, tn_column, i);
    const char *in_files = column->stored_name ? column->stored_name : column->name;
    if (type)
        *type = column->type;
    if (stored_name)
        *stored_name = column->is_partition ? NULL : in_files;
    return column->name;
}

char *tfdsname_dataset_shard_partition(const tfdsname_dataset *dataset, size_t split,
                                       uint64_t index, const char *column)
{
    if (split >= dataset->split_count || index >= dataset->splits[split].shards)
        return NULL;
    const char *path = tn_shard_partitions(dataset, &dataset->splits[split], index);
    g_auto(partition) p = {0};
    while (next_partition(&path, &p)) {
        /* In a log, an empty value is null too. */
        if (tn_equal(p.key->str, column))
            return is_null(&p) || (dataset->partitions && !p.value->len) ? NULL
                                                                         : g_strdup(p.value->str);
    }
    return NULL;
}

/* Tables whose files were found without their log, and so may hold deleted rows. */
#include "base/error.h"
#include "base/path.h"
#include "container/container.h"
#include "layout/loose.h"

static const struct table {
    const char *kind;
    const char *log;   /* a subdirectory */
    const char *holds; /* a wildcard for a name in it, where its own name is too common; or NULL */
} tables[] = {
    {.kind = "Delta", .log = "_delta_log"},
    {.kind = "Iceberg", .log = "metadata", .holds = "*.metadata.json*"},
    {.kind = "Hudi", .log = ".hoodie"},
    {.kind = "Lance", .log = "_versions"},
};

static const struct table *table_at(tn_loading *loading)
{
    for (const struct table *table = tables; table < tables + G_N_ELEMENTS(tables); table++) {
        if (tn_loading_has(loading, table->log) &&
            (!table->holds || tn_loading_holds(loading, table->log, table->holds)))
            return table;
    }
    return NULL;
}

const char *tn_table_log(tn_loading *loading)
{
    const struct table *table = table_at(loading);
    return table ? table->log : NULL;
}

char *tn_table_here(tn_loading *loading)
{
    const struct table *table = table_at(loading);
    const char *why = loading->unfollowed;
    return table ? g_strdup_printf("the %s table %s%s%s", table->kind, loading->dir,
                                   why ? ", which " : "", why ? why : "")
                 : NULL;
}

char *tn_table_around(tn_store *store, const char *dir, tfdsname_error **error)
{
    g_autofree char *at = tn_store_real_path(dir, error);
    while (at) {
        tn_loading loading = {.store = store, .dir = at}; /* it comes to own only a fault */
        g_autofree char *table = tn_table_here(&loading);
        if (loading.fault) {
            tn_pass(error, &loading.fault);
            return NULL;
        }
        g_autofree char *parent = tn_path_parent(at);
        if (table || tn_equal(parent, at) || tn_equal(parent, "."))
            return g_steal_pointer(&table);
        g_free(at);
        at = g_steal_pointer(&parent);
    }
    return NULL;
}

bool tn_may_be_in_table(const char *dir, const char *path)
{
    g_autofree char *masked = tn_without_uuids(tn_path_name(path));
    return tn_format_of_path(path).container == tn_container_named("parquet") &&
           (!tn_scheme_length(dir) || !tn_equal(masked, tn_path_name(path)));
}

void tn_warn_of_table(tfdsname_error **warnings, const char *table)
{
    if (table)
        tn_warn(warnings, TFDSNAME_WARNING_TABLE,
                "these files may hold deleted rows, as they were not chosen by the log of %s",
                table);
}

void tn_warn_if_in_table(tn_store *store, tfdsname_dataset *dataset)
{
    const tn_split *split = dataset->splits;
    if (!dataset->split_count || !split->shards ||
        !tn_may_be_in_table(dataset->dir, split->listed[0].path))
        return;
    /* This is advice, which must not keep the files from opening where their parents are closed. */
    g_autofree char *table = tn_table_around(store, dataset->dir, NULL);
    tn_warn_of_table(&dataset->warnings, table);
}

void tn_blame_table(tfdsname_error **error, const char *table)
{
    tn_reword(error, tfdsname_error_code(*error),
              "%p; the files may hold deleted rows, as they were not chosen by the log of %s",
              tn_message_of(*error), table);
    tn_hint(error, "export its live rows with the table's own library, and open those");
}

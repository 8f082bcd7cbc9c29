/* The files of a split are witnesses of each other's columns. */
#include "check/judge.h"

/* A column is "NAME\tTYPE". Cuts it at the tab, and gives the type. */
static const char *split_column(char *column)
{
    char *tab = strrchr(column, '\t');
    if (tab)
        *tab = '\0';
    return tab ? tab + 1 : "";
}

/* A writer gives the null type to a column that has no value in its shard. */
static bool are_alike(const char *type, const char *other)
{
    return tn_equal(type, other) || strstr(type, "null") || strstr(other, "null");
}

/* How a file's columns first differ from the usual ones, or NULL. */
static char *first_difference(const char *columns, const char *usual)
{
    g_auto(GStrv) own = g_strsplit(columns, "\n", -1);
    g_auto(GStrv) others = g_strsplit(usual, "\n", -1);
    g_autoptr(GHashTable) types = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **column = own; *column; column++) {
        const char *type = split_column(*column);
        g_hash_table_insert(types, *column, (char *)type);
    }
    g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
    for (char **column = others; *column; column++) {
        const char *wanted = split_column(*column);
        const char *type = g_hash_table_lookup(types, *column);
        if (!type)
            return g_strdup_printf("lacks the column '%.200s'", *column);
        if (g_hash_table_add(known, *column) && !are_alike(type, wanted))
            return g_strdup_printf("has the column '%.200s' as %.100s and not %.100s", *column,
                                   type, wanted);
    }
    for (char **column = own; *column; column++) {
        if (!g_hash_table_contains(known, *column))
            return g_strdup_printf("has the column '%.200s'", *column);
    }
    return NULL;
}

static bool find_other_columns(tn_file *file, const tn_file *usual)
{
    g_autofree char *difference = first_difference(file->read.columns, usual->read.columns);
    if (difference && !file->finding)
        file->finding =
            tn_finding_new(TN_WARNING, "schema", file->path,
                           "it %s, unlike %s of its split; move it away if it is of another build",
                           difference, usual->path);
    return difference != NULL;
}

static void judge_split(const GPtrArray *files)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const tn_file *usual = NULL;
    guint most = 0;
    for (guint i = 0; i < files->len; i++) {
        const tn_file *file = files->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, file->read.columns)) + 1;
        g_hash_table_insert(counts, (char *)file->read.columns, GUINT_TO_POINTER(count));
        usual = count > most ? file : usual;
        most = MAX(most, count);
    }
    /* Without a majority nobody can say which are wrong, so one warning stands for all. */
    bool has_majority = 2 * most > files->len;
    for (guint i = 0; usual && i < files->len; i++) {
        tn_file *file = files->pdata[i];
        if (file->read.columns != usual->read.columns && find_other_columns(file, usual) &&
            !has_majority)
            return;
    }
}

void tn_compare_columns(tn_job *job)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        if (group->has_logged_columns)
            continue;
        GPtrArray *files = group->split ? g_hash_table_lookup(by_key, group->split) : NULL;
        for (guint k = 0; !group->is_miscellany && k < group->files->len; k++) {
            if (!((const tn_file *)group->files->pdata[k])->read.columns)
                continue;
            if (!files)
                g_ptr_array_add(splits, files = g_ptr_array_new());
            g_ptr_array_add(files, group->files->pdata[k]);
        }
        if (files && group->split)
            g_hash_table_insert(by_key, group->split, files);
    }
    for (guint i = 0; i < splits->len; i++)
        judge_split(splits->pdata[i]);
}

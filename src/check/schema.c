/* The files of a split are witnesses of each other's columns. */
#include "check/job.h"

/* The first of `columns` that `others` lacks, or NULL. Both are names between newlines. */
static char *first_extra(const char *columns, const char *others)
{
    g_auto(GStrv) own = g_strsplit(columns, "\n", -1);
    g_auto(GStrv) rest = g_strsplit(others, "\n", -1);
    char **other = rest;
    for (char **name = own; *name; name++, other++) {
        while (*other && strcmp(*other, *name) < 0)
            other++;
        if (!tn_equal(*other, *name))
            return g_strdup(*name);
    }
    return NULL;
}

static void find_other_columns(tn_file *file, const tn_file *usual)
{
    g_autofree char *lacking = first_extra(usual->columns, file->columns);
    g_autofree char *extra = lacking ? NULL : first_extra(file->columns, usual->columns);
    file->misfit =
        tn_finding_new(TN_WARNING, "schema", file->path,
                       "it %s the column '%.200s', unlike %s of its split; move it away "
                       "if it is of another build",
                       lacking ? "lacks" : "has", lacking ? lacking : extra, usual->path);
}

static void judge_split(const GPtrArray *files)
{
    g_autoptr(GHashTable) counts = g_hash_table_new(NULL, NULL);
    const tn_file *usual = NULL;
    guint most = 0;
    for (guint i = 0; i < files->len; i++) {
        const tn_file *file = files->pdata[i];
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(counts, file->columns)) + 1;
        g_hash_table_insert(counts, (char *)file->columns, GUINT_TO_POINTER(count));
        usual = count > most ? file : usual;
        most = MAX(most, count);
    }
    /* Without a majority nobody can say which are wrong, so one warning stands for all. */
    bool has_majority = 2 * most > files->len;
    for (guint i = 0; usual && i < files->len; i++) {
        tn_file *file = files->pdata[i];
        if (file->columns == usual->columns)
            continue;
        if (!file->misfit)
            find_other_columns(file, usual);
        if (!has_majority)
            return;
    }
}

void tn_compare_columns(tn_job *job)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) splits = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < job->groups->len; i++) {
        const tn_group *group = job->groups->pdata[i];
        GPtrArray *files = group->split ? g_hash_table_lookup(by_key, group->split) : NULL;
        for (guint k = 0; !group->is_miscellany && k < group->files->len; k++) {
            if (!((const tn_file *)group->files->pdata[k])->columns)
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

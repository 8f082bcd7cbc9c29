#include "check/wildcards.h"

#include "base/path.h"
#include "pattern/wildcard.h"
#include "pattern/words.h"

/* The wildcards by their literal start, so that a missing file is tried against few of them.
 * Where the directory has wildcards too, the start is that of the last component. */
typedef struct {
    GPtrArray *wildcards;
    GHashTable *by_start;
    bool has_length[TN_RAW_WORD_MAX]; /* of some start, from its last slash on */
} wildcard_table;

static void add_wildcard(wildcard_table *table, const char *raw)
{
    g_autoptr(GString) start = g_string_new(NULL);
    if (strchr(tn_literal_start(raw, start), '/'))
        tn_literal_start(tn_path_name(raw), g_string_truncate(start, 0));
    table->has_length[strlen(tn_path_name(start->str))] = true;
    GPtrArray *alike = g_hash_table_lookup(table->by_start, start->str);
    if (!alike) {
        alike = g_ptr_array_new();
        g_hash_table_insert(table->by_start, g_strdup(start->str), alike);
    }
    g_ptr_array_add(alike, (char *)raw);
}

static void table_free(void *data)
{
    wildcard_table *table = data;
    g_hash_table_unref(table->by_start);
    g_ptr_array_unref(table->wildcards);
    g_free(table);
}

static wildcard_table *table_new(const GPtrArray *wildcards)
{
    wildcard_table *table = g_new0(wildcard_table, 1);
    table->wildcards = tn_texts_new();
    table->by_start =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < wildcards->len; i++) {
        g_ptr_array_add(table->wildcards, tn_path_clean(wildcards->pdata[i]));
        add_wildcard(table, table->wildcards->pdata[i]);
    }
    return table;
}

static bool fits_some(const GPtrArray *wildcards, const char *path)
{
    for (guint i = 0; wildcards && i < wildcards->len; i++) {
        if (tn_wildcard_fits_path(wildcards->pdata[i], path))
            return true;
    }
    return false;
}

bool tn_fits_wildcards(const char *path, void *data)
{
    const wildcard_table *table = data;
    g_autofree char *start = g_strdup(path);
    char *name = (char *)tn_path_name(start);
    for (size_t length = strlen(name) + 1; length-- > 0;) {
        name[length] = '\0';
        if (table->has_length[length] &&
            (fits_some(g_hash_table_lookup(table->by_start, start), path) ||
             fits_some(g_hash_table_lookup(table->by_start, name), path)))
            return true;
    }
    return false;
}

bool tn_would_be_matched(const tn_job *job, const char *path)
{
    if (!job->search.wildcards || tn_job_file(job, path) ||
        strlen(tn_path_name(path)) >= TN_RAW_WORD_MAX)
        return false;
    for (guint i = 0; i < job->search.wildcards->len; i++) {
        if (tn_fits_wildcards(path, job->search.wildcards->pdata[i]))
            return true;
    }
    return false;
}

void *tn_keep_wildcards(tn_job *job, const GPtrArray *wildcards)
{
    wildcard_table *table = table_new(wildcards);
    job->search.wildcards =
        job->search.wildcards ? job->search.wildcards : g_ptr_array_new_with_free_func(table_free);
    g_ptr_array_add(job->search.wildcards, table);
    return table;
}

#include "check/absences.h"

#include "base/path.h"

void tn_note_absent(tn_absences *absences, tn_testimony by, const char *path)
{
    if (!absences->paths[by.presence]) {
        absences->paths[by.presence] = tn_texts_new();
        absences->witness[by.presence] = g_strdup(by.path);
    }
    g_ptr_array_add(absences->paths[by.presence], g_strdup(path));
}

/* Takes over the paths. */
static void find_missing(tn_job *job, tfdsname_severity severity, GPtrArray *paths,
                         const char *witness, const char *advice)
{
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (guint i = 0; i < paths->len; i++)
        tfdsname_sets_add(sets, paths->pdata[i], strlen(paths->pdata[i]), NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    for (size_t i = 0, count = tfdsname_sets_finish(sets); i < count; i++) {
        g_autofree char *one = tfdsname_sets_pattern(sets, i, 0);
        g_string_append_printf(pattern, "%s%s", i ? "::" : "", one);
    }
    bool is_one = paths->len == 1;
    tn_finding *finding = tn_finding_new(severity, "missing", pattern->str,
                                         "%u file%s that %s names %s missing; fetch %s%s",
                                         paths->len, tn_plural(paths->len), witness,
                                         is_one ? "is" : "are", is_one ? "it" : "them", advice);
    finding->fetch = TN_FETCH_PATTERN;
    finding->files = paths;
    tn_group_find_absent(job, tn_group_new(job), finding);
}

typedef struct {
    GHashTable *absent;
    GPtrArray *of_set; /* those of the set at hand */
    bool has_some;     /* that are there */
} sorter;

static void sort_member(const char *path, G_GNUC_UNUSED size_t length, G_GNUC_UNUSED tn_index index,
                        void *data)
{
    sorter *s = data;
    if (g_hash_table_contains(s->absent, path))
        g_ptr_array_add(s->of_set, g_strdup(path));
    else
        s->has_some = true;
}

/* The absent files, among those that are there in their directories. */
static tfdsname_sets *sets_around(const tn_job *job, const GPtrArray *absent)
{
    tfdsname_sets *sets = tfdsname_sets_new();
    g_autoptr(GHashTable) dirs = tn_text_set_new();
    for (guint i = 0; i < absent->len; i++) {
        tfdsname_sets_add(sets, absent->pdata[i], strlen(absent->pdata[i]), NULL);
        g_autofree char *dir = tn_path_parent(absent->pdata[i]);
        /* If it can't be listed, the search has said so. */
        g_autoptr(GArray) entries =
            g_hash_table_add(dirs, g_strdup(dir)) ? tn_store_list(job->store, dir, NULL) : NULL;
        for (guint k = 0; entries && k < entries->len; k++) {
            const tn_entry *entry = &g_array_index(entries, tn_entry, k);
            g_autofree char *path = tn_path_join(dir, entry->name);
            if (entry->kind == TN_FILE)
                tfdsname_sets_add(sets, path, strlen(path), NULL);
        }
    }
    tfdsname_sets_finish(sets);
    return sets;
}

static void find_expected(tn_job *job, const GPtrArray *paths, const char *witness)
{
    g_autoptr(GHashTable) absent = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < paths->len; i++)
        g_hash_table_add(absent, paths->pdata[i]);
    g_autoptr(tfdsname_sets) sets = sets_around(job, paths);
    g_autoptr(GPtrArray) rest = tn_texts_new();
    const tn_set *set;
    for (size_t i = 0; (set = tn_sets_at(sets, i)); i++) {
        sorter s = {absent, tn_texts_new()};
        tn_set_each(set, sort_member, &s);
        if (s.has_some && s.of_set->len)
            find_missing(job, TN_ERROR, s.of_set, witness, "");
        else
            g_ptr_array_extend_and_steal(rest, s.of_set);
    }
    if (rest->len)
        find_missing(job, job->options->required ? TN_ERROR : TN_WARNING, g_steal_pointer(&rest),
                     witness, ", unless only a part is meant to be here");
}

void tn_find_absences(tn_job *job, tn_absences *absences)
{
    for (int presence = TN_NEEDED; presence >= TN_OPTIONAL; presence--) {
        g_autoptr(GPtrArray) noted = g_steal_pointer(&absences->paths[presence]);
        g_autofree char *witness = g_steal_pointer(&absences->witness[presence]);
        if (!noted || presence == TN_OPTIONAL)
            continue;
        g_autoptr(GPtrArray) paths = tn_texts_new();
        g_ptr_array_sort(noted, tn_compare_texts);
        for (guint i = 0; i < noted->len; i++) {
            bool is_again = i && tn_equal(noted->pdata[i], noted->pdata[i - 1]);
            if (!is_again && !tn_is_reported_missing(job, noted->pdata[i]))
                g_ptr_array_add(paths, g_strdup(noted->pdata[i]));
        }
        if (paths->len && presence == TN_NEEDED)
            find_missing(job, TN_ERROR, g_steal_pointer(&paths), witness, "");
        else if (paths->len)
            find_expected(job, paths, witness);
    }
}

/* Asking the witnesses, and adding what they say to a check's files. */
#include "base/error.h"
#include "base/path.h"
#include "check/find.h"
#include "check/wildcards.h"
#include "layout/index.h"
#include "witness/inspection.h"

/* A directory that is being checked, as the user spells it. */
typedef struct {
    const char *dir;
    bool is_whole;
} place;

typedef struct {
    tn_inspection inspection;
    tn_job *job;
    guint first;          /* of the directory's groups */
    tn_group *group;      /* of the files that only witnesses name */
    GPtrArray *absent;    /* the files that they need and miss, or NULL */
    char *missed_by;      /* the first witness to miss one */
    const char *if_stale; /* that witness's advice */
    GHashTable *places;   /* unless it is searched: absolute directories, to arrays of place */
} collector;

/* Takes the path that a check knows a file by. Returning true ends the search. */
typedef bool spelling_fn(const char *path, bool is_whole, const void *data);

static bool each_spelling(const collector *self, const char *relative, spelling_fn *take,
                          const void *data)
{
    g_autofree char *path =
        tn_path_join(self->places ? self->inspection.real : self->inspection.dir, relative);
    if (!self->places)
        return take(path, self->inspection.is_whole || tn_job_selects(self->job, path), data);
    const char *inside = path + strlen(path) - strlen(relative);
    for (const char *rest = inside; rest; rest = strchr(rest, '/') ? strchr(rest, '/') + 1 : NULL) {
        g_autofree char *dir = rest == inside ? g_strdup(self->inspection.real)
                                              : g_strndup(path, (size_t)(rest - path) - 1);
        const GArray *places = g_hash_table_lookup(self->places, dir);
        for (guint i = 0; places && i < places->len; i++) {
            place at = g_array_index(places, place, i);
            g_autofree char *spelled = tn_path_join(at.dir, rest);
            if (take(spelled,
                     at.is_whole || tn_would_be_matched(self->job, spelled) ||
                         tn_job_selects(self->job, spelled),
                     data))
                return true;
        }
    }
    return false;
}

static bool is_checked(const char *path, bool is_whole, const void *job)
{
    return is_whole || tn_job_file(job, path);
}

static bool wants(const tn_inspection *inspection, const char *relative)
{
    const collector *self = (const collector *)inspection;
    return each_spelling(self, relative, is_checked, self->job);
}

typedef struct {
    collector *self;
    tn_fact_source by;
    const tn_shard *shard;
    const tn_form *form;
    bool *is_there; /* in either form */
} statement;

static void report_absent(collector *self)
{
    if (self->absent)
        tn_find_named_absent(self->job, self->absent, self->missed_by, self->if_stale);
    g_clear_pointer(&self->absent, g_ptr_array_unref);
    g_clear_pointer(&self->missed_by, g_free);
}

static void note_absent(collector *self, tn_fact_source by, const char *path)
{
    if (by.if_stale != self->if_stale)
        report_absent(self);
    if (!self->absent) {
        self->absent = tn_texts_new();
        self->missed_by = g_strdup(by.path);
        self->if_stale = by.if_stale;
    }
    g_ptr_array_add(self->absent, g_strdup(path));
}

static bool learn(const char *path, bool is_whole, const void *data)
{
    const statement *said = data;
    collector *self = said->self;
    tn_file *file = tn_job_file(self->job, path);
    if (!file && is_whole) {
        self->group = self->group ? self->group : tn_group_new(self->job);
        self->group->is_miscellany = true;
        file = tn_group_add(self->job, self->group, path, 0, TN_WITNESSED);
    }
    if (file)
        tn_file_learn(self->job, file, said->by, said->shard, said->form);
    else if (is_whole && said->form == &said->shard->form && !*said->is_there &&
             said->by.presence != TN_OPTIONAL)
        note_absent(self, said->by, path);
    *said->is_there |= file != NULL;
    return false;
}

static void add_fact(tn_inspection *inspection, tn_fact_source by, const tn_shard *shard)
{
    collector *self = (collector *)inspection;
    if (by.is_index && self->places && self->job->index.without_index_above)
        return;
    bool is_there = false;
    if (shard->unpacked.path)
        each_spelling(self, shard->unpacked.path, learn,
                      &(statement){self, by, shard, &shard->unpacked, &is_there});
    each_spelling(self, shard->form.path, learn,
                  &(statement){self, by, shard, &shard->form, &is_there});
}

static bool has_only_loose(const tn_inspection *inspection, bool (*fits)(const char *path))
{
    const collector *self = (const collector *)inspection;
    bool has_some = false;
    for (guint i = self->first; i < self->job->groups->len; i++) {
        const tn_group *group = self->job->groups->pdata[i];
        if (group->is_declared)
            return false;
        for (guint k = 0; !has_some && k < group->files->len; k++)
            has_some = fits(((const tn_file *)group->files->pdata[k])->path);
    }
    return has_some;
}

static collector begin(tn_job *job, tn_inspection inspection)
{
    inspection.store = job->store;
    inspection.options = job->options;
    inspection.entries = inspection.entries ? g_array_ref(inspection.entries) : NULL;
    inspection.used_indexes = job->search.used_indexes;
    inspection.findings = g_ptr_array_new();
    inspection.wants = wants;
    inspection.add_fact = add_fact;
    inspection.has_only_loose = has_only_loose;
    return (collector){inspection, job};
}

static void end(collector *self)
{
    for (guint i = 0; i < self->inspection.findings->len; i++) {
        tn_finding *finding = self->inspection.findings->pdata[i];
        if (self->inspection.is_searched) {
            tn_job_find(self->job, finding);
            continue;
        }
        tn_warn(tn_job_warnings(self->job), TFDSNAME_WARNING_UNREAD,
                "passed over evidence in %s: %p", finding->path, &finding->message);
        tn_finding_free(finding);
    }
    report_absent(self);
    g_ptr_array_unref(self->inspection.findings);
    g_clear_pointer(&self->inspection.entries, g_array_unref);
}

void tn_collect_facts_in(tn_job *job, tn_inspection inspection, guint first)
{
    inspection.is_searched = true;
    inspection.is_whole = !job->scope.is_part;
    inspection.is_covered = g_hash_table_contains(job->search.covered, inspection.dir);
    collector self = begin(job, inspection);
    self.first = first;
    tn_run_witnesses(&self.inspection);
    end(&self);
    g_hash_table_add(job->search.searched, g_strdup(inspection.dir));
}

void tn_collect_split_facts(tn_job *job, const char *dir, tn_fact_source by, const tn_split *split)
{
    collector self =
        begin(job, (tn_inspection){.dir = dir,
                                   .is_searched = true,
                                   .is_whole = !job->scope.is_part && by.presence == TN_NEEDED});
    tn_inspection_add_split(&self.inspection, by, split);
    end(&self);
}

void tn_collect_other_facts(tn_job *job, const tfdsname_dataset *dataset)
{
    tn_fact_source by = tn_fact_source_of(dataset, &dataset->others);
    tn_collect_split_facts(job, dataset->dir, by, &dataset->others);
    tn_form offsets = tn_offsets_as_shard(dataset).form;
    if (!offsets.path)
        return;
    g_autofree char *dir = tn_path_parent(dataset->offsets.form.path);
    tn_collect_split_facts(job, dir, by, &(tn_split){.listed = &offsets, .shards = 1});
}

void tn_note_root(tn_job *job, const char *dir)
{
    g_hash_table_insert(job->search.roots, g_strdup(dir), GINT_TO_POINTER(!job->scope.is_part));
}

typedef struct {
    GHashTable *places;
    GHashTable *above; /* the absolute directories to inspect, to whether a whole one lies below */
} survey;

static void add_above(survey *s, const char *absolute, bool is_whole)
{
    g_autofree char *dir = g_strdup(absolute);
    for (void *was_whole; !g_hash_table_lookup_extended(s->above, dir, NULL, &was_whole) ||
                          (is_whole && !was_whole);) {
        char *parent = tn_path_parent(dir);
        bool is_top = strlen(parent) >= strlen(dir);
        g_hash_table_insert(s->above, dir, GINT_TO_POINTER(is_whole));
        dir = parent;
        if (is_top)
            return;
    }
}

static void add_absolute(survey *s, const char *absolute, place at, bool was_searched)
{
    GArray *places = g_hash_table_lookup(s->places, absolute);
    if (!places) {
        places = g_array_new(FALSE, FALSE, sizeof(place));
        g_hash_table_insert(s->places, g_strdup(absolute), places);
    }
    g_array_append_val(places, at);
    g_autofree char *parent = tn_path_parent(absolute);
    if (!was_searched || strlen(parent) < strlen(absolute))
        add_above(s, was_searched ? parent : absolute, at.is_whole);
}

/* Through a symlink, a directory has two lines of parents. */
static void add_place(tn_job *job, survey *s, place at, bool was_searched)
{
    /* In a store each directory costs a request, which a quick check can't afford. */
    bool is_remote = tn_scheme_length(at.dir);
    if (is_remote && tn_is_quick(job->options))
        return;
    g_autofree char *real = tn_store_real_path(at.dir, tn_job_warnings(job));
    g_autofree char *spelled =
        is_remote || strstr(at.dir, "..") ? NULL : g_canonicalize_filename(at.dir, NULL);
    if (real && (is_remote || *real == '/'))
        add_absolute(s, real, at, was_searched);
    if (spelled && !tn_equal(spelled, real))
        add_absolute(s, spelled, at, was_searched);
}

static int compare_deepest_first(const void *a, const void *b)
{
    return tn_compare_texts(b, a);
}

bool tn_collect_facts_above(tn_job *job, tfdsname_error **error)
{
    g_autoptr(GHashTable) places =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
    g_autoptr(GHashTable) above = tn_text_set_new();
    g_autoptr(GHashTable) parents = tn_text_set_new();
    survey s = {places, above};
    GHashTableIter each;
    void *key;
    void *value;
    for (g_hash_table_iter_init(&each, job->search.roots);
         g_hash_table_iter_next(&each, &key, &value);)
        add_place(job, &s, (place){key, value != NULL}, true);
    for (g_hash_table_iter_init(&each, job->by_path);
         g_hash_table_iter_next(&each, &key, &value);) {
        g_autofree char *dir = tn_path_parent(key);
        if (((const tn_file *)value)->role == TN_WITNESSED ||
            g_hash_table_contains(job->search.searched, dir) || g_hash_table_contains(parents, dir))
            continue;
        add_place(job, &s, (place){dir}, false);
        g_hash_table_add(parents, g_steal_pointer(&dir));
    }

    guint count;
    g_autofree void **dirs = g_hash_table_get_keys_as_array(above, &count);
    qsort(dirs, count, sizeof *dirs, compare_deepest_first);
    for (guint i = 0; i < count; i++) {
        const GArray *here = g_hash_table_lookup(places, dirs[i]);
        const char *dir = here ? g_array_index(here, place, 0).dir : dirs[i];
        if (here && g_hash_table_contains(job->search.searched, dir) && here->len == 1)
            continue;
        bool absence_counts = g_hash_table_lookup(above, dirs[i]) || job->search.wildcards ||
                              g_hash_table_size(job->search.selections);
        collector self =
            begin(job, (tn_inspection){.dir = dir, .real = dirs[i], .is_whole = absence_counts});
        self.places = places;
        tn_run_witnesses(&self.inspection);
        end(&self);
        if (!tn_job_progress(job, 0, TFDSNAME_UNKNOWN, error))
            return false;
    }
    return true;
}

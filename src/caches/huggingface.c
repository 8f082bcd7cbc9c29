/* huggingface_hub's cache. In KIND--OWNER--NAME, the file refs/BRANCH holds a commit, and
 * snapshots/COMMIT its files. */
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"
#include "caches/cache.h"
#include "caches/variables.h"

enum { COMMIT_LENGTH = 40, SHORT_COMMIT_LENGTH = 7, MOST_SHOWN = 3 };

static char *find_root(void)
{
    const char *cache = tn_variable("HF_HUB_CACHE");
    cache = cache ? cache : tn_variable("HUGGINGFACE_HUB_CACHE");
    if (cache)
        return tn_expand_path(cache);
    const char *home = tn_variable("HF_HOME");
    const char *caches = tn_variable("XDG_CACHE_HOME");
    g_autofree char *root =
        home ? g_strconcat(home, "/hub", NULL)
             : g_strconcat(caches ? caches : "~/.cache", "/huggingface/hub", NULL);
    return tn_expand_path(root);
}

typedef struct {
    const char *root;
    const char *wanted;
    GPtrArray *repositories;
} search;

static void visit_repository(const char *entry, void *data)
{
    const search *s = data;
    if (!g_str_has_prefix(entry, "datasets--") && !g_str_has_prefix(entry, "models--"))
        return;
    const char *id = strchr(entry, '-') + 2;
    const char *dashes = strstr(id, "--");
    tn_span owner = {dashes ? id : NULL, dashes ? (size_t)(dashes - id) : 0};
    const char *name = dashes ? dashes + 2 : id;
    if (tn_repository_fits(s->wanted, owner, name))
        tn_add_repository(s->repositories, s->root, entry, owner, name);
}

static bool scan(const char *root, const char *wanted, GPtrArray *repositories,
                 G_GNUC_UNUSED tfdsname_error **problems, tfdsname_error **error)
{
    return tn_visit_names(root, visit_repository, &(search){root, wanted, repositories}, error);
}

static bool is_hex(const char *text, size_t least)
{
    size_t length = strspn(text, "0123456789abcdef");
    return !text[length] && length >= least;
}

/* Sets `commit` to what a branch or tag stands for, or to NULL if the cache has none such. */
static bool read_ref(tn_store *store, const tn_repository *repository, const char *ref,
                     char **commit, tfdsname_error **error)
{
    g_autofree char *path = g_strconcat(repository->dir, "/refs/", ref, NULL);
    tn_entry entry;
    size_t length;
    if (!tn_store_stat_link(store, path, &entry, error))
        return false;
    if (entry.kind == TN_ABSENT || entry.kind == TN_DIR)
        return true;
    g_autofree char *text = tn_store_read(store, path, TN_MIB, &length, error);
    if (!text)
        return false;
    if (!tn_is_all(g_strstrip(text), TN_WORD))
        return tn_fail(error, TFDSNAME_ERROR_METADATA, "%s holds no commit", path) ||
               tn_hint(error, "download it again, or give a commit with the kwarg revision");
    *commit = g_steal_pointer(&text);
    return true;
}

static GPtrArray *list_commits(tn_store *store, const tn_repository *repository,
                               tfdsname_error **error)
{
    g_autofree char *dir = tn_path_join(repository->dir, "snapshots");
    g_autoptr(GArray) entries = tn_store_list(store, dir, error);
    g_autoptr(GPtrArray) commits = tn_texts_new();
    if (!entries)
        return NULL;
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (!tn_entry_require_known(entry, dir, error))
            return NULL;
        if (entry->kind == TN_DIR && tn_is_all(entry->name, TN_WORD))
            g_ptr_array_add(commits, g_strdup(entry->name));
    }
    return g_steal_pointer(&commits);
}

static void add_snapshot(GPtrArray *downloads, const tn_repository *repository, const char *commit,
                         const char *revision)
{
    char *dir = g_strconcat(repository->dir, "/snapshots/", commit, NULL);
    tn_add_download(downloads, repository, dir)->kwarg =
        revision ? g_strconcat("revision=", revision, NULL) : NULL;
}

/* Sets `commit` to the one that is `start`, or that it abbreviates as in Git; or to NULL. */
static bool find_commit(const tn_repository *repository, const GPtrArray *commits,
                        const char *start, const char **commit, tfdsname_error **error)
{
    bool is_short = is_hex(start, SHORT_COMMIT_LENGTH) && strlen(start) < COMMIT_LENGTH;
    for (guint i = 0; i < commits->len; i++) {
        const char *other = commits->pdata[i];
        if (!(is_short ? g_str_has_prefix(other, start) : tn_equal(other, start)))
            continue;
        if (*commit)
            return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "%s has the commits %s and %s",
                           repository->dir, *commit, other) ||
                   tn_hint(error, "give the whole commit");
        *commit = other;
    }
    return true;
}

static void explain_absence(const tn_repository *repository, const GPtrArray *commits,
                            const char *revision, const char *commit, tfdsname_error **absence)
{
    if (commit)
        tn_error_set(absence, TFDSNAME_ERROR_NOT_FOUND, NULL, 0,
                     "%s has no files of '%s', which is commit %s", repository->dir, revision,
                     commit);
    else
        tn_error_set(absence, TFDSNAME_ERROR_NOT_FOUND, NULL, 0, "%s has no revision '%s'",
                     repository->dir, revision);
    g_autofree char *some = tn_join_some(commits, MOST_SHOWN);
    if (commits->len)
        tn_hint(absence, "download it, or give the kwarg revision a commit that is there: %s",
                some);
    else
        tn_hint(absence, "download it again");
}

static bool choose(tn_store *store, const tn_repository *repository, const char *version,
                   const char *revision, GPtrArray *downloads, tfdsname_error **absence,
                   tfdsname_error **error)
{
    const char *ref = revision ? revision : "main";
    if (!tn_path_stays_inside(ref))
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "revision=%s is no branch, tag or commit",
                       ref);
    if (version && !tn_equal(version, "*.*.*")) {
        tn_error_set(absence, TFDSNAME_ERROR_NOT_FOUND, NULL, 0,
                     "%s has revisions, and no version %s", repository->dir, version);
        tn_hint(absence, "leave the version out, or give a tag with the kwarg revision");
        return true;
    }
    g_autofree char *named = NULL;
    const char *commit = NULL;
    g_autoptr(GPtrArray) commits = list_commits(store, repository, error);
    if (!commits || !read_ref(store, repository, ref, &named, error) ||
        !find_commit(repository, commits, named ? named : ref, &commit, error))
        return false;
    if (commit)
        add_snapshot(downloads, repository, commit, revision);
    else
        explain_absence(repository, commits, ref, named, absence);
    return true;
}

/* A repository that was fetched only at other revisions is listed at each of those. */
static bool list(tn_store *store, const tn_repository *repository, GPtrArray *downloads,
                 tfdsname_error **error)
{
    guint before = downloads->len;
    if (!choose(store, repository, NULL, NULL, downloads, NULL, error))
        return false;
    if (downloads->len > before)
        return true;
    g_autoptr(GPtrArray) commits = list_commits(store, repository, error);
    for (guint i = 0; commits && i < commits->len; i++)
        add_snapshot(downloads, repository, commits->pdata[i], commits->pdata[i]);
    return commits != NULL;
}

const tn_cache tn_huggingface_cache = {
    .namespace = "huggingface",
    .kwarg = "revision",
    .root = find_root,
    .scan = scan,
    .list = list,
    .choose = choose,
};

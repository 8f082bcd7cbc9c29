/* kagglehub's cache. In datasets/OWNER/NAME, versions/N is finished once N.complete exists. */
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "caches/cache.h"
#include "caches/variables.h"

enum { MOST_SHOWN = 5 };

/* kagglehub takes its variable as it is. */
static char *find_root(void)
{
    const char *cache = tn_variable("KAGGLEHUB_CACHE");
    return cache ? g_strdup(cache) : tn_expand_path("~/.cache/kagglehub");
}

typedef struct {
    const char *wanted;
    GPtrArray *found;
    const char *owner, *owner_dir;
} search;

static void visit_owner(const char *entry, void *data)
{
    const search *s = data;
    if (*entry != '.' && tn_owner_fits(s->wanted, tn_span_of(entry)))
        g_ptr_array_add(s->found, g_strdup(entry));
}

static void visit_repository(const char *entry, void *data)
{
    const search *s = data;
    if (*entry != '.' && tn_repository_fits(s->wanted, tn_span_of(s->owner), entry))
        tn_add_repository(s->found, s->owner_dir, entry, tn_span_of(s->owner), entry);
}

static bool scan(const char *root, const char *wanted, GPtrArray *repositories,
                 tfdsname_error **problems, tfdsname_error **error)
{
    g_autofree char *dir = tn_path_join(root, "datasets");
    g_autoptr(GPtrArray) owners = tn_texts_new();
    if (!tn_visit_names(dir, visit_owner, &(search){.wanted = wanted, .found = owners}, error))
        return false;
    for (guint i = 0; i < owners->len; i++) {
        g_autofree char *owner_dir = tn_path_join(dir, owners->pdata[i]);
        g_autoptr(tfdsname_error) failure = NULL;
        search s = {wanted, repositories, owners->pdata[i], owner_dir};
        if (!tn_visit_names(owner_dir, visit_repository, &s, &failure) &&
            !tn_cache_go_on(&failure, problems, error))
            return false;
    }
    return true;
}

/* Adds the numbers that fit a version, in order, to one array or the other. */
static bool read_numbers(tn_store *store, const tn_repository *repository, const char *wanted,
                         GPtrArray *finished, GPtrArray *unfinished, tfdsname_error **error)
{
    g_autofree char *dir = tn_path_join(repository->dir, "versions");
    g_autoptr(GArray) entries = tn_store_list(store, dir, error);
    if (!entries)
        return false;
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *version = g_strconcat(entry->name, ".0.0", NULL);
        if (!tfdsname_version_matches(version, wanted ? wanted : "*.*.*"))
            continue;
        g_autofree char *path = g_strconcat(repository->dir, "/", entry->name, ".complete", NULL);
        tn_entry marker;
        if (!tn_entry_require_known(entry, dir, error) ||
            !tn_store_stat(store, path, &marker, error))
            return false;
        if (entry->kind == TN_DIR)
            g_ptr_array_add(marker.kind == TN_FILE ? finished : unfinished, g_strdup(entry->name));
    }
    g_ptr_array_sort(finished, tn_compare_numbered);
    g_ptr_array_sort(unfinished, tn_compare_numbered);
    return true;
}

static void add_version(GPtrArray *downloads, const tn_repository *repository, const char *number)
{
    char *dir = g_strconcat(repository->dir, "/versions/", number, NULL);
    tn_add_download(downloads, repository, dir)->version = g_strconcat(number, ".0.0", NULL);
}

static bool list(tn_store *store, const tn_repository *repository, GPtrArray *downloads,
                 tfdsname_error **error)
{
    g_autoptr(GPtrArray) finished = tn_texts_new();
    g_autoptr(GPtrArray) unfinished = tn_texts_new();
    if (!read_numbers(store, repository, NULL, finished, unfinished, error))
        return false;
    for (guint i = 0; i < finished->len; i++)
        add_version(downloads, repository, finished->pdata[i]);
    return true;
}

static bool explain_absence(tn_store *store, const tn_repository *repository, const char *version,
                            tfdsname_error **absence, tfdsname_error **error)
{
    g_autoptr(GPtrArray) others = g_ptr_array_new_with_free_func((GDestroyNotify)tn_cached_free);
    g_autoptr(GPtrArray) versions = g_ptr_array_new();
    if (!list(store, repository, others, error))
        return false;
    for (guint i = others->len; i > 0; i--)
        g_ptr_array_add(versions, ((tn_cached *)others->pdata[i - 1])->version);
    g_autofree char *some = tn_join_some(versions, MOST_SHOWN);
    tn_error_set(absence, TFDSNAME_ERROR_NOT_FOUND, NULL, 0, "%s has no version %s",
                 repository->dir, version ? version : "at all");
    tn_hint(absence, "download it%s%s", versions->len ? ", or give one that is there: " : "", some);
    return true;
}

static bool choose(tn_store *store, const tn_repository *repository, const char *version,
                   G_GNUC_UNUSED const char *value, GPtrArray *downloads, tfdsname_error **absence,
                   tfdsname_error **error)
{
    g_autoptr(GPtrArray) finished = tn_texts_new();
    g_autoptr(GPtrArray) unfinished = tn_texts_new();
    if (!read_numbers(store, repository, version, finished, unfinished, error))
        return false;
    if (finished->len) {
        add_version(downloads, repository, finished->pdata[finished->len - 1]);
        return true;
    }
    if (!unfinished->len)
        return explain_absence(store, repository, version, absence, error);
    const char *number = unfinished->pdata[unfinished->len - 1];
    tn_error_set(absence, TFDSNAME_ERROR_NOT_FOUND, NULL, 0,
                 "the download of %s/versions/%s did not finish: there is no %s.complete",
                 repository->dir, number, number);
    tn_hint(absence, "download all of it again, or give its path to use what is there");
    return true;
}

const tn_cache tn_kaggle_cache = {
    .namespace = "kaggle",
    .root = find_root,
    .scan = scan,
    .list = list,
    .choose = choose,
};

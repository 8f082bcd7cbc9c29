#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/typo.h"
#include "caches/cache.h"

static const tn_cache *const CACHES[] = {
    &tn_huggingface_cache,
    &tn_kaggle_cache,
};

const char *tn_cache_namespace(size_t i)
{
    return i < G_N_ELEMENTS(CACHES) ? CACHES[i]->namespace : NULL;
}

const tn_cache *tn_cache_named(const char *namespace)
{
    for (size_t i = 0; i < G_N_ELEMENTS(CACHES); i++) {
        if (tn_equal(CACHES[i]->namespace, namespace))
            return CACHES[i];
    }
    return NULL;
}

bool tn_cache_takes_kwarg(const tn_cache *cache, const char *key)
{
    return cache && tn_equal(cache->kwarg, key);
}

char *tn_cache_root(const tn_cache *cache)
{
    g_autofree char *root = cache->root();
    return tn_path_clean(root);
}

static GPtrArray *downloads_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)tn_cached_free);
}

static void free_repository(void *data)
{
    tn_repository *repository = data;
    g_free(repository->dir);
    g_free(repository->owner);
    g_free(repository->name);
    g_free(repository);
}

static int compare_repositories(const void *a, const void *b)
{
    return strcmp((*(tn_repository *const *)a)->dir, (*(tn_repository *const *)b)->dir);
}

static GPtrArray *scan(const tn_cache *cache, const char *wanted, tfdsname_error **problems,
                       tfdsname_error **error)
{
    g_autofree char *root = tn_cache_root(cache);
    g_autoptr(GPtrArray) repositories = g_ptr_array_new_with_free_func(free_repository);
    if (!cache->scan(root, wanted, repositories, problems, error))
        return NULL;
    g_ptr_array_sort(repositories, compare_repositories);
    return g_steal_pointer(&repositories);
}

static const char *kwarg_value(const tn_cache *cache, const tfdsname_reference *reference)
{
    for (size_t i = 0; reference && i < tfdsname_reference_kwarg_count(reference); i++) {
        if (tn_cache_takes_kwarg(cache, tfdsname_reference_kwarg_key(reference, i)))
            return tfdsname_reference_kwarg_text(reference, i);
    }
    return NULL;
}

static bool fail_ambiguous(const tn_cache *cache, const char *wanted, const tn_repository *a,
                           const tn_repository *b, tfdsname_error **error)
{
    g_autofree char *a_name = tn_repository_name(a->owner, a->name);
    g_autofree char *b_name = tn_repository_name(b->owner, b->name);
    tn_error_set(error, TFDSNAME_ERROR_CONFLICT, NULL, 0, "%s:%s could be %s or %s",
                 cache->namespace, wanted, a->dir, b->dir);
    if (!strstr(a_name, "__") || !strstr(b_name, "__") ||
        tn_repository_fits(a_name, tn_span_of(b->owner), b->name))
        return tn_hint(error, "give the path of the download that you mean");
    return tn_hint(error, "name the owner: %s:%s or %s:%s", cache->namespace, a_name,
                   cache->namespace, b_name);
}

/* A repository that holds any download is a rival, whatever version is asked for: which owner a
 * name means must not change with the version. */
static bool pick_repository(const tn_cache *cache, tn_store *store, const char *wanted,
                            const GPtrArray *repositories, const tn_repository **picked,
                            tfdsname_error **error)
{
    const tn_repository *holder = NULL;
    for (guint i = 0; repositories->len > 1 && i < repositories->len; i++) {
        const tn_repository *repository = repositories->pdata[i];
        g_autoptr(GPtrArray) downloads = downloads_new();
        if (!cache->list(store, repository, downloads, error))
            return false;
        if (downloads->len && holder)
            return fail_ambiguous(cache, wanted, holder, repository, error);
        holder = downloads->len ? repository : holder;
    }
    *picked = holder ? holder : repositories->len ? repositories->pdata[0] : NULL;
    return true;
}

bool tn_cache_find(const tn_cache *cache, tn_store *store, const tfdsname_reference *reference,
                   tn_cached **found, tfdsname_error **absence, tfdsname_error **error)
{
    *found = NULL;
    const char *wanted = tfdsname_reference_get(reference, TFDSNAME_PART_NAME);
    const char *version = tfdsname_reference_get(reference, TFDSNAME_PART_VERSION);
    g_autoptr(GPtrArray) repositories = scan(cache, wanted, NULL, error);
    g_autoptr(GPtrArray) downloads = downloads_new();
    const tn_repository *repository = NULL;
    if (!repositories || !pick_repository(cache, store, wanted, repositories, &repository, error))
        return false;
    if (repository && !cache->choose(store, repository, version, kwarg_value(cache, reference),
                                     downloads, absence, error))
        return false;
    *found = downloads->len ? g_ptr_array_steal_index(downloads, 0) : NULL;
    return true;
}

GPtrArray *tn_cache_list(const tn_cache *cache, tn_store *store,
                         const tfdsname_reference *reference, tfdsname_error **problems,
                         tfdsname_error **error)
{
    const char *wanted = reference ? tfdsname_reference_get(reference, TFDSNAME_PART_NAME) : NULL;
    const char *value = kwarg_value(cache, reference);
    g_autoptr(GPtrArray) repositories = scan(cache, wanted, problems, error);
    g_autoptr(GPtrArray) downloads = downloads_new();
    if (!repositories)
        return NULL;
    for (guint i = 0; i < repositories->len; i++) {
        const tn_repository *repository = repositories->pdata[i];
        g_autoptr(tfdsname_error) failure = NULL;
        bool is_read =
            value ? cache->choose(store, repository, NULL, value, downloads, NULL, &failure)
                  : cache->list(store, repository, downloads, &failure);
        if (!is_read && !tn_cache_go_on(&failure, problems, error))
            return NULL;
    }
    return g_steal_pointer(&downloads);
}

char *tn_cache_nearest(const tn_cache *cache, const char *name)
{
    g_autoptr(tfdsname_error) problems = NULL;
    g_autoptr(GPtrArray) repositories = scan(cache, NULL, &problems, NULL);
    const char *separator = g_strrstr(name, "__");
    char *nearest = NULL;
    unsigned least = G_MAXUINT;
    for (guint i = 0; repositories && i < repositories->len; i++) {
        const tn_repository *repository = repositories->pdata[i];
        g_autofree char *whole = tn_repository_name(repository->owner, repository->name);
        g_autofree char *alone = tn_repository_name(NULL, repository->name);
        unsigned distance = MIN(tn_typo_distance(name, whole), tn_typo_distance(name, alone));
        /* The right name of another owner counts as a slight typo. */
        if (separator && tn_equal(separator + 2, alone))
            distance = MIN(distance, 2);
        if (distance < least && !tn_equal(name, whole)) {
            least = distance;
            g_free(nearest);
            nearest = g_steal_pointer(&whole);
        }
    }
    return nearest;
}

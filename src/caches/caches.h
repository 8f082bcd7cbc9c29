/* The built-in namespaces: datasets in the local caches of other tools. */
#ifndef TN_CACHES_CACHES_H
#define TN_CACHES_CACHES_H

#include "name/reference.h"
#include "storage/store.h"

typedef struct tn_cache tn_cache;

/* A finished download. */
typedef struct {
    char *name;    /* owner__name, as a reference spells it */
    char *version; /* NULL in a cache without versions */
    char *kwarg;   /* the key=value without which its name leads elsewhere, or NULL */
    char *dir;
} tn_cached;

void tn_cached_free(tn_cached *cached);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(tn_cached, tn_cached_free)

/* NULL unless the namespace is built in. */
const tn_cache *tn_cache_named(const char *namespace);

/* The built-in namespaces in turn, and NULL past the last. */
const char *tn_cache_namespace(size_t i);

/* Whether the cache uses a kwarg, which then selects no partition. `cache` may be NULL. */
bool tn_cache_takes_kwarg(const tn_cache *cache, const char *key);

/* The directory that is searched, by the environment. */
char *tn_cache_root(const tn_cache *cache);

/* Sets `found` to the download that a reference's name, version and kwargs mean, or to NULL. The
 * config is the caller's matter. If the cache knows the name, but has not what is asked for, a
 * NOT_FOUND that says so is stored in `absence`, which may be NULL. Fails with CONFLICT if the name
 * fits two datasets, or with ARGUMENT, METADATA or IO. */
bool tn_cache_find(const tn_cache *cache, tn_store *store, const tfdsname_reference *reference,
                   tn_cached **found, tfdsname_error **absence, tfdsname_error **error);

/* The tn_cached, unsorted, that fit a reference's name and the cache's kwarg, in every version; or
 * all for NULL. A dataset that can't be read adds an error to `problems`, or fails without that. */
GPtrArray *tn_cache_list(const tn_cache *cache, tn_store *store,
                         const tfdsname_reference *reference, tfdsname_error **problems,
                         tfdsname_error **error);

/* The name in the cache that `name` may be a typo of, or NULL. */
char *tn_cache_nearest(const tn_cache *cache, const char *name);

#endif

/* What each tool's cache defines. A repository is the directory of all downloads of one dataset. */
#ifndef TN_CACHES_CACHE_H
#define TN_CACHES_CACHE_H

#include "caches/caches.h"
#include "caches/names.h"

typedef struct {
    char *dir;
    char *owner; /* as the tool spells it; NULL if there is none */
    char *name;
} tn_repository;

/* Adds a copy of these to an array of tn_repository. */
void tn_add_repository(GPtrArray *repositories, const char *parent, const char *entry,
                       tn_span owner, const char *name);

/* Adds a download to an array of tn_cached, and takes `dir`. */
tn_cached *tn_add_download(GPtrArray *downloads, const tn_repository *repository, char *dir);

struct tn_cache {
    const char *namespace;
    const char *kwarg; /* the key that chooses a download, or NULL */
    char *(*root)(void);

    /* Adds the repositories that fit `wanted`, which is NULL for all. */
    bool (*scan)(const char *root, const char *wanted, GPtrArray *repositories,
                 tfdsname_error **problems, tfdsname_error **error);

    /* Adds the downloads that a listing shows. */
    bool (*list)(tn_store *store, const tn_repository *repository, GPtrArray *downloads,
                 tfdsname_error **error);

    /* Adds the one download that a version and the kwarg's value mean, or else stores `absence`.
     * Either may be NULL. */
    bool (*choose)(tn_store *store, const tn_repository *repository, const char *version,
                   const char *value, GPtrArray *downloads, tfdsname_error **absence,
                   tfdsname_error **error);
};

extern const tn_cache tn_huggingface_cache, tn_kaggle_cache;

/* Moves a failure to `problems` and gives true; without those, it moves it to `error`. */
bool tn_cache_go_on(tfdsname_error **failure, tfdsname_error **problems, tfdsname_error **error);

#endif

/* What the caches use to give their answers. */
#include "caches/cache.h"

#include "base/error.h"
#include "base/path.h"

void tn_cached_free(tn_cached *cached)
{
    if (!cached)
        return;
    g_free(cached->name);
    g_free(cached->version);
    g_free(cached->kwarg);
    g_free(cached->dir);
    g_free(cached);
}

tn_cached *tn_add_download(GPtrArray *downloads, const tn_repository *repository, char *dir)
{
    tn_cached *cached = g_new0(tn_cached, 1);
    cached->name = tn_repository_name(repository->owner, repository->name);
    cached->dir = dir;
    g_ptr_array_add(downloads, cached);
    return cached;
}

void tn_add_repository(GPtrArray *repositories, const char *parent, const char *entry,
                       tn_span owner, const char *name)
{
    tn_repository *repository = g_new(tn_repository, 1);
    *repository = (tn_repository){.dir = tn_path_join(parent, entry),
                                  .owner = g_strndup(owner.start, owner.length),
                                  .name = g_strdup(name)};
    g_ptr_array_add(repositories, repository);
}

bool tn_cache_go_on(tfdsname_error **failure, tfdsname_error **problems, tfdsname_error **error)
{
    tn_pass(problems ? tn_list_end(problems) : error, failure);
    return problems != NULL;
}

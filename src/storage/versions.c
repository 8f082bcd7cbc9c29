/* The first version that a store saw of each file. */
#include "storage/backends.h"

const char *tn_store_keep_version(const tn_store *store, const char *path, const char *version)
{
    tn_known *known = store->known;
    pthread_mutex_lock(&known->version_lock);
    char *kept = g_hash_table_lookup(known->versions, path);
    if (!kept && version)
        g_hash_table_insert(known->versions, g_strdup(path), kept = g_strdup(version));
    pthread_mutex_unlock(&known->version_lock);
    return kept;
}

const char *tn_store_version(const tn_store *store, const char *path)
{
    return tn_store_keep_version(store, path, NULL);
}

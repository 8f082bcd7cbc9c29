#include "layout/named_files.h"

#include "base/error.h"
#include "base/path.h"

char *tn_common_dir(const GPtrArray *files)
{
    const char *first = files->pdata[0];
    size_t shared = strlen(first);
    for (guint i = 1; i < files->len; i++) {
        size_t same = 0;
        while (same < shared && first[same] == ((char *)files->pdata[i])[same])
            same++;
        shared = same;
    }
    const char *slash = memrchr(first, '/', shared);
    return slash && (size_t)(slash - first) >= tn_scheme_length(first)
               ? g_strndup(first, MAX((size_t)(slash - first), 1))
               : g_strdup(".");
}

bool tn_require_split_name(const char *name, tfdsname_error **error)
{
    if (!tn_is_selectable(name))
        return tn_fail(
            error, TFDSNAME_ERROR_SYNTAX,
            "no split expression could name '%s': use letters, numbers, _, - and inner dots, but not 'all'",
            name);
    return true;
}

bool tn_list_files(tn_loading *loading, const char *name, const GPtrArray *files,
                   const char *subdir, tfdsname_error **error)
{
    g_autofree char *start = tn_path_join(loading->dataset->dir, "");
    size_t first = tn_listed(loading);
    for (guint i = 0; i < files->len; i++) {
        const char *relative = (char *)files->pdata[i] + strlen(start);
        if (!tn_list_shard(loading, subdir, tn_shard_of(relative), error))
            return false;
    }
    return tn_list_split(loading, name, NULL, first, files->len, error);
}

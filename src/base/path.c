#include "base/path.h"

#include "base/text.h"

size_t tn_scheme_length(const char *path)
{
    if (!g_ascii_isalpha(*path))
        return 0;
    const char *at = path;
    while (g_ascii_isalnum(*at) || *at == '+' || *at == '-' || *at == '.')
        at++;
    return strncmp(at, "://", 3) == 0 ? (size_t)(at - path) + 3 : 0;
}

/* The length of "/", "scheme://" or "scheme:///". In rclone://REMOTE//abs, the second slash makes
 * the path absolute, so the root ends after that one. */
static size_t root_length(const char *path)
{
    size_t scheme = tn_scheme_length(path);
    if (scheme && g_str_has_prefix(path, "rclone://")) {
        const char *after = strchrnul(path + scheme, '/');
        if (after > path + scheme && g_str_has_prefix(after, "//"))
            return (size_t)(after - path) + 2;
    }
    return scheme + (path[scheme] == '/');
}

/* Whether the last component is a bucket, as in s3://BUCKET or az://ACCOUNT.HOST/CONTAINER. */
static bool is_bucket(const char *path, const char *name)
{
    const char *first = path + tn_scheme_length(path);
    if (first == path || name == first)
        return first != path;
    size_t length = strcspn(first, "/@");
    return g_str_has_prefix(path, "az://") && name == first + length + 1 &&
           memchr(first, '.', length);
}

char *tn_path_clean(const char *path)
{
    size_t root = root_length(path);
    GString *out = g_string_new_len(path, (gssize)root);
    for (const char *at = path + root; *at;) {
        size_t length = strcspn(at, "/");
        if (length > 1 || (length == 1 && *at != '.')) {
            if (out->len > root)
                g_string_append_c(out, '/');
            g_string_append_len(out, at, (gssize)length);
        }
        at += length + (at[length] == '/');
    }
    if (!out->len)
        g_string_append_c(out, '.');
    return g_string_free(out, FALSE);
}

char *tn_path_join(const char *dir, const char *relative)
{
    if (!*dir || tn_equal(dir, "."))
        return g_strdup(relative);
    return g_strconcat(dir, g_str_has_suffix(dir, "/") ? "" : "/", relative, NULL);
}

char *tn_path_parent(const char *path)
{
    const char *name = tn_path_name(path);
    if (is_bucket(path, name))
        return g_strdup(path);
    if (tn_equal(name, ".") || tn_equal(name, ".."))
        return tn_path_join(path, "..");
    if (name == path)
        return g_strdup(".");
    return g_strndup(path, MAX((size_t)(name - path) - 1, root_length(path)));
}

const char *tn_path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool tn_path_stays_inside(const char *path)
{
    for (const char *at = path;; at++) {
        size_t length = strcspn(at, "/");
        if (length <= 2 && strspn(at, ".") == length)
            return false;
        at += length;
        if (!*at)
            return true;
    }
}

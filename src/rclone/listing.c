#include "rclone/listing.h"

#include "rclone/child.h"
#include "rclone/lsf.h"

typedef enum { LISTED, NO_DIRECTORY, FAILED } outcome;

static outcome run_list(const tn_rclone_place *place, const char *path, bool recursive,
                        GString *lines, tfdsname_error **error)
{
    /* The slash keeps it from first asking whether the directory is an object. */
    g_autofree char *dir = g_strconcat(place->root, path, *path ? "/" : "", NULL);
    const char *flat[] = {"lsf", TN_LSF_FORMAT, "--", dir, NULL};
    const char *deep[] = {"lsf", TN_LSF_FORMAT, "--recursive", "--fast-list", "--", dir, NULL};
    bool is_absent = false;
    if (tn_rclone_run(place, recursive ? deep : flat, "", lines, &is_absent, error))
        return LISTED;
    /* With some output, what was not found is only a part. */
    if (!is_absent || lines->len)
        return FAILED;
    g_clear_pointer(error, tfdsname_error_free);
    return NO_DIRECTORY;
}

/* rclone says "directory not found" for a missing bucket, and on some stores for a missing prefix.
 */
static bool check_bucket(const tn_rclone_place *place, tfdsname_error **error)
{
    /* In a remote, the first component may be a bucket. */
    bool is_remote = tn_rclone_is_named(place);
    g_autofree char *bucket = g_strndup(place->path, is_remote ? strcspn(place->path, "/") : 0);
    g_autoptr(GString) lines = g_string_new(NULL);
    outcome found = strcmp(bucket, place->path) == 0 ? NO_DIRECTORY
                                                     : run_list(place, bucket, false, lines, error);
    if (found == NO_DIRECTORY)
        *error = tfdsname_error_new(TFDSNAME_ERROR_IO,
                                    is_remote ? "there is no such bucket or top directory"
                                              : "there is no such bucket",
                                    NULL);
    return found == LISTED;
}

static bool has_file(const GString *lines, const char *name)
{
    g_autofree char *copy = g_strdup(lines->str);
    tn_lsf_entry entry;
    for (char *rest = copy; tn_lsf_next(&rest, &entry, NULL);) {
        if (g_str_equal(entry.path, name))
            return true;
    }
    return false;
}

/* Given a file, most backends list that file, as if it were in a directory of its own name. */
static bool drop_if_file(const tn_rclone_place *place, GString *lines, tfdsname_error **error)
{
    size_t above = tn_rclone_dir_length(place);
    const char *name = place->path + above;
    if (strcspn(lines->str, "\n") + 1 != lines->len || !has_file(lines, name))
        return true;
    g_autofree char *parent = g_strndup(place->path, above ? above - 1 : 0);
    g_autoptr(GString) beside = g_string_new(NULL);
    if (run_list(place, parent, false, beside, error) == FAILED)
        return false;
    if (has_file(beside, name))
        g_string_truncate(lines, 0);
    return true;
}

bool tn_rclone_list(const tn_rclone_place *place, bool recursive, tfdsname_listing *listing,
                    tfdsname_error **error)
{
    g_autoptr(GString) lines = g_string_new(NULL);
    outcome found = run_list(place, place->path, recursive, lines, error);
    if (found != LISTED)
        return found == NO_DIRECTORY && check_bucket(place, error);
    if (!drop_if_file(place, lines, error))
        return false;
    tn_lsf_entry entry;
    for (char *rest = lines->str; tn_lsf_next(&rest, &entry, error);)
        tfdsname_listing_add_versioned(listing, entry.path, entry.size, entry.version);
    return !*error;
}

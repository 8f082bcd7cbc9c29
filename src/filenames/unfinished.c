#include "filenames/unfinished.h"

#include "base/extensions.h"
#include "base/path.h"
#include "filenames/shard_name.h"

static bool is_random_word(const char *word, size_t length, const char *letters)
{
    return strlen(word) == length && strspn(word, letters) == length && !tn_extension_roles(word);
}

/* The name that a temporary file is to have, or NULL. */
static char *final_name(const char *name)
{
    static const char hex[] = "0123456789abcdefABCDEF";
    static const char azcopy[] = ".azDownload-";
    if (g_str_has_prefix(name, azcopy))
        return g_strdup(name + strlen(azcopy));
    const char *dot = strrchr(name, '.');
    if (!dot || dot == name)
        return NULL;
    /* rsync writes .NAME.XXXXXX. */
    if (*name == '.')
        return is_random_word(dot + 1, 6, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS) &&
                       !tn_equal(dot, ".backup")
                   ? g_strndup(name + 1, (size_t)(dot - name) - 1)
                   : NULL;
    /* The AWS command adds eight hex digits. All digits are more likely a date. */
    bool is_aws = is_random_word(dot + 1, 8, hex) && *tn_skip_digits(dot + 1);
    if (!is_aws && !(tn_extension_roles(dot + 1) & TN_TEMPORARY) && !tn_equal(dot, ".part"))
        return NULL;
    /* gsutil writes NAME_.gstmp, and rclone NAME.HASH.partial. */
    char *final = g_strndup(name, (size_t)(dot - name) - (dot[-1] == '_'));
    char *hash = strrchr(final, '.');
    if (hash && is_random_word(hash + 1, 8, hex))
        *hash = '\0';
    return final;
}

bool tn_is_leftover(const char *path)
{
    g_autofree char *final = final_name(tn_path_name(path));
    return final && tn_is_likely_shard(final);
}

char *tn_replaced_shard(const char *path)
{
    const char *name = tn_path_name(path);
    /* aria2 writes to the shard's own name, and keeps this file until it is done. */
    g_autofree char *final = g_str_has_suffix(name, ".aria2") ? NULL : final_name(name);
    return final ? g_strdup_printf("%.*s%s", (int)(name - path), path, final) : NULL;
}

bool tn_is_unfinished_shard(const char *name, const GArray *entries)
{
    if (!tn_is_leftover(name))
        return false;
    g_autofree char *final = tn_replaced_shard(name);
    return !final || !tn_entries_find(entries, final);
}

bool tn_has_unfinished_job(const GArray *entries)
{
    const tn_entry *staging = tn_entries_find(entries, TN_JOB_STAGING);
    return staging && staging->kind == TN_DIR && !tn_entries_find(entries, TN_JOB_SUCCESS);
}

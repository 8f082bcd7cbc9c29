/* The files that downloaders keep while they work. */
#include "base/extensions.h"
#include "base/path.h"
#include "check/job.h"
#include "pattern/escape.h"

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
    return final && tn_is_shard_name(final);
}

void tn_find_leftover(tn_job *job, const char *pattern)
{
    tn_job_find(
        job,
        tn_finding_new(
            TN_WARNING, "leftover", pattern,
            "a download or build did not finish; delete this if no job is still at work on it"));
}

void tn_find_hidden_leftovers(tn_job *job, const char *dir, const GArray *entries)
{
    for (guint i = tn_entries_from(entries, "."); i < tn_entries_past(entries, "."); i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (entry->kind != TN_FILE || !tn_is_leftover(entry->name))
            continue;
        g_autofree char *path = tn_path_join(dir, entry->name);
        g_autoptr(GString) pattern = g_string_new(NULL);
        tn_escape_pattern(pattern, path, strlen(path), 0);
        tn_find_leftover(job, pattern->str);
    }
}

#include "delta/log.h"

#include <tfdsname/dataset.h>

#include "base/number.h"

#define CHECKPOINT ".checkpoint."

enum { VERSION_DIGITS = 20, PART_DIGITS = 10, UUID_LENGTH = 36 };

/* What follows the version in a name, or "" if it starts with none. */
static const char *after_version(const char *name, uint64_t *version)
{
    const char *rest = tn_skip_digits(name);
    *version = tn_number(name, rest);
    return rest - name == VERSION_DIGITS && *version <= INT64_MAX ? rest : "";
}

/* For what follows CHECKPOINT in a name. */
static bool is_single(const char *ending)
{
    const char *dot = strchr(ending, '.');
    return tn_equal(ending, "parquet") || (dot && dot - ending == UUID_LENGTH &&
                                           (tn_equal(dot, ".json") || tn_equal(dot, ".parquet")));
}

/* The number of parts if this is the first of them, and else 0. */
static uint64_t parts_from(const char *ending)
{
    if (!g_str_has_prefix(ending, "0000000001."))
        return 0;
    const char *total = ending + PART_DIGITS + 1, *end = tn_skip_digits(total);
    return end - total == PART_DIGITS && tn_equal(end, ".parquet") ? tn_number(total, end) : 0;
}

/* Fills `parts` if `name` is a checkpoint, or the first part of one that has them all. */
static bool find_parts(const GArray *entries, const char *name, GPtrArray *parts)
{
    const char *ending = name + VERSION_DIGITS + strlen(CHECKPOINT);
    if (is_single(ending))
        g_ptr_array_add(parts, (char *)name);
    for (uint64_t i = 1, total = parts_from(ending); i <= total; i++) {
        g_autofree char *wanted = g_strdup_printf("%.*s%010" PRIu64 "%s", (int)(ending - name),
                                                  name, i, ending + PART_DIGITS);
        const tn_entry *part = tn_entries_find(entries, wanted);
        if (!part)
            return g_ptr_array_set_size(parts, 0), false;
        g_ptr_array_add(parts, part->name);
    }
    return parts->len;
}

tn_log_files tn_choose_log_files(const GArray *entries, bool with_checkpoint)
{
    tn_log_files files = {.checkpoint = g_ptr_array_new(), .commits = g_ptr_array_new()};
    uint64_t version, next = 0, newest = 0;
    for (guint i = entries->len; with_checkpoint && !next && i--;) {
        const char *name = g_array_index(entries, tn_entry, i).name;
        if (g_str_has_prefix(after_version(name, &version), CHECKPOINT) &&
            find_parts(entries, name, files.checkpoint))
            next = version + 1;
    }
    for (guint i = 0; i < entries->len; i++) {
        const char *name = g_array_index(entries, tn_entry, i).name;
        const char *rest = after_version(name, &version);
        bool is_commit = tn_equal(rest, ".json"), is_totals = tn_equal(rest, ".crc");
        /* Each of these is written after its commit, and so proves that there was one. */
        if (!is_commit && !is_totals && !g_str_has_prefix(rest, CHECKPOINT))
            continue;
        if (is_totals || version > newest)
            files.totals = is_totals ? name : NULL;
        newest = version;
        if (is_commit && version == next) {
            g_ptr_array_add(files.commits, (char *)name);
            next++;
        }
    }
    files.lacking = newest < next ? TFDSNAME_UNKNOWN : next;
    return files;
}

void tn_log_files_clear(tn_log_files *files)
{
    g_clear_pointer(&files->checkpoint, g_ptr_array_unref);
    g_clear_pointer(&files->commits, g_ptr_array_unref);
}

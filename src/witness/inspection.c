#include "witness/inspection.h"

#include "base/error.h"
#include "base/path.h"
#include "stream/digest.h"

void tn_inspection_find(tn_inspection *inspection, tn_finding *finding)
{
    g_ptr_array_add(inspection->findings, finding);
}

static char *path_of(const tn_inspection *inspection, const char *relative)
{
    return *relative ? tn_path_join(inspection->dir, relative) : g_strdup(inspection->dir);
}

/* Directories above ours are often closed to us, such as other people's homes. */
static void find_closed(tn_inspection *inspection, const char *path, tfdsname_error *cause)
{
    if (inspection->is_searched || tn_reason_of(cause) != TN_FORBIDDEN)
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
    else
        tfdsname_error_free(cause);
}

GArray *tn_inspection_list(tn_inspection *inspection, const char *relative)
{
    g_autofree char *dir = path_of(inspection, relative);
    tfdsname_error *cause = NULL;
    GArray *entries = tn_store_list(inspection->store, dir, &cause);
    if (!entries)
        find_closed(inspection, dir, cause);
    return entries ? entries : tn_entries_new();
}

const GArray *tn_inspection_entries(tn_inspection *inspection)
{
    if (!inspection->entries)
        inspection->entries = tn_inspection_list(inspection, "");
    return inspection->entries;
}

tn_kind tn_inspection_kind(tn_inspection *inspection, const char *relative)
{
    /* A store is asked by listing anyway, and that must fail only once. */
    if (tn_scheme_length(inspection->dir))
        tn_inspection_entries(inspection);
    g_autofree char *first = g_strndup(relative, strcspn(relative, "/"));
    const tn_entry *listed =
        inspection->entries ? tn_entries_find(inspection->entries, first) : NULL;
    if (inspection->entries && !listed)
        return TN_ABSENT;
    g_autofree char *path = path_of(inspection, relative);
    tn_entry entry;
    tfdsname_error *cause = NULL;
    if (tn_store_stat(inspection->store, path, &entry, &cause))
        return entry.kind;
    find_closed(inspection, path, cause);
    return TN_ABSENT;
}

char *tn_inspection_read(tn_inspection *inspection, const char *relative, size_t most,
                         size_t *length)
{
    g_autofree char *path = path_of(inspection, relative);
    tfdsname_error *cause = NULL;
    g_autofree char *bytes = tn_store_read(inspection->store, path, most, length, &cause);
    if (!bytes) {
        tn_inspection_find(inspection, tn_finding_unusable(path, cause));
        return NULL;
    }
    size_t written; /* which is set even if the conversion fails */
    char *converted = tn_has_utf16_mark(bytes, *length) ? g_convert(bytes, (gssize)*length, "UTF-8",
                                                                    "UTF-16", NULL, &written, NULL)
                                                        : NULL;
    if (converted) {
        *length = written;
        return converted;
    }
    size_t mark = tn_utf8_mark(bytes, *length);
    *length -= mark;
    return memmove(bytes, bytes + mark, *length + 1), g_steal_pointer(&bytes);
}

bool tn_inspection_has_file(tn_inspection *inspection, tn_finder *finder, const char *relative)
{
    g_autofree char *first = g_strndup(relative, strcspn(relative, "/"));
    const tn_entry *entry = tn_entries_find(tn_inspection_entries(inspection), first);
    if (entry && strchr(relative, '/')) {
        if (!tn_path_stays_inside(relative))
            return false;
        g_autofree char *path = path_of(inspection, relative);
        g_autofree char *dir = tn_path_parent(path);
        const GArray *entries = tn_finder_list(finder, dir, NULL);
        if (!entries)
            return true;
        entry = tn_entries_find(entries, tn_path_name(path));
    }
    return entry && (entry->kind == TN_FILE || entry->fault);
}

void tn_inspection_find_bad_line(tn_inspection *inspection, tfdsname_severity severity,
                                 const char *relative, size_t line, const char *why)
{
    g_autofree char *path = path_of(inspection, relative);
    tn_inspection_find(inspection,
                       tn_finding_new(severity, "metadata", path,
                                      "line %zu %s; mend it, or fetch the file again", line, why));
}

void tn_inspection_find_lost(tn_inspection *inspection, const char *name, const char *library)
{
    g_autofree char *path = path_of(inspection, name);
    tn_inspection_find(inspection,
                       tn_finding_new(TN_ERROR, "metadata", path,
                                      "it is absent, and %s can't load the files beside it "
                                      "without it; fetch it",
                                      library));
}

void tn_inspection_add_digest(tn_inspection *inspection, tn_fact_source by, const char *relative,
                              const char *algorithm, const char *hex)
{
    g_autofree char *digests = g_strdup_printf("%s:%s%c", algorithm, hex, '\0');
    tn_shard shard = tn_shard_of(relative);
    shard.form.digests = digests;
    inspection->add_fact(inspection, by, &shard);
}

void tn_inspection_add_split(tn_inspection *inspection, tn_fact_source by, const tn_split *split)
{
    for (uint64_t i = 0; split->listed && i < split->shards; i++) {
        tn_shard shard = tn_shard_at(split, i);
        inspection->add_fact(inspection, by, &shard);
    }
}

bool tn_is_digest_of(const char *algorithm, const char *hex)
{
    size_t length = strspn(hex, "0123456789abcdefABCDEF");
    return length && !hex[length] && length == tn_digest_digits(algorithm);
}

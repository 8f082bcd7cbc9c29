/* The .metadata of a PyTorch distributed checkpoint, which names every file. It is a pickle, and
 * unpickling runs code, so it is only searched. */
#include "base/number.h"
#include "base/path.h"
#include "witness/inspection.h"

#define METADATA ".metadata"
#define SUFFIX ".distcp"

enum { PIECE = 256 * 1024, LONGEST_NAME = 255, OVERLAP = 512 };
/* The codes of pickle that start one, end it, and stand before text with a length of 1 or 4 bytes.
 */
enum { PROTOCOL = 0x80, STOP = '.', SHORT_TEXT = 0x8c, TEXT = 'X' };

/* Without coordination, each rank writes its own __N.metadata. */
static bool is_metadata(const char *name)
{
    bool has_rank = g_str_has_prefix(name, "__") && tn_is_digit(name[2]);
    return tn_equal(has_rank ? tn_skip_digits(name + 2) : name, METADATA);
}

/* The text that ends at `end`, if its length stands before it; or NULL. */
static char *text_before(const guchar *start, const guchar *end)
{
    for (size_t length = 1; length <= LONGEST_NAME && end - length > start; length++) {
        const guchar *text = end - length;
        const guchar long_head[] = {TEXT, (guchar)length, 0, 0, 0};
        size_t room = (size_t)(text - start);
        if (*text == '/' || !*text)
            return NULL;
        if (length > strlen(SUFFIX) &&
            ((room >= 2 && text[-2] == SHORT_TEXT && text[-1] == length) ||
             (room >= sizeof long_head &&
              !memcmp(text - sizeof long_head, long_head, sizeof long_head))))
            return g_strndup((const char *)text, length);
    }
    return NULL;
}

static void add_names(tn_inspection *inspection, const char *path, const guchar *bytes, size_t from,
                      size_t length)
{
    const guchar *end = bytes + length;
    for (const guchar *at = bytes + from;
         (at = memmem(at, (size_t)(end - at), SUFFIX, strlen(SUFFIX)));) {
        at += strlen(SUFFIX);
        g_autofree char *name = text_before(bytes, at);
        tn_shard shard = tn_shard_of(name);
        /* The pickle also holds the name of the checkpoint's directory. */
        if (name && tn_is_rank_file(name))
            inspection->add_fact(inspection, (tn_fact_source){path, TN_NEEDED}, &shard);
    }
}

/* Gives false after an I/O error. */
static bool search(tn_inspection *inspection, const char *path, bool *is_whole,
                   tfdsname_error **error)
{
    tn_entry entry;
    g_auto(tn_reader) reader = {.fd = -1};
    if (!tn_store_stat(inspection->store, path, &entry, error) ||
        !tn_reader_open(&reader, inspection->store, path, entry.size, error))
        return false;
    g_autofree guchar *bytes = g_malloc(OVERLAP + PIECE);
    *is_whole = false;
    for (size_t kept = 0;;) {
        int64_t got = tn_reader_read(&reader, bytes + kept, PIECE, error);
        if (got <= 0 || (!kept && *bytes != PROTOCOL))
            return got >= 0;
        size_t length = kept + (size_t)got;
        add_names(inspection, path, bytes, kept - MIN(kept, strlen(SUFFIX) - 1), length);
        *is_whole = bytes[length - 1] == STOP;
        kept = MIN(length, OVERLAP);
        memmove(bytes, bytes + length - kept, kept);
    }
}

static void collect_metadata(tn_inspection *inspection, const char *name, bool has_files)
{
    g_autofree char *path = tn_path_join(inspection->dir, name);
    tfdsname_error *cause = NULL;
    bool is_whole;
    if (!search(inspection, path, &is_whole, &cause))
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
    else if (!is_whole && has_files)
        tn_inspection_find(inspection,
                           tn_finding_new(TN_ERROR, "metadata", path,
                                          "it is no whole pickle, so PyTorch can't load the "
                                          "checkpoint; fetch it again"));
}

static void collect(tn_inspection *inspection)
{
    if (!inspection->is_whole)
        return;
    const GArray *entries = tn_inspection_entries(inspection);
    bool has_files = false;
    bool has_metadata = false;
    for (guint i = 0; i < entries->len; i++)
        has_files |= tn_is_rank_file(g_array_index(entries, tn_entry, i).name);
    for (guint i = 0; i < entries->len; i++) {
        const tn_entry *entry = &g_array_index(entries, tn_entry, i);
        if (!is_metadata(entry->name) || (entry->kind != TN_FILE && !entry->fault))
            continue;
        has_metadata = true;
        collect_metadata(inspection, entry->name, has_files);
    }
    if (has_files && !has_metadata)
        tn_inspection_find_lost(inspection, METADATA, "PyTorch");
}

const tn_witness tn_distcp_witness = {.collect = collect};

/* Hadoop's .NAME.crc: "crc\0", the size of a chunk, and zlib's CRC-32 of each chunk of NAME, all
 * big-endian. It is 1/128 of the size of NAME, so the two are read side by side. */

#include "base/error.h"
#include "base/isal.h"
#include "base/limits.h"
#include "base/path.h"
#include "layout/commits.h"
#include "layout/loose.h"
#include "witness/inspection.h"

#define SUFFIX ".crc"
#define MAGIC "crc"

enum { HEADER = 8, SUM = 4, USUAL_CHUNK = 512 };

typedef struct {
    tn_fact_source by;
    tn_reader reader;
    tfdsname_error *error;
    guchar *sums; /* a piece of the .crc file */
    size_t room, held, used;
    uint64_t chunk; /* 0 if the header is not Hadoop's */
    bool is_comparing;

    uint64_t start; /* of the chunk in progress, or of the first that differs */
    uint64_t filled;
    uint32_t crc;
    bool differs;
    void (*next_tap)(void *data, const guchar *bytes, size_t length);
    void *next_data;
} comparison;

static bool fits(uint64_t size, uint64_t chunk, uint64_t crc_size)
{
    return crc_size >= HEADER && crc_size % SUM == 0 &&
           (crc_size - HEADER) / SUM == size / chunk + (size % chunk != 0);
}

static bool next_number(comparison *c, uint32_t *number)
{
    if (c->used == c->held && c->reader.offset < c->by.size && !c->error) {
        int64_t got = tn_reader_read(&c->reader, c->sums, c->room, &c->error);
        c->held = (size_t)MAX(got, 0);
        c->used = 0;
    }
    if (c->held - c->used < SUM)
        return false;
    memcpy(number, c->sums + c->used, SUM);
    *number = GUINT32_FROM_BE(*number);
    c->used += SUM;
    return true;
}

static void end_chunk(comparison *c)
{
    uint32_t recorded;
    c->differs = !next_number(c, &recorded) || recorded != c->crc;
    c->start += c->differs ? 0 : c->filled;
    c->filled = c->crc = 0;
}

static void take(void *data, const guchar *bytes, size_t length)
{
    comparison *c = data;
    if (c->next_tap)
        c->next_tap(c->next_data, bytes, length);
    for (size_t part; length && !c->differs; bytes += part, length -= part) {
        part = (size_t)MIN(length, c->chunk - c->filled);
        c->crc = tn_isal_crc32(c->crc, bytes, part);
        c->filled += part;
        if (c->filled == c->chunk)
            end_chunk(c);
    }
}

static uint64_t read_chunk_size(comparison *c, const tn_store *store, bool is_quick)
{
    uint32_t magic;
    uint32_t chunk;
    c->room = is_quick ? HEADER : (size_t)MIN(c->by.size, TN_MIB);
    c->sums = g_malloc(c->room);
    return c->by.size >= HEADER &&
                   tn_reader_open(&c->reader, store, c->by.path, c->by.size, &c->error) &&
                   next_number(c, &magic) && !memcmp(c->sums, MAGIC, sizeof MAGIC) &&
                   next_number(c, &chunk)
               ? chunk
               : 0;
}

static void *begin(tn_fact_source by, const tn_store *store, tn_stream *stream, uint64_t size)
{
    comparison *c = g_new(comparison, 1);
    *c = (comparison){.by = by, .reader = {.fd = -1}};
    /* That spares a quick check a request for each file. */
    c->chunk = stream->is_quick && fits(size, USUAL_CHUNK, by.size)
                   ? USUAL_CHUNK
                   : read_chunk_size(c, store, stream->is_quick);
    c->is_comparing = !stream->is_quick && c->chunk && fits(size, c->chunk, by.size);
    if (c->is_comparing) {
        c->next_tap = stream->tap;
        c->next_data = stream->tap_data;
        stream->tap = take;
        stream->tap_data = c;
        stream->tap_crc = NULL;
    }
    return c;
}

static tn_finding *judge(comparison *c, const char *path, uint64_t size)
{
    static const char advice[] = "fetch both again, or if the file was rewritten on purpose, "
                                 "delete the stale .crc file";
    if (c->error)
        return tn_finding_unreadable(c->by.path, g_steal_pointer(&c->error));
    if (!c->chunk)
        return tn_finding_new(TN_WARNING, "metadata", c->by.path,
                              "it lacks the header of Hadoop's checksums, so it verifies nothing; "
                              "fetch it again, or delete it");
    if (!fits(size, c->chunk, c->by.size))
        return tn_finding_new(TN_ERROR, "size", path,
                              "it has %" PRIu64 " bytes, and %s has checksums for %" PRIu64
                              " chunks of %" PRIu64 " bytes; %s",
                              size, c->by.path, (c->by.size - HEADER) / SUM, c->chunk, advice);
    if (c->differs)
        return tn_finding_new(TN_ERROR, "corrupt", path,
                              "its chunk at byte %" PRIu64 " lacks the checksum that %s gives; %s",
                              c->start, c->by.path, advice);
    return NULL;
}

static tn_finding *end(void *state, const char *path, uint64_t size, bool *has_matched)
{
    g_autofree comparison *c = state;
    if (c->filled)
        end_chunk(c);
    tn_finding *finding = judge(c, path, size);
    *has_matched = c->is_comparing && !finding;
    tn_reader_close(&c->reader);
    g_free(c->sums);
    return finding;
}

static const tn_verifier verifier = {.begin = begin, .end = end};

/* NAME, or NULL. Marks such as _SUCCESS hold no data, and other tools rewrite or drop them. */
static char *subject_of(const tn_entry *entry)
{
    const char *name = entry->name;
    if (*name != '.' || name[1] == '.' || name[1] == '_' || !g_str_has_suffix(name + 1, SUFFIX) ||
        (entry->kind != TN_FILE && !entry->fault))
        return NULL;
    return g_strndup(name + 1, strlen(name + 1) - strlen(SUFFIX));
}

static void add(tn_inspection *inspection, const char *name, const char *subject, bool is_orphan)
{
    g_autofree char *path = tn_path_join(inspection->dir, name);
    tn_entry entry;
    tfdsname_error *cause = NULL;
    if (!tn_store_stat(inspection->store, path, &entry, &cause)) {
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
        return;
    }
    if (is_orphan && (entry.size <= HEADER || entry.size % SUM))
        return;
    tn_shard shard = tn_shard_of(subject);
    inspection->add_fact(inspection,
                         (tn_fact_source){.path = path,
                                          .presence = TN_NEEDED,
                                          .if_stale = "delete each stale .crc file, if its "
                                                      "data was removed on purpose",
                                          .verifier = &verifier,
                                          .size = entry.size},
                         &shard);
}

/* A table's log knows which files are needed, and cleaning up leaves the others' .crc files. */
static void add_orphans(tn_inspection *inspection, const GPtrArray *orphans)
{
    bool is_in_table;
    tfdsname_error *cause = NULL;
    if (!tn_lies_in_table(inspection->store, inspection->real, &is_in_table, &cause)) {
        tn_inspection_find(inspection, tn_finding_unreadable(inspection->dir, cause));
        return;
    }
    /* Their witness reports a list that can't be read. */
    g_autoptr(tn_commits) commits =
        tn_commits_read(inspection->store, inspection->dir, inspection->entries, NULL, NULL);
    for (guint i = 0; commits && !is_in_table && i < orphans->len; i++) {
        const tn_entry *entry = orphans->pdata[i];
        g_autofree char *subject = subject_of(entry);
        if (tn_part_state_of(commits, subject) == TN_PART_LIVE)
            add(inspection, entry->name, subject, true);
    }
}

static void collect(tn_inspection *inspection)
{
    const GArray *entries = tn_inspection_entries(inspection);
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    for (guint i = tn_entries_from(entries, "."), past = tn_entries_past(entries, "."); i < past;
         i++) {
        tn_entry *entry = &g_array_index(entries, tn_entry, i);
        g_autofree char *subject = subject_of(entry);
        if (!subject || !inspection->wants(inspection, subject))
            continue;
        const tn_entry *file = tn_entries_find(entries, subject);
        if (!file)
            g_ptr_array_add(orphans, entry);
        else if (file->kind == TN_FILE)
            add(inspection, entry->name, subject, false);
    }
    if (orphans->len)
        add_orphans(inspection, orphans);
}

const tn_witness tn_hadoop_witness = {.collect = collect, .applies_below = true};

/* Parquet's _metadata, as Dask and pyarrow write it: one footer with the row groups of every file,
 * each with its file's path. */
#include "base/number.h"
#include "base/path.h"
#include "stream/thrift.h"
#include "witness/inspection.h"

#define SUMMARY "_metadata"

enum { ROW_GROUPS = 4, COLUMNS = 1, ROWS = 3, FILE_PATH = 1 }; /* the ids of fields */

static void take_path(void *path, const char *name, size_t length)
{
    g_string_append_len(g_string_truncate(path, 0), name, (gssize)length);
}

static void read_column(tn_thrift *in)
{
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, FILE_PATH, TN_BINARY))
            tn_thrift_name(in);
        else
            tn_thrift_skip(in, at.type);
    }
}

static void read_row_group(tn_thrift *in, GHashTable *rows_by_path)
{
    GString *path = g_string_truncate(in->stream->name_data, 0);
    uint64_t rows = 0;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, COLUMNS, TN_LIST)) {
            for (uint64_t left = tn_thrift_structs(in); left && !in->state; left--)
                read_column(in);
        } else if (tn_field_is(at, ROWS, TN_I64)) {
            rows = tn_thrift_integer(in);
        } else {
            tn_thrift_skip(in, at.type);
        }
    }
    /* Windows writes backslashes. */
    g_strdelimit(path->str, "\\", '/');
    if (!path->len || !tn_path_stays_inside(path->str))
        return;
    uint64_t *sum = g_hash_table_lookup(rows_by_path, path->str);
    if (!sum)
        g_hash_table_insert(rows_by_path, g_strdup(path->str), sum = g_new0(uint64_t, 1));
    *sum = tn_add(*sum, rows);
}

static bool read_summary(tn_stream *stream, uint64_t size, GHashTable *rows_by_path)
{
    const guchar *mark = tn_next(stream, 4);
    if (!mark || memcmp(mark, "PAR1", 4) != 0)
        return false;
    tn_thrift in = {stream, size};
    for (tn_field at = {0}; tn_thrift_field(&in, &at);) {
        if (!tn_field_is(at, ROW_GROUPS, TN_LIST)) {
            tn_thrift_skip(&in, at.type);
            continue;
        }
        for (uint64_t left = tn_thrift_structs(&in); left && !in.state; left--)
            read_row_group(&in, rows_by_path);
    }
    return in.state == TN_THRIFT_SOUND;
}

static void collect(tn_inspection *inspection)
{
    if (!inspection->is_whole || tn_inspection_kind(inspection, SUMMARY) != TN_FILE)
        return;
    g_autofree char *path = tn_path_join(inspection->dir, SUMMARY);
    tn_entry entry;
    tfdsname_error *cause = NULL;
    if (!tn_store_stat(inspection->store, path, &entry, &cause)) {
        tn_inspection_find(inspection, tn_finding_unreadable(path, cause));
        return;
    }
    g_autoptr(GHashTable) rows_by_path =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GString) file_path = g_string_new(NULL);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, inspection->store, path, entry.size, NULL);
    stream.on_name = take_path;
    stream.name_data = file_path;
    /* A damaged summary is found when it is checked as Parquet. */
    bool is_read = read_summary(&stream, entry.size, rows_by_path);
    if (stream.error)
        tn_inspection_find(inspection, tn_finding_unreadable(path, g_steal_pointer(&stream.error)));
    tn_fact_source by = {.path = path,
                         .presence = TN_NEEDED,
                         .if_stale = "delete " SUMMARY " if it is older than the data"};
    GHashTableIter each;
    g_hash_table_iter_init(&each, rows_by_path);
    for (void *name, *rows; is_read && g_hash_table_iter_next(&each, &name, &rows);) {
        tn_shard shard = tn_shard_of(name);
        shard.examples = *(uint64_t *)rows;
        inspection->add_fact(inspection, by, &shard);
    }
}

const tn_witness tn_parquet_summary_witness = {.collect = collect, .applies_below = true};

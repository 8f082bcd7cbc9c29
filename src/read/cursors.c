#include "read/cursors.h"

#include <sys/resource.h>
#include <unistd.h>

#include "base/limits.h"
#include "base/path.h"

/* Open files share a budget of memory. A decoder's needs vary, and a request to a store holds more
 * than memory, so each of those counts as a fixed part of it. */
#define OPEN_BUDGET (128 * TN_MIB)
#define DECODER_COST (OPEN_BUDGET / 16)
#define REQUEST_COST (OPEN_BUDGET / 8)

/* Marks are spread so that they fit, but their arrays double, and each file adds a little. */
#define MOST_MARKS ((uint64_t)2 << 20)
#define MARKS_BUDGET (48 * TN_MIB)

/* A file that is open, or has marks. */
typedef struct {
    uint64_t key;
    tn_cursor *cursor; /* or NULL */
    size_t cost;       /* to the budget of open files, or to that of marks once it is closed */
    GList link;
    tn_marks marks;
} known_file;

struct tn_cursors {
    tn_supply supply;
    GHashTable *files;
    GQueue open; /* the last used first */
    size_t open_cost, marks_cost;
    size_t parts; /* they keep to one of so many parts of each budget */
    uint64_t stride;
    rlim_t most_descriptors;
    known_file *crowding; /* the one open file whose descriptor is past those, or NULL */
    pid_t owner;          /* of the requests; 0 for local files, whose reads share no position */
};

static void free_file(void *data)
{
    known_file *file = data;
    tn_cursor_free(file->cursor);
    g_free(file->marks.starts.bytes);
    g_free(file);
}

tn_cursors *tn_cursors_new(const tfdsname_dataset *dataset, const tn_store *store, tn_watch *watch)
{
    struct rlimit limit;
    tn_cursors *cursors = g_new(tn_cursors, 1);
    *cursors = (tn_cursors){
        .supply = tn_supply_of(dataset, tn_store_share(store, watch), watch),
        .parts = 1,
        .files = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_file),
        .most_descriptors = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? limit.rlim_cur / 2 : 0,
        .owner = tn_scheme_length(dataset->dir) ? getpid() : 0};
    return cursors;
}

void tn_cursors_free(tn_cursors *cursors)
{
    tn_cursors_notice_fork(cursors);
    g_hash_table_unref(cursors->files);
    tn_supply_clear(&cursors->supply);
    tn_store_free(cursors->supply.store);
    g_free(cursors);
}

void tn_cursors_limit(tn_cursors *cursors, uint64_t bytes)
{
    cursors->parts = (size_t)((OPEN_BUDGET + MARKS_BUDGET) / MAX(bytes, TN_WINDOW) + 1);
}

void tn_cursors_remember(tn_cursors *cursors, uint64_t examples)
{
    cursors->stride = examples / (MOST_MARKS / cursors->parts) + 1;
}

static uint64_t key_of(const tn_cursors *cursors, const tn_split *split, uint64_t shard)
{
    /* GLib's hash may look at the low half alone. */
    uint64_t place = (uint64_t)(split - cursors->supply.dataset->splits);
    return place << 32 | (uint32_t)(shard + place * 0x9e3779b9U);
}

/* Keeps the marks of a file that is not open, if it has any and there is room. */
static void shelve(tn_cursors *cursors, known_file *file)
{
    file->cost = sizeof *file + file->marks.starts.room;
    if (file->marks.starts.length &&
        cursors->marks_cost + file->cost <= MARKS_BUDGET / cursors->parts)
        cursors->marks_cost += file->cost;
    else
        g_hash_table_remove(cursors->files, &file->key);
}

static void close_file(tn_cursors *cursors, known_file *file)
{
    g_clear_pointer(&file->cursor, tn_cursor_free);
    g_queue_unlink(&cursors->open, &file->link);
    cursors->open_cost -= file->cost;
    if (cursors->crowding == file)
        cursors->crowding = NULL;
    shelve(cursors, file);
}

void tn_cursors_close(tn_cursors *cursors, tn_cursor *cursor)
{
    uint64_t key = key_of(cursors, cursor->split, cursor->shard);
    close_file(cursors, g_hash_table_lookup(cursors->files, &key));
}

static size_t cost_of(const tn_cursor *cursor)
{
    return MAX(tn_cursor_buffers(cursor) + (cursor->stream.codec ? DECODER_COST : 0),
               cursor->stream.reader.callbacks ? REQUEST_COST : 0);
}

/* A new descriptor is the lowest that is free, so a high one shows that the process is running out,
 * whoever holds the others. Such a file stays open only until the next, which can then take the
 * descriptor of the oldest. */
static void make_room(tn_cursors *cursors, known_file *newest)
{
    const tn_stream *index = newest->cursor->table.index;
    int fd = MAX(newest->cursor->stream.reader.fd, index ? index->reader.fd : -1);
    if (fd >= 0 && (rlim_t)fd >= cursors->most_descriptors) {
        cursors->crowding = newest;
        if (cursors->open.length > 1)
            close_file(cursors, cursors->open.tail->data);
    }
    while (cursors->open.length > 1 && cursors->open_cost > OPEN_BUDGET / cursors->parts)
        close_file(cursors, cursors->open.tail->data);
}

/* Only memory that no other file uses is taken, as closing those could cost more than it saves. */
static void hold_if_going_back(tn_cursors *cursors, known_file *file, uint64_t record)
{
    size_t budget = OPEN_BUDGET / cursors->parts;
    if (!tn_cursor_hold(file->cursor, record, budget - MIN(budget, cursors->open_cost)))
        return;
    cursors->open_cost -= file->cost;
    cursors->open_cost += file->cost = cost_of(file->cursor);
}

tn_cursor *tn_cursors_get(tn_cursors *cursors, const tn_split *split, uint64_t shard,
                          uint64_t record, tn_extent extent, tfdsname_error **error)
{
    uint64_t key = key_of(cursors, split, shard);
    known_file *file = g_hash_table_lookup(cursors->files, &key);
    if (!file) {
        file = g_new(known_file, 1);
        *file = (known_file){.key = key, .link.data = file};
        g_hash_table_insert(cursors->files, &file->key, file);
    }
    file->marks.stride = cursors->stride;
    if (file->cursor) {
        g_queue_unlink(&cursors->open, &file->link);
        g_queue_push_head_link(&cursors->open, &file->link);
        if (extent == TN_SOME_OF_IT)
            tn_cursor_drop_digest(file->cursor);
        hold_if_going_back(cursors, file, record);
        return file->cursor;
    }
    cursors->marks_cost -= file->cost;
    if (cursors->crowding)
        close_file(cursors, cursors->crowding);
    file->cursor =
        tn_cursor_open(&cursors->supply, split, shard, record, extent, &file->marks, error);
    if (!file->cursor) {
        shelve(cursors, file);
        return NULL;
    }
    cursors->open_cost += file->cost = cost_of(file->cursor);
    g_queue_push_head_link(&cursors->open, &file->link);
    make_room(cursors, file);
    return file->cursor;
}

/* Even closing a request could end the parent's, so each is left as it is. The next read makes a
 * new one from the same place. */
void tn_cursors_notice_fork(tn_cursors *cursors)
{
    if (!cursors->owner || cursors->owner == getpid())
        return;
    cursors->owner = getpid();
    cursors->supply.offsets = NULL;
    for (const GList *link = cursors->open.head; link; link = link->next) {
        tn_cursor *cursor = ((known_file *)link->data)->cursor;
        cursor->stream.reader.stream = NULL;
        if (cursor->table.index)
            cursor->table.index->reader.stream = NULL;
    }
}

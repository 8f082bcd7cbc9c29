/* Writes collected rows as a record batch message. */
#include "arrow/rows.h"
#include "formats/arrow.h"

enum { PREFIX = 8, PAIR = 16, VERSION_5 = 4 };

/* Positions in the flatbuffer. Each table follows its vtable, and the two vectors come last. */
enum {
    MESSAGE_VTABLE = 4,
    MESSAGE = 16,
    MESSAGE_HEADER = 20,
    MESSAGE_BODY_LENGTH = 24,
    MESSAGE_VERSION = 32,
    MESSAGE_TYPE = 34,
    BATCH_VTABLE = 36,
    BATCH = 48,
    BATCH_NODES = 52,
    BATCH_LENGTH = 56,
    BATCH_BUFFERS = 64,
    NODES = 68,
};

static void store(guchar *at, uint64_t value, size_t size)
{
    value = GUINT64_TO_LE(value);
    memcpy(at, &value, size);
}

static guchar *store_pair(guchar *at, uint64_t first, uint64_t second)
{
    store(at, first, 8);
    store(at + 8, second, 8);
    return at + PAIR;
}

static void store_vtable(guchar *out, size_t vtable, size_t table, size_t end, const size_t *fields,
                         size_t count)
{
    store(out + vtable, 4 + 2 * count, 2);
    store(out + vtable + 2, end - table, 2);
    for (size_t i = 0; i < count; i++)
        store(out + vtable + 4 + 2 * i, fields[i] - table, 2);
    store(out + table, table - vtable, 4);
}

static void store_tables(guchar *out, uint64_t rows, size_t buffers_at, size_t body)
{
    static const size_t message[] = {MESSAGE_VERSION, MESSAGE_TYPE, MESSAGE_HEADER,
                                     MESSAGE_BODY_LENGTH};
    static const size_t batch[] = {BATCH_LENGTH, BATCH_NODES, BATCH_BUFFERS};
    store(out, MESSAGE, 4);
    store_vtable(out, MESSAGE_VTABLE, MESSAGE, BATCH_VTABLE, message, G_N_ELEMENTS(message));
    store(out + MESSAGE_VERSION, VERSION_5, 2);
    store(out + MESSAGE_TYPE, TN_ARROW_BATCH, 1);
    store(out + MESSAGE_HEADER, BATCH - MESSAGE_HEADER, 4);
    store(out + MESSAGE_BODY_LENGTH, body, 8);
    store_vtable(out, BATCH_VTABLE, BATCH, NODES, batch, G_N_ELEMENTS(batch));
    store(out + BATCH_LENGTH, rows, 8);
    store(out + BATCH_NODES, NODES - BATCH_NODES, 4);
    store(out + BATCH_BUFFERS, buffers_at - BATCH_BUFFERS, 4);
}

static size_t padded(size_t size)
{
    return (size + 7) / 8 * 8;
}

static size_t buffers_of(const tfdsname_arrow_rows *rows, size_t i)
{
    return tn_arrow_array_buffers(tn_arrow_array_at(rows->arrays, rows->sources[i]));
}

static void store_arrays(const tfdsname_arrow_rows *rows, guchar *nodes, guchar *buffers,
                         guchar *body)
{
    size_t at = 0;
    for (size_t i = 0; i < rows->count; i++) {
        const tn_collected *array = &rows->collected[i];
        nodes = store_pair(nodes, array->node.length, array->node.nulls);
        for (size_t j = 0; j < buffers_of(rows, i); j++) {
            size_t length = array->buffers[j].length;
            buffers = store_pair(buffers, at, length);
            if (length)
                memcpy(body + at, array->buffers[j].bytes, length);
            memset(body + at + length, 0, padded(length) - length);
            at += padded(length);
        }
    }
}

size_t tfdsname_arrow_rows_write(const tfdsname_arrow_rows *rows, void *buffer, size_t size)
{
    size_t buffers = 0, body = 0;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t j = 0; j < buffers_of(rows, i); j++, buffers++)
            body += padded(rows->collected[i].buffers[j].length);
    }
    /* A vector starts with its count, and its items are aligned to eight bytes. */
    size_t buffers_at = NODES + PAIR * rows->count + 8, length = buffers_at + 4 + PAIR * buffers;
    if (PREFIX + length + body <= size) {
        guchar *start = memset(buffer, 0, PREFIX + length), *out = start + PREFIX;
        store(start, UINT32_MAX, 4);
        store(start + 4, length, 4);
        store_tables(out, rows->rows, buffers_at, body);
        store(out + NODES, rows->count, 4);
        store(out + buffers_at, buffers, 4);
        store_arrays(rows, out + NODES + 4, out + buffers_at + 4, out + length);
    }
    return PREFIX + length + body;
}

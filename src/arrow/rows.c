/* Reads some rows of uncompressed batches without the rest. Arrow's own library does that only
 * through a memory map, which can't be verified and kills the process if the file shrinks. */
#include "arrow/rows.h"

#include "base/error.h"

enum { VALIDITY, VALUES, DATA };

/* From `start` up to `stop`. */
typedef struct {
    uint64_t start, stop;
} interval;

typedef struct {
    tn_arrow_input input;
    tfdsname_arrow_rows *rows;
    const tfdsname_arrow *arrow;
    const tn_arrow_batch *batch;
    tn_growing scratch;
} cutter;

static bool fail_unseekable(tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_CONFLICT,
                   "these columns can be read only by whole batches");
}

static bool find_sources(const tfdsname_arrow *arrow, const size_t *columns, size_t count,
                         GArray *sources, tfdsname_error **error)
{
    const GArray *arrays = arrow->schema.arrays;
    g_autoptr(GArray) firsts = g_array_new(false, false, sizeof(size_t));
    for (size_t at = 0; at < arrays->len; at = tn_arrow_array_at(arrays, at)->end)
        g_array_append_val(firsts, at);
    for (size_t i = 0; i < count; i++) {
        if (columns[i] >= arrow->schema.columns)
            return tn_fail(error, TFDSNAME_ERROR_RANGE, "there is no column %zu", columns[i]);
        if (columns[i] >= firsts->len || arrow->is_compressed)
            return fail_unseekable(error);
        size_t first = g_array_index(firsts, size_t, columns[i]);
        for (size_t at = first; at < tn_arrow_array_at(arrays, first)->end; at++)
            g_array_append_val(sources, at);
    }
    return true;
}

tfdsname_arrow_rows *tfdsname_arrow_rows_new(const tfdsname_arrow *arrow, const size_t *columns,
                                             size_t count, tfdsname_error **error)
{
    g_autoptr(GArray) sources = g_array_new(false, false, sizeof(size_t));
    if (!find_sources(arrow, columns, count, sources, error))
        return NULL;
    tfdsname_arrow_rows *rows = g_new0(tfdsname_arrow_rows, 1);
    rows->count = sources->len;
    rows->sources = (size_t *)(void *)g_array_free(g_steal_pointer(&sources), false);
    rows->collected = g_new0(tn_collected, rows->count);
    size_t end = 0;
    for (size_t i = 0; i < rows->count; i++)
        end = MAX(end, rows->sources[i] + 1);
    rows->arrays = g_array_new(false, false, sizeof(tn_arrow_array));
    g_array_append_vals(rows->arrays, arrow->schema.arrays->data, (guint)end);
    return rows;
}

void tfdsname_arrow_rows_free(tfdsname_arrow_rows *rows)
{
    if (!rows)
        return;
    for (size_t i = 0; i < rows->count; i++) {
        for (size_t j = 0; j < G_N_ELEMENTS(rows->collected[i].buffers); j++)
            g_free(rows->collected[i].buffers[j].bytes);
    }
    g_array_unref(rows->arrays);
    g_free(rows->collected);
    g_free(rows->sources);
    g_free(rows);
}

static bool damaged(const cutter *c, const char *what)
{
    return tn_fail(c->input.error, TFDSNAME_ERROR_DAMAGED, "%s", what);
}

static bool add_bytes(const cutter *c, size_t buffer, interval bytes, tn_growing *to)
{
    tn_arrow_span span =
        g_array_index(c->arrow->buffers, tn_arrow_span, c->batch->first_buffer + buffer);
    if (bytes.start > bytes.stop || bytes.stop > span.size)
        return damaged(c, "an offset points outside its buffer");
    uint64_t offset = c->batch->body.offset + span.offset + bytes.start;
    return tn_arrow_read(&c->input, offset, bytes.stop - bytes.start, to);
}

static const guchar *show_bytes(cutter *c, size_t buffer, interval bytes)
{
    c->scratch.length = 0;
    return add_bytes(c, buffer, bytes, &c->scratch) ? (const guchar *)c->scratch.bytes : NULL;
}

static interval scaled(interval it, uint64_t factor)
{
    return (interval){tn_multiply(it.start, factor), tn_multiply(it.stop, factor)};
}

/* Makes room for `count` bits. The new ones are set, as are the spare ones of the last byte. */
static bool grow_bits(const cutter *c, tn_growing *bits, uint64_t count)
{
    uint64_t more = (count + 7) / 8 - bits->length;
    if (more > SIZE_MAX / 2 || !tn_reserve(bits, (size_t)more))
        return tn_arrow_fail_memory(c->input.error);
    memset(bits->bytes + bits->length, 0xff, (size_t)more);
    bits->length += (size_t)more;
    return true;
}

/* Adds bits after the first `have`, and counts the zeros among them. */
static bool add_bits(cutter *c, size_t buffer, interval it, tn_growing *to, uint64_t have,
                     uint64_t *zeros)
{
    uint64_t count = it.stop - it.start;
    const guchar *bits = show_bytes(c, buffer, (interval){it.start / 8, (it.stop + 7) / 8});
    if (!bits || !grow_bits(c, to, have + count))
        return false;
    for (uint64_t from = it.start % 8, at = have; at < have + count; from++, at++) {
        if (bits[from / 8] >> from % 8 & 1)
            continue;
        ((guchar *)to->bytes)[at / 8] ^= (guchar)(1U << at % 8);
        ++*zeros;
    }
    return true;
}

static bool add_validity(cutter *c, const tn_arrow_array *array, tn_arrow_node node, interval it,
                         tn_collected *to)
{
    tn_growing *bits = &to->buffers[VALIDITY];
    if (node.nulls)
        return add_bits(c, array->buffer, it, bits, to->node.length, &to->node.nulls);
    return !bits->length || grow_bits(c, bits, to->node.length + it.stop - it.start);
}

/* Adds offsets that go on from the last one, and gives the stretch that they referred to. */
static bool add_offsets(cutter *c, const tn_arrow_array *array, interval it, tn_growing *to,
                        interval *below)
{
    size_t size = (size_t)array->width / 8;
    uint64_t most = size == 4 ? INT32_MAX : INT64_MAX, zero = 0;
    const guchar *stored =
        show_bytes(c, array->buffer + VALUES, scaled((interval){it.start, it.stop + 1}, size));
    if (!stored)
        return false;
    if (!tn_reserve(to, c->scratch.length))
        return tn_arrow_fail_memory(c->input.error);
    if (!to->length)
        tn_append(to, &zero, size);
    uint64_t base = tn_load((guchar *)to->bytes + to->length - size, size);
    below->start = below->stop = tn_load(stored, size);
    for (size_t at = size; at < c->scratch.length; at += size) {
        uint64_t next = tn_load(stored + at, size);
        if (next < below->stop || next > most)
            return damaged(c, "its offsets are out of order");
        below->stop = next;
        uint64_t moved = base + next - below->start;
        if (moved > most)
            return tn_fail(c->input.error, TFDSNAME_ERROR_LIMIT,
                           "these rows are over the limit of one batch");
        tn_append(to, &moved, size);
    }
    return true;
}

/* Adds the buffers after the first, and gives the values of the children that they refer to. */
static bool add_values(cutter *c, const tn_arrow_array *array, interval it, tn_collected *to,
                       interval *below)
{
    tn_growing *values = &to->buffers[VALUES];
    uint64_t zeros = 0;
    switch (array->kind) {
    case TN_ARRAY_FIXED:
        if (array->width == 1)
            return add_bits(c, array->buffer + VALUES, it, values, to->node.length, &zeros);
        return add_bytes(c, array->buffer + VALUES, scaled(it, array->width / 8), values);
    case TN_ARRAY_BYTES:
        return add_offsets(c, array, it, values, below) &&
               add_bytes(c, array->buffer + DATA, *below, &to->buffers[DATA]);
    case TN_ARRAY_LIST:
        return add_offsets(c, array, it, values, below);
    case TN_ARRAY_FIXED_LIST:
        *below = scaled(it, array->width);
        return true;
    default:
        *below = it;
        return true;
    }
}

static tn_arrow_node node_of(const cutter *c, size_t number)
{
    return g_array_index(c->arrow->nodes, tn_arrow_node, c->batch->first_node + number);
}

/* Adds values of array `number` and its descendants, which are collected from `to` on. */
/* NOLINTNEXTLINE(misc-no-recursion): a schema's depth is bounded */
static bool add_array(cutter *c, size_t number, interval it, tn_collected *to)
{
    const tn_arrow_array *array = tn_arrow_array_at(c->rows->arrays, number);
    tn_arrow_node node = node_of(c, number);
    uint64_t count = it.stop - it.start;
    if (it.stop > node.length || node.length > INT64_MAX || count > INT64_MAX - to->node.length)
        return damaged(c, "an offset points outside its array");
    if (!count) /* an empty array need not have offsets */
        return true;
    interval below = {0};
    if (array->kind == TN_ARRAY_NULL)
        to->node.nulls += count;
    else if (!add_validity(c, array, node, it, to) || !add_values(c, array, it, to, &below))
        return false;
    to->node.length += count;
    for (size_t at = number + 1; at < array->end;
         at = tn_arrow_array_at(c->rows->arrays, at)->end) {
        if (!add_array(c, at, below, to + (at - number)))
            return false;
    }
    return true;
}

static bool add_from_batch(cutter *c, interval it)
{
    const tn_arrow_schema *schema = &c->arrow->schema;
    size_t nodes = c->batch->nodes, buffers = c->batch->buffers;
    if (nodes < schema->arrays->len || buffers < schema->buffers ||
        (schema->is_whole && (nodes > schema->arrays->len || buffers > schema->buffers)))
        return damaged(c, "the batch does not fit the schema");
    if (!tn_arrow_require_buffers(c->batch, c->input.error))
        return false;
    for (size_t i = 0; i < c->rows->count;) {
        size_t column = c->rows->sources[i];
        if (node_of(c, column).length != c->batch->rows)
            return damaged(c, "a column is not as long as its batch");
        if (!add_array(c, column, it, &c->rows->collected[i]))
            return false;
        i += tn_arrow_array_at(c->rows->arrays, column)->end - column;
    }
    return true;
}

static bool has_same_arrays(const GArray *wanted, const GArray *arrays)
{
    for (size_t i = 0; i < MIN(wanted->len, arrays->len); i++) {
        const tn_arrow_array *a = tn_arrow_array_at(wanted, i), *b = tn_arrow_array_at(arrays, i);
        if (a->kind != b->kind || a->width != b->width || a->end != b->end)
            return false;
    }
    return wanted->len <= arrays->len;
}

/* The last batch that starts by that row, which passes over empty ones. */
static const tn_arrow_batch *batch_of(const tfdsname_arrow *arrow, uint64_t row)
{
    const tn_arrow_batch *all = &g_array_index(arrow->batches, tn_arrow_batch, 0);
    size_t low = 0, high = arrow->batches->len;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(all[middle].first_row <= row ? &low : &high) = middle;
    }
    return &all[low];
}

bool tfdsname_arrow_rows_add(tfdsname_arrow_rows *rows, const tfdsname_arrow *arrow,
                             tfdsname_read_at_fn *read, void *data, uint64_t first, uint64_t count,
                             tfdsname_error **error)
{
    uint64_t end = tn_add(first, count);
    if (end > arrow->rows)
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "it has only %" PRIu64 " rows", arrow->rows);
    if (arrow->is_compressed)
        return fail_unseekable(error);
    if (!has_same_arrays(rows->arrays, arrow->schema.arrays))
        return tn_fail(error, TFDSNAME_ERROR_CONFLICT, "its columns have other types");
    cutter c = {.input = {read, data, error}, .rows = rows, .arrow = arrow};
    bool is_added = true;
    while (is_added && first < end) {
        c.batch = batch_of(arrow, first);
        interval it = {first - c.batch->first_row, MIN(end - c.batch->first_row, c.batch->rows)};
        is_added = add_from_batch(&c, it);
        first = c.batch->first_row + it.stop;
    }
    g_free(c.scratch.bytes);
    rows->rows += count;
    return is_added;
}

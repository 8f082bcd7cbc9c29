#include "arrow/batches.h"

#include "base/error.h"
#include "formats/arrow.h"

enum { USUAL_HEADER = 4096, PAIR = 16 };

typedef struct {
    tn_arrow_span message;
    uint64_t id;
    size_t replaced_by; /* the number of a later one, or SIZE_MAX */
} dictionary;

typedef struct {
    tn_arrow_input input;
    uint64_t size;
    tn_growing header;
    tfdsname_arrow *arrow;
} parser;

/* It lasts until the next one is read. */
typedef struct {
    tn_arrow_message it;
    tn_flat in;
    tn_arrow_span whole, body;
} message;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_arrow, tfdsname_arrow_free)

bool tn_arrow_fail_memory(tfdsname_error **error)
{
    return tn_fail_memory(error, "it");
}

bool tn_arrow_read(const tn_arrow_input *input, uint64_t offset, uint64_t size, tn_growing *to)
{
    if (!size)
        return true;
    if (size > SIZE_MAX / 2 || !tn_reserve(to, (size_t)size))
        return tn_arrow_fail_memory(input->error);
    int64_t got =
        input->read(input->data, offset, to->bytes + to->length, (size_t)size, input->error);
    if (got < 0)
        return false;
    to->length += (size_t)got;
    return (uint64_t)got == size || tn_fail(input->error, TFDSNAME_ERROR_DAMAGED, "it ends early");
}

static bool fail_at(const parser *p, uint64_t offset, const char *what)
{
    return tn_fail(p->input.error, TFDSNAME_ERROR_DAMAGED, "the message at byte %" PRIu64 " %s",
                   offset, what);
}

/* Makes `header` at least `size` bytes from `offset`, of which it may have the first already. */
static bool extend(parser *p, uint64_t offset, uint64_t size)
{
    size_t have = p->header.length;
    return size <= have || tn_arrow_read(&p->input, offset + have, size - have, &p->header);
}

static const guchar *fetch(parser *p, uint64_t offset, uint64_t size)
{
    p->header.length = 0;
    if (!extend(p, offset, size))
        return NULL;
    return size ? (const guchar *)p->header.bytes : (const guchar *)"";
}

static bool read_message(parser *p, uint64_t at, message *out)
{
    *out = (message){.it.type = TN_ARROW_END_MARKER};
    if (at >= p->size)
        return true;
    const guchar *bytes = fetch(p, at, MIN(USUAL_HEADER, p->size - at));
    if (!bytes)
        return false;
    tn_stream start = tn_excerpt(bytes, p->header.length, 0);
    uint64_t length;
    if (tn_arrow_read_prefix(&start, tn_arrow_is_legacy(&start), &length) != TN_WHOLE)
        return fail_at(p, at, "is damaged");
    if (!length)
        return true;
    uint64_t header = start.offset + length;
    if (header > p->size - at)
        return fail_at(p, at, "ends past the end of the file");
    if (!extend(p, at, header))
        return false;
    out->in = (tn_flat){(guchar *)p->header.bytes + start.offset, (size_t)length, length, TN_WHOLE};
    out->it = tn_arrow_parse_message(&out->in);
    if (out->in.is != TN_WHOLE)
        return fail_at(p, at, "is damaged, or of an unknown kind");
    out->whole = (tn_arrow_span){at, header + out->it.body};
    out->body = (tn_arrow_span){at + header, out->it.body};
    return out->whole.size <= p->size - at || fail_at(p, at, "ends past the end of the file");
}

/* Adds a vector of structures that are two numbers each, and gives their count. */
static size_t add_pairs(tn_flat *in, uint64_t table, unsigned slot, GArray *to)
{
    uint64_t at, count = tn_flat_vector(in, table, slot, PAIR, &at);
    for (uint64_t i = 0; i < count; i++, at += PAIR) {
        uint64_t pair[] = {tn_flat_load(in, at, 8), tn_flat_load(in, at + 8, 8)};
        g_array_append_vals(to, pair, 1);
    }
    return (size_t)count;
}

static bool add_batch(parser *p, message *found)
{
    tfdsname_arrow *arrow = p->arrow;
    tn_arrow_batch batch = {.message = found->whole,
                            .body = found->body,
                            .first_row = arrow->rows,
                            .rows = found->it.rows,
                            .first_node = arrow->nodes->len,
                            .first_buffer = arrow->buffers->len,
                            .dictionaries = arrow->dictionaries->len};
    batch.nodes = add_pairs(&found->in, found->it.header, 1, arrow->nodes);
    batch.buffers = add_pairs(&found->in, found->it.header, 2, arrow->buffers);
    for (size_t i = batch.first_buffer; i < arrow->buffers->len; i++) {
        tn_arrow_span buffer = g_array_index(arrow->buffers, tn_arrow_span, i);
        if (buffer.size && tn_add(buffer.offset, buffer.size) > batch.body.size)
            batch.has_stray_buffer = true;
    }
    if (tn_flat_child(&found->in, found->it.header, 3))
        arrow->is_compressed = true;
    arrow->rows += batch.rows;
    g_array_append_val(arrow->batches, batch);
    return (found->in.is == TN_WHOLE && arrow->rows <= INT64_MAX) ||
           fail_at(p, found->whole.offset, "is damaged");
}

static bool add_dictionary(parser *p, message *found)
{
    GArray *all = p->arrow->dictionaries;
    dictionary new = {found->whole, tn_flat_number(&found->in, found->it.header, 0, 8, 0),
                      SIZE_MAX};
    bool is_delta = tn_flat_number(&found->in, found->it.header, 2, 1, 0);
    for (guint i = all->len; !is_delta && i--;) {
        dictionary *old = &g_array_index(all, dictionary, i);
        if (old->id != new.id)
            continue;
        if (old->replaced_by != SIZE_MAX)
            break;
        old->replaced_by = all->len;
    }
    g_array_append_val(all, new);
    return found->in.is == TN_WHOLE || fail_at(p, found->whole.offset, "is damaged");
}

static bool add_message(parser *p, message *found)
{
    if (found->it.type == TN_ARROW_SCHEMA)
        return fail_at(p, found->whole.offset, "is no batch");
    return found->it.type == TN_ARROW_BATCH ? add_batch(p, found) : add_dictionary(p, found);
}

static bool parse_stream(parser *p)
{
    message found;
    if (!read_message(p, 0, &found))
        return false;
    if (found.it.type != TN_ARROW_SCHEMA)
        return fail_at(p, 0, "is no schema");
    p->arrow->schema = tn_arrow_parse_schema(&found.in, found.it.header);
    p->arrow->schema_message = found.whole;
    if (found.in.is != TN_WHOLE)
        return fail_at(p, 0, "is damaged");
    while (read_message(p, found.whole.offset + found.whole.size, &found)) {
        if (found.it.type == TN_ARROW_END_MARKER)
            return true;
        if (!add_message(p, &found))
            return false;
    }
    return false;
}

/* Adds the messages of a footer's vector, which all have that type. */
static bool add_blocks(parser *p, tn_flat *footer, uint64_t vector, uint64_t type)
{
    uint64_t count = vector ? tn_flat_load(footer, vector, 4) : 0, total = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t at = tn_flat_load(footer, vector + 4 + i * TN_ARROW_BLOCK, 8);
        message found;
        if (footer->is != TN_WHOLE)
            break;
        if (!read_message(p, at, &found))
            return false;
        /* Blocks that overlap would let a small file take any amount of memory. */
        total += found.whole.size;
        if (found.it.type != type || total > p->size)
            return fail_at(p, at, "is not what the footer says");
        if (!add_message(p, &found))
            return false;
    }
    return footer->is == TN_WHOLE ||
           tn_fail(p->input.error, TFDSNAME_ERROR_DAMAGED, "its footer is damaged");
}

static bool parse_file(parser *p)
{
    const guchar *tail = NULL;
    uint64_t start = 0, end = p->size - TN_ARROW_TAIL;
    if (p->size >= TN_ARROW_HEAD + TN_ARROW_TAIL && !(tail = fetch(p, end, TN_ARROW_TAIL)))
        return false;
    tn_verdict verdict = tn_arrow_find_footer(tail, p->size, &start);
    if (verdict.is != TN_WHOLE)
        return tn_fail(p->input.error, TFDSNAME_ERROR_DAMAGED, "%s", verdict.what);
    if (!fetch(p, start, end - start))
        return false;
    g_autofree char *bytes = p->header.bytes;
    p->header = (tn_growing){0};
    tn_flat in = {(guchar *)bytes, (size_t)(end - start), end - start, TN_WHOLE};
    tn_arrow_footer footer = tn_arrow_parse_footer(&in);
    p->arrow->schema = tn_arrow_parse_schema(&in, footer.schema);
    return add_blocks(p, &in, footer.dictionaries, TN_ARROW_DICTIONARY) &&
           add_blocks(p, &in, footer.batches, TN_ARROW_BATCH);
}

static bool parse(parser *p)
{
    size_t length = strlen(TN_ARROW_MARK);
    const guchar *head = fetch(p, 0, MIN(length, p->size));
    if (!head)
        return false;
    bool is_file = p->size >= length && memcmp(head, TN_ARROW_MARK, length) == 0;
    return is_file ? parse_file(p) : parse_stream(p);
}

tfdsname_arrow *tfdsname_arrow_new(tfdsname_read_at_fn *read, void *data, uint64_t size,
                                   tfdsname_error **error)
{
    g_autoptr(tfdsname_arrow) arrow = g_new0(tfdsname_arrow, 1);
    arrow->batches = g_array_new(false, false, sizeof(tn_arrow_batch));
    arrow->dictionaries = g_array_new(false, false, sizeof(dictionary));
    arrow->nodes = g_array_new(false, false, sizeof(tn_arrow_node));
    arrow->buffers = g_array_new(false, false, sizeof(tn_arrow_span));
    parser p = {.input = {read, data, error}, .size = size, .arrow = arrow};
    bool is_parsed = parse(&p);
    g_free(p.header.bytes);
    return is_parsed ? g_steal_pointer(&arrow) : NULL;
}

void tfdsname_arrow_free(tfdsname_arrow *arrow)
{
    if (!arrow)
        return;
    g_clear_pointer(&arrow->schema.arrays, g_array_unref);
    g_array_unref(arrow->batches);
    g_array_unref(arrow->dictionaries);
    g_array_unref(arrow->nodes);
    g_array_unref(arrow->buffers);
    g_free(arrow);
}

bool tfdsname_arrow_batch(const tfdsname_arrow *arrow, size_t batch, uint64_t *rows, uint64_t *size)
{
    if (batch >= arrow->batches->len)
        return false;
    const tn_arrow_batch *it = &g_array_index(arrow->batches, tn_arrow_batch, batch);
    *rows = it->rows;
    *size = it->message.size;
    return true;
}

bool tn_arrow_require_buffers(const tn_arrow_batch *batch, tfdsname_error **error)
{
    return !batch->has_stray_buffer ||
           tn_fail(error, TFDSNAME_ERROR_DAMAGED, "a buffer lies outside its batch");
}

static size_t put_range(uint64_t (*ranges)[2], size_t most, size_t count, tn_arrow_span span)
{
    if (count < most) {
        ranges[count][0] = span.offset;
        ranges[count][1] = span.size;
    }
    return count + 1;
}

size_t tfdsname_arrow_messages(const tfdsname_arrow *arrow, size_t batch, uint64_t (*ranges)[2],
                               size_t most, tfdsname_error **error)
{
    if (batch >= arrow->batches->len)
        return tn_fail(error, TFDSNAME_ERROR_RANGE, "there is no batch %zu", batch);
    const tn_arrow_batch *it = &g_array_index(arrow->batches, tn_arrow_batch, batch);
    if (!tn_arrow_require_buffers(it, error))
        return 0;
    size_t count =
        arrow->schema_message.size ? put_range(ranges, most, 0, arrow->schema_message) : 0;
    for (size_t i = 0; i < it->dictionaries; i++) {
        const dictionary *one = &g_array_index(arrow->dictionaries, dictionary, i);
        if (one->replaced_by >= it->dictionaries)
            count = put_range(ranges, most, count, one->message);
    }
    return put_range(ranges, most, count, it->message);
}

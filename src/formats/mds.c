/*
 * MDS shards and LitData chunks: a count, the offset of each example and of the end, and the
 * examples. MDS has JSON between the offsets and the examples.
 */
#include "base/json.h"
#include "base/limits.h"
#include "container/container.h"

enum { NUMBER = 4, HEAD = 2 * NUMBER, RSA_BLOCK = 256 };

static const char cut_in_table[] = "the file ends inside its table of offsets";

static uint64_t end_of_table(const guchar *head)
{
    return HEAD + NUMBER * tn_load(head, NUMBER);
}

/* There is no mark. This only keeps a count such as 35,615 from passing for that of gzip. */
static bool starts(const guchar *bytes, size_t length)
{
    if (length < TN_SNIFFED || !tn_gzip.starts(bytes, length))
        return false;
    uint64_t last = end_of_table(bytes);
    for (size_t at = NUMBER; at < TN_SNIFFED; at += NUMBER) {
        if (tn_load(bytes + at, NUMBER) < last)
            return false;
        last = tn_load(bytes + at, NUMBER);
    }
    return true;
}

/* The counts take nothing from the stream. */
static tn_verdict count_mds(tn_stream *stream)
{
    const guchar *head;
    size_t length = tn_peek(stream, HEAD, &head);
    if (length < HEAD)
        return tn_damage(TN_TRUNCATED, length, cut_in_table);
    if (tn_load(head + NUMBER, NUMBER) < end_of_table(head))
        return tn_damage(TN_CORRUPT, 0, "its count of examples does not fit its first offset");
    return tn_whole(tn_load(head, NUMBER));
}

static tn_verdict count_litdata(tn_stream *stream)
{
    const guchar *head;
    size_t length = tn_peek(stream, RSA_BLOCK + 1, &head);
    if (length < HEAD || tn_load(head + NUMBER, NUMBER) == end_of_table(head))
        return count_mds(stream);
    /* A chunk that is encrypted as a whole is a Fernet token, or one block of RSA. */
    if (tn_starts_with(stream, "gAAAAA") || length == RSA_BLOCK)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return tn_damage(TN_CORRUPT, 0, "its count of examples does not fit its first offset");
}

static tn_verdict verify_table(tn_stream *stream, tn_verdict counted)
{
    if (counted.is != TN_WHOLE)
        return counted;
    uint64_t first = tn_load(tn_next(stream, HEAD) + NUMBER, NUMBER);
    uint64_t end = first;
    const guchar *bytes;
    /* A quick check reads the last offset only. */
    for (uint64_t i = stream->is_quick && counted.examples ? counted.examples - 1 : 0;
         i < counted.examples; i++) {
        bool is_reached = !stream->is_quick || tn_seek(stream, HEAD + NUMBER * i);
        if (!is_reached || !(bytes = tn_next(stream, NUMBER)))
            return tn_damage(TN_TRUNCATED, tn_stream_length(stream), cut_in_table);
        /* Two may be equal, as an example may be empty. */
        if (tn_load(bytes, NUMBER) < end)
            return tn_damage(TN_CORRUPT, stream->offset - NUMBER,
                             "an offset is smaller than the one before it");
        end = tn_load(bytes, NUMBER);
    }
    if (first > stream->offset && tn_peek(stream, 1, &bytes) && *bytes != '{')
        return tn_damage(TN_CORRUPT, stream->offset, "no JSON follows its table of offsets");
    uint64_t size = tn_stream_length(stream);
    if (size < end)
        return tn_damage(TN_TRUNCATED, size, "the file ends before its last example does");
    return size > end ? tn_damage(TN_CORRUPT, end, "bytes follow its last example") : counted;
}

static tn_verdict verify_mds(tn_stream *stream)
{
    return verify_table(stream, count_mds(stream));
}

static tn_verdict verify_litdata(tn_stream *stream)
{
    tn_verdict counted = count_litdata(stream);
    tn_verdict verdict = verify_table(stream, counted);
    /* LitData lets offsets wrap at 4 GiB, which its TokensLoader survives by not reading them. */
    if (counted.is == TN_WHOLE && verdict.is == TN_CORRUPT && tn_stream_length(stream) > UINT32_MAX)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return verdict;
}

static tn_verdict find_tokens(tn_stream *stream, tn_tokens *tokens)
{
    tn_verdict verdict = count_litdata(stream);
    if (verdict.is == TN_WHOLE)
        tokens->start = HEAD + NUMBER * verdict.examples;
    return verdict.is == TN_UNVERIFIED ? tn_damage(TN_UNVERIFIED, 0, "it is encrypted") : verdict;
}

static uint64_t bound(const tn_table *table, uint64_t i)
{
    return tn_load((const guchar *)table->bounds.bytes + NUMBER * i, NUMBER);
}

/* Copies `length` bytes as they come, so that a wrong count can't claim memory. */
static tn_verdict take_into(tn_stream *stream, uint64_t length, tn_growing *to)
{
    const guchar *bytes;
    for (size_t shown; to->length < length; tn_take(stream, shown)) {
        shown = tn_peek(stream, 1, &bytes);
        if (!(shown = (size_t)MIN(shown, length - to->length)))
            return tn_damage(TN_TRUNCATED, stream->offset, "the file ends before its examples");
        if (!tn_append(to, bytes, shown))
            return tn_no_memory();
    }
    return tn_whole(0);
}

/* The offsets are held whole, as going back to them would start a compression over. */
static tn_verdict read_bounds(tn_stream *stream, tn_verdict counted, tn_table *table)
{
    if (counted.is != TN_WHOLE)
        return counted;
    tn_take(stream, NUMBER);
    table->count = counted.examples;
    tn_verdict verdict = take_into(stream, NUMBER * (table->count + 1), &table->bounds);
    if (verdict.is != TN_WHOLE)
        return verdict;
    for (uint64_t i = 0; i < table->count; i++) {
        if (bound(table, i + 1) < bound(table, i))
            return tn_damage(TN_CORRUPT, 0, "an offset is smaller than the one before it");
    }
    table->end = bound(table, table->count);
    return !stream->codec && table->end != tn_stream_length(stream)
               ? tn_damage(TN_CORRUPT, 0, "the file does not end where its last example does")
               : counted;
}

static tn_verdict locate(tn_table *table, uint64_t example, uint64_t *start, uint64_t *end)
{
    *start = bound(table, example);
    *end = bound(table, example + 1);
    return tn_whole(1);
}

static tn_verdict read_litdata_table(tn_stream *stream, tn_table *table)
{
    tn_verdict counted = count_litdata(stream);
    return counted.is == TN_UNVERIFIED ? tn_damage(TN_UNVERIFIED, 0, "the file is encrypted")
                                       : read_bounds(stream, counted, table);
}

/* Each column is kept as a part. Its length is SIZE_MAX if each sample gives its own. */
static tn_verdict read_columns(const tn_json *root, tn_table *table)
{
    const tn_verdict bad = tn_damage(TN_CORRUPT, 0, "its JSON does not describe its columns");
    const tn_json *names = tn_json_get(root, "column_names");
    const tn_json *types = tn_json_get(root, "column_encodings");
    const tn_json *sizes = tn_json_get(root, "column_sizes");
    if (!tn_json_is(names, TN_JSON_LIST) || !tn_json_is(types, TN_JSON_LIST) ||
        !tn_json_is(sizes, TN_JSON_LIST) || types->length != names->length ||
        sizes->length != names->length)
        return bad;
    for (size_t i = 0; i < names->length; i++) {
        const char *name = tn_json_text(&names->items[i]);
        const char *type = tn_json_text(&types->items[i]);
        uint64_t size = 0;
        if (!name || !type ||
            !(tn_json_is(&sizes->items[i], TN_JSON_NULL) ||
              tn_json_count(&sizes->items[i], &size)) ||
            size >= UINT32_MAX)
            return bad;
        tn_named_part column = {.name = table->texts.length,
                                .type = table->texts.length + strlen(name) + 1,
                                .length = size ? (size_t)size : SIZE_MAX,
                                .has_type = true};
        if (!tn_append(&table->texts, name, strlen(name) + 1) ||
            !tn_append(&table->texts, type, strlen(type) + 1) ||
            !tn_append(&table->columns, &column, sizeof column))
            return tn_no_memory();
    }
    return tn_whole(table->count);
}

static tn_verdict read_mds_table(tn_stream *stream, tn_table *table)
{
    tn_verdict verdict = read_bounds(stream, count_mds(stream), table);
    if (verdict.is != TN_WHOLE)
        return verdict;
    uint64_t length = bound(table, 0) - stream->offset;
    if (length > 16 * TN_MIB)
        return tn_damage(TN_UNVERIFIED, 0, "its JSON is over the limit of 16 MiB");
    tn_growing text = {0};
    verdict = take_into(stream, length, &text);
    g_autofree char *bytes = text.bytes;
    if (verdict.is != TN_WHOLE)
        return verdict;
    g_autoptr(tn_json_doc) doc =
        bytes ? tn_json_parse(bytes, text.length, stream->reader.path, NULL, NULL) : NULL;
    return doc ? read_columns(tn_json_root(doc), table)
               : tn_damage(TN_CORRUPT, 0, "no JSON follows its table of offsets");
}

/* A sample has the length of each column that has no fixed one, and then the columns. */
static tn_verdict name_columns(const tn_table *table, tn_example *example)
{
    const tn_verdict bad = tn_damage(TN_CORRUPT, 0, "the lengths of its columns do not add up");
    if (!tn_example_add(example, &example->texts, table->texts.bytes, table->texts.length) ||
        !tn_example_add(example, &example->parts, table->columns.bytes, table->columns.length))
        return tn_no_memory();
    uint64_t at = 0;
    for (size_t i = 0; i < tn_part_count(example); i++) {
        tn_named_part *part = tn_part_at(example, i);
        if (part->length != SIZE_MAX)
            continue;
        if (at + NUMBER > example->length)
            return bad;
        part->length = (size_t)tn_load(example->bytes + at, NUMBER);
        at += NUMBER;
    }
    for (size_t i = 0; i < tn_part_count(example); i++) {
        tn_part_at(example, i)->at = (size_t)at;
        at += tn_part_at(example, i)->length;
    }
    return at == example->length ? tn_whole(1) : bad;
}

const tn_container tn_mds = {
    .name = "mds",
    .extensions = {"mds"},
    .starts = starts,
    .verify = verify_mds,
    .has_opaque_data = true,
    .count = count_mds,
    .read_table = read_mds_table,
    .locate = locate,
    .name_parts = name_columns,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
const tn_container tn_litdata = {
    .name = "litdata",
    .starts = starts,
    .verify = verify_litdata,
    .has_opaque_data = true,
    .count = count_litdata,
    .read_table = read_litdata_table,
    .locate = locate,
    .find_tokens = find_tokens,
    .has_listed_tokens = true,
    .has_examples = true,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};

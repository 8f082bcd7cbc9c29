/*
 * Megatron's indexed datasets. The .bin is bare tokens. The .idx has a header, the length of each
 * sequence, the offset of each, the marks between documents, and in multimodal data a mode for each
 * sequence. fairseq, where the format comes from, has no marks and no count of them.
 */
#include "base/number.h"
#include "container/container.h"

#define MARK "MMIDIDX\0\0"

enum { MARK_LENGTH = 9, TYPE_AT = 17, SEQUENCES_AT = 18, MARKS_AT = 26, HEAD = 34 };
enum { LENGTH = 4, NUMBER = 8 };

static const char cut[] = "the file ends before its tables do";
static const char misplaced[] = "its offsets do not follow from its lengths";

typedef struct {
    const tn_dtype *dtype;
    uint64_t sequences, marks;
    uint64_t lengths_at, offsets_at;
    uint64_t data_bytes; /* that the .bin must have */
} tables;

static bool starts(const guchar *bytes, size_t length)
{
    return length >= 4 && memcmp(bytes, MARK, MIN(length, MARK_LENGTH)) == 0;
}

/* Forks disagree on which of 6 and 7 is the float of 32 bits, so those are not here. */
static const tn_dtype *integer_type(unsigned code)
{
    static const char *const names[] = {[1] = "u1", "i1", "i2", "i4", "i8", [8] = "u2", "u4", "u8"};
    return code < G_N_ELEMENTS(names) && names[code] ? tn_dtype_named(names[code]) : NULL;
}

static bool load_at(tn_stream *index, uint64_t offset, size_t size, uint64_t *value)
{
    const guchar *bytes = tn_seek(index, offset) ? tn_next(index, size) : NULL;
    *value = bytes ? tn_load(bytes, size) : 0;
    return bytes != NULL;
}

/* Reads the header and the last sequence, and holds the file to its size. */
static tn_verdict read_ends(tn_stream *index, tables *t)
{
    const guchar *head;
    size_t length = tn_peek(index, HEAD, &head);
    if (memcmp(head, MARK, MIN(length, MARK_LENGTH)) != 0)
        return tn_damage(TN_CORRUPT, 0, "it does not start as a Megatron index does");
    if (length < MARKS_AT)
        return tn_damage(TN_TRUNCATED, length, cut);
    unsigned code = head[TYPE_AT];
    bool is_float = code == 6 || code == 7;
    t->dtype = is_float ? tn_dtype_named(code == 6 ? "f8" : "f4") : integer_type(code);
    if (tn_load(head + MARK_LENGTH, NUMBER) != 1 || !t->dtype)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    t->sequences = tn_load(head + SEQUENCES_AT, NUMBER);
    t->marks = length >= HEAD ? tn_load(head + MARKS_AT, NUMBER) : 0;

    uint64_t size = tn_stream_length(index);
    uint64_t rows = tn_multiply(t->sequences, LENGTH + NUMBER);
    t->lengths_at = t->sequences && size == tn_add(MARKS_AT, rows) ? MARKS_AT : HEAD;
    t->marks = t->lengths_at == HEAD ? t->marks : 0;
    uint64_t end = tn_add(tn_add(t->lengths_at, rows), tn_multiply(t->marks, NUMBER));
    if (size < end || (size > end && size - end < t->sequences))
        return tn_damage(TN_TRUNCATED, size, cut);
    if (size > end + t->sequences)
        return tn_damage(TN_CORRUPT, end, "bytes follow its tables");
    t->offsets_at = t->lengths_at + LENGTH * t->sequences;
    if (!t->sequences)
        return tn_whole(0);

    uint64_t first, second = 0, last, offset;
    if (is_float && t->sequences > 1 && load_at(index, t->lengths_at, LENGTH, &first) &&
        load_at(index, t->offsets_at + NUMBER, NUMBER, &second) && first)
        t->dtype = tn_dtype_named(second == 4 * first ? "f4" : "f8");
    else if (is_float)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    if (!load_at(index, t->offsets_at - LENGTH, LENGTH, &last) ||
        !load_at(index, t->lengths_at + rows - NUMBER, NUMBER, &offset))
        return tn_damage(TN_TRUNCATED, size, cut);
    t->data_bytes = tn_add(offset, last * t->dtype->size);
    return tn_whole(t->sequences);
}

/* Each offset must be the sum of the lengths before it. The two tables lie far apart, so each is
 * folded into one number, which any single change alters. */
static uint64_t fold(uint64_t sum, uint64_t value)
{
    return sum * UINT64_C(0x9e3779b97f4a7c15) + value;
}

/* The size of the .bin rests on the last offset, so a quick check holds that to the one before. */
static bool last_offset_follows(tn_stream *index, const tables *t)
{
    uint64_t length = 0, before = 0, last = 0;
    if (t->sequences > 1) {
        load_at(index, t->offsets_at - LENGTH - LENGTH, LENGTH, &length);
        load_at(index, t->offsets_at + NUMBER * (t->sequences - 2), NUMBER, &before);
    }
    if (t->sequences)
        load_at(index, t->offsets_at + NUMBER * (t->sequences - 1), NUMBER, &last);
    return last <= INT64_MAX && last == tn_add(before, length * t->dtype->size);
}

static tn_verdict read_tables(tn_stream *index, tables *t)
{
    tn_verdict verdict = read_ends(index, t);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (index->is_quick)
        return last_offset_follows(index, t) ? verdict
                                             : tn_damage(TN_CORRUPT, t->offsets_at, misplaced);
    uint64_t implied = 0, stated = 0, offset = 0, mark = 0;
    const guchar *bytes;
    bool is_read = tn_seek(index, t->lengths_at);
    for (uint64_t i = 0; is_read && i < t->sequences; i++) {
        is_read = (bytes = tn_next(index, LENGTH)) != NULL;
        implied = fold(implied, offset);
        offset += is_read ? tn_load(bytes, LENGTH) * t->dtype->size : 0;
    }
    for (uint64_t i = 0; is_read && i < t->sequences; i++) {
        is_read = (bytes = tn_next(index, NUMBER)) != NULL;
        stated = fold(stated, is_read ? tn_load(bytes, NUMBER) : 0);
    }
    if (is_read && implied != stated)
        return tn_damage(TN_CORRUPT, t->offsets_at, misplaced);
    for (uint64_t i = 0; is_read && i < t->marks; i++) {
        uint64_t before = mark;
        is_read = (bytes = tn_next(index, NUMBER)) != NULL;
        mark = is_read ? tn_load(bytes, NUMBER) : mark;
        if (mark < before || mark > t->sequences)
            return tn_damage(TN_CORRUPT, index->offset - NUMBER,
                             "the mark of a document is out of order");
    }
    return is_read ? verdict : tn_damage(TN_TRUNCATED, index->offset, cut);
}

static tn_verdict verify_index(tn_stream *stream)
{
    tn_verdict verdict = read_tables(stream, &(tables){0});
    verdict.examples = TFDSNAME_UNKNOWN;
    return verdict;
}

/* The verdict of the .idx alone. */
static tn_verdict ask_index(tn_stream *stream, tn_verdict (*read)(tn_stream *, tables *), tables *t)
{
    if (!stream->companion.path)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    tn_watch watch = {.stop = stream->watch ? stream->watch->stop : NULL};
    g_auto(tn_stream) index;
    tn_stream_open(&index, stream->store, stream->companion.path, stream->companion.size,
                   stream->watch ? &watch : NULL);
    index.is_quick = stream->is_quick;
    tn_verdict verdict = read(&index, t);
    stream->transferred += index.transferred;
    if (index.flow == TN_FAILED)
        stream->flow = TN_FAILED;
    if (!stream->error)
        stream->error = g_steal_pointer(&index.error);
    return verdict;
}

static tn_verdict compare(tn_stream *stream, const tables *t)
{
    uint64_t size = tn_stream_length(stream);
    if (size < t->data_bytes)
        return tn_damage(TN_TRUNCATED, size, "the file ends before the last sequence of its .idx");
    return size > t->data_bytes
               ? tn_damage(TN_CORRUPT, t->data_bytes, "bytes follow the last sequence of its .idx")
               : tn_whole(t->sequences);
}

/* The verdict of the .idx. Where the two files disagree, its tables show which is at fault. */
static tn_verdict judge_index(tn_stream *stream, tables *t)
{
    tn_verdict verdict = ask_index(stream, read_ends, t);
    return verdict.is == TN_WHOLE && compare(stream, t).is != TN_WHOLE
               ? ask_index(stream, read_tables, t)
               : verdict;
}

static tn_verdict count_into(tn_stream *stream, tables *t)
{
    tn_verdict verdict = judge_index(stream, t);
    if (verdict.is > TN_WHOLE)
        return tn_damage(verdict.is, 0, "its .idx is damaged");
    return verdict.is == TN_WHOLE ? compare(stream, t) : verdict;
}

static tn_verdict count(tn_stream *stream)
{
    return count_into(stream, &(tables){0});
}

/* A check reads the .idx as a file of its own, and damage there is no fault of the .bin. */
static tn_verdict verify(tn_stream *stream)
{
    tables t = {0};
    return judge_index(stream, &t).is == TN_WHOLE ? compare(stream, &t)
                                                  : tn_damage(TN_UNVERIFIED, 0, NULL);
}

static tn_verdict find_tokens(tn_stream *stream, tn_tokens *tokens)
{
    tables t = {0};
    tn_verdict verdict = count_into(stream, &t);
    if (verdict.is == TN_WHOLE && t.dtype)
        *tokens = (tn_tokens){.dtype = t.dtype, .count = t.data_bytes / t.dtype->size};
    else if (verdict.is == TN_UNVERIFIED && stream->companion.path)
        verdict.what = "its .idx has a version or a type that is not known";
    return verdict;
}

/* The .idx can be larger than memory, so it stays open. `start` is where its lengths are. */
static tn_verdict read_table(tn_stream *stream, tn_table *table)
{
    if (!stream->companion.path)
        return tn_damage(TN_UNVERIFIED, 0, "the file has no .idx");
    table->index = g_new(tn_stream, 1);
    tn_stream_open(table->index, stream->store, stream->companion.path, stream->companion.size,
                   stream->watch);
    if (stream->companion.sums.get)
        tn_stream_verify(table->index, stream->companion.sums);
    tables t = {0};
    tn_verdict verdict = read_ends(table->index, &t);
    if (verdict.is == TN_WHOLE && compare(stream, &t).is != TN_WHOLE && tn_seek(table->index, 0))
        verdict = read_tables(table->index, &t);
    if (verdict.is > TN_WHOLE)
        return tn_damage(verdict.is, 0, "its .idx is damaged");
    if (verdict.is != TN_WHOLE || !t.dtype)
        return tn_damage(TN_UNVERIFIED, 0, "its .idx has a version or a type that is not known");
    table->count = t.sequences;
    table->start = t.lengths_at;
    table->end = t.data_bytes;
    table->mark_count = t.marks;
    tn_array_of_tokens(&table->array, t.dtype, false);
    return compare(stream, &t);
}

/* Keeps the lengths of `count` sequences, then their offsets, and that of the next or the end. */
static tn_verdict load_bounds(tn_table *table, uint64_t first, size_t count)
{
    bool is_last = first + count == table->count;
    const uint64_t places[] = {table->start + LENGTH * first,
                               table->start + LENGTH * table->count + NUMBER * first};
    const size_t sizes[] = {LENGTH * count, NUMBER * (count + !is_last)};
    table->bounds.length = 0;
    if (!tn_reserve(&table->bounds, LENGTH * count + NUMBER * (count + 1)))
        return tn_no_memory();
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const guchar *bytes =
            tn_seek(table->index, places[i]) ? tn_next(table->index, sizes[i]) : NULL;
        if (!bytes) {
            table->bounds.length = 0;
            return tn_damage(TN_TRUNCATED, 0, "its .idx is damaged");
        }
        tn_append(&table->bounds, bytes, sizes[i]);
    }
    if (is_last)
        tn_append(&table->bounds, &(uint64_t){GUINT64_TO_LE(table->end)}, NUMBER);
    table->first = first;
    return tn_whole(1);
}

/* How many entries of a table are loaded at once. In a store, each request is slow. */
static size_t block_of(const tn_table *table)
{
    return table->index->reader.callbacks ? 8192 : 256;
}

/* The two tables say the same thing, so that each vouches for the other. */
static tn_verdict locate(tn_table *table, uint64_t example, uint64_t *start, uint64_t *end)
{
    size_t most = block_of(table);
    uint64_t first = example - example % most;
    size_t count = (size_t)MIN(most, table->count - first);
    if (!table->bounds.length || table->first != first) {
        tn_verdict verdict = load_bounds(table, first, count);
        if (verdict.is != TN_WHOLE)
            return verdict;
    }
    const guchar *lengths = (const guchar *)table->bounds.bytes;
    const guchar *offset = lengths + LENGTH * count + NUMBER * (example - first);
    uint64_t size = tn_load(lengths + LENGTH * (example - first), LENGTH) * table->array.item_size;
    *start = tn_load(offset, NUMBER);
    *end = tn_load(offset + NUMBER, NUMBER);
    return *end <= table->end && *end == tn_add(*start, size)
               ? tn_whole(1)
               : tn_damage(TN_CORRUPT, 0, "the offsets in its .idx do not follow from the lengths");
}

/* Gives an entry of a table whose entries rise. */
typedef tn_verdict entry_fn(tn_table *table, uint64_t i, uint64_t *value);

static tn_verdict offset_at(tn_table *table, uint64_t sequence, uint64_t *offset)
{
    return locate(table, sequence, offset, &(uint64_t){0});
}

/* A block of marks is kept with the first of the next, so that all neighbours are compared. */
static tn_verdict load_marks(tn_table *table, uint64_t first)
{
    size_t size = NUMBER * (size_t)MIN(block_of(table) + 1, table->mark_count - first);
    uint64_t place = table->start + (LENGTH + NUMBER) * table->count + NUMBER * first;
    const guchar *bytes = tn_seek(table->index, place) ? tn_next(table->index, size) : NULL;
    table->marks.length = 0;
    if (!bytes)
        return tn_damage(TN_TRUNCATED, 0, "its .idx is damaged");
    for (uint64_t at = 0, before = 0; at < size; at += NUMBER) {
        uint64_t mark = tn_load(bytes + at, NUMBER);
        if (mark < before || mark > table->count)
            return tn_damage(TN_CORRUPT, 0, "the mark of a document in its .idx is out of order");
        before = mark;
    }
    table->first_mark = first;
    return tn_append(&table->marks, bytes, size) ? tn_whole(1) : tn_no_memory();
}

/* The first sequence of a document. Without marks, each sequence is a document. */
static tn_verdict mark_at(tn_table *table, uint64_t document, uint64_t *sequence)
{
    uint64_t first = document - document % block_of(table);
    *sequence = document;
    if (!table->mark_count)
        return tn_whole(1);
    bool is_loaded = table->marks.length && table->first_mark == first;
    tn_verdict verdict = is_loaded ? tn_whole(1) : load_marks(table, first);
    if (verdict.is == TN_WHOLE)
        *sequence = tn_load((guchar *)table->marks.bytes + NUMBER * (document - first), NUMBER);
    return verdict;
}

/* A search for the first entry above a target. It is one from `low` to `high`. */
typedef struct {
    uint64_t target;
    uint64_t low, high;
    uint64_t below, above; /* the entries before `low` and at `high`, or guesses at them */
} search;

static tn_verdict narrow(tn_table *table, entry_fn *entry_at, uint64_t i, search *s)
{
    uint64_t value = 0;
    if (i < s->low || i >= s->high)
        return tn_whole(1);
    tn_verdict verdict = entry_at(table, i, &value);
    if (value <= s->target)
        *s = (search){s->target, i + 1, s->high, value, s->above};
    else
        *s = (search){s->target, s->low, i, s->below, value};
    return verdict;
}

/* Loading a block is what costs. So it starts with the one that is `loaded`, tries both ends of
 * each, and interpolates for as long as that usually takes. */
static tn_verdict find(tn_table *table, entry_fn *entry_at, uint64_t loaded, search *s)
{
    enum { INTERPOLATIONS = 8 };
    size_t block = block_of(table);
    uint64_t guess = loaded;
    for (unsigned round = 0; s->low < s->high; round++) {
        uint64_t first = guess - guess % block;
        const uint64_t tries[] = {guess, first, first + block - 1};
        for (size_t i = 0; i < G_N_ELEMENTS(tries); i++) {
            tn_verdict verdict = narrow(table, entry_at, tries[i], s);
            if (verdict.is != TN_WHOLE)
                return verdict;
        }
        unsigned __int128 left = s->high - s->low;
        guess = s->low + (uint64_t)(round < INTERPOLATIONS && s->above > s->target
                                        ? left * (s->target - s->below) / (s->above - s->below)
                                        : left / 2);
    }
    return tn_whole(1);
}

static tn_verdict mark_documents(tn_table *table, uint64_t first, size_t count, uint64_t *flags)
{
    size_t size = table->array.item_size;
    uint64_t documents = table->mark_count ? table->mark_count : table->count;
    search sequences = {first * size, .high = table->count, .above = table->end};
    tn_verdict verdict = find(table, offset_at, table->first, &sequences);
    if (verdict.is == TN_WHOLE && !sequences.low)
        return tn_damage(TN_CORRUPT, 0, "the first sequence in its .idx does not start the file");
    search marks = {sequences.low - 1, .high = documents, .above = table->count};
    if (verdict.is == TN_WHOLE)
        verdict = find(table, mark_at, table->first_mark, &marks);
    for (uint64_t i = marks.low, sequence, offset; verdict.is == TN_WHOLE && i < documents; i++) {
        if ((verdict = mark_at(table, i, &sequence)).is != TN_WHOLE || sequence == table->count ||
            (verdict = offset_at(table, sequence, &offset)).is != TN_WHOLE)
            break;
        if (offset < first * size || offset % size)
            return tn_damage(TN_CORRUPT, 0, "an offset in its .idx is out of order");
        if (offset / size - first >= count)
            break;
        flags[offset / size - first] = true;
    }
    return verdict;
}

const tn_container tn_megatron_index = {
    .name = "megatron_index",
    .starts = starts,
    .verify = verify_index,
    .emptiness = TN_EMPTY_IS_DAMAGE,
};
const tn_container tn_megatron = {
    .name = "megatron",
    .pair = {.own = ".bin",
             .companion = ".idx",
             .usual_end = "_document.bin",
             .format = &tn_megatron_index},
    .verify = verify,
    .has_opaque_data = true,
    .count = count,
    .read_table = read_table,
    .locate = locate,
    .find_tokens = find_tokens,
    .mark_documents = mark_documents,
    .has_examples = true,
};

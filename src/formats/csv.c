/* CSV and TSV: the examples are the rows after the header, as Python's csv module reads them, less
 * blank ones. */
#include "base/json.h"
#include "base/limits.h"
#include "base/path.h"
#include "container/container.h"
#include "formats/csv_scan.h"
#include "stream/boundaries.h"

static const char separators[] = {',', ';', '\t', '|'};
static const char holds_nul[] = "it holds a NUL byte, which CSV never does";
static const char ends_in_row[] = "the file ends inside a row";

static tn_wording choose_quotes(void)
{
    return tn_phrase("give {quotes yes} if quotes enclose fields, or {quotes no} if they are text");
}

static tn_wording save_as_utf8(void)
{
    return tn_phrase("save it as UTF-8");
}

static tn_wording remove_title(void)
{
    return tn_phrase("remove the lines above the header, or mend that row");
}

static tn_wording mend_row(void)
{
    return tn_phrase("fetch it again, or mend that row; if its quotes are text, give {quotes no}");
}

static tn_verdict fault(const tn_csv_scan *scan, tn_soundness is, const char *what,
                        tn_wording (*remedy)(void))
{
    tn_verdict verdict = tn_damage(is, scan->row_start, what);
    verdict.line = scan->row_line + 1;
    verdict.remedy = remedy;
    return verdict;
}

static tn_verdict title_fault(const tn_csv_scan *scan)
{
    return fault(
        scan, TN_CORRUPT,
        "the second row has more fields than the first, as if a title stood above the header",
        remove_title);
}

static tn_verdict judge_stop(const tn_csv_scan *scan, tn_csv_stop stop)
{
    if (stop == TN_CSV_NUL)
        return fault(scan, TN_CORRUPT, holds_nul, NULL);
    if (stop == TN_CSV_SPANS)
        return fault(scan, TN_UNVERIFIED,
                     "a quote is not closed on its line, so it may be text or enclose a field",
                     choose_quotes);
    if (scan->separators >= scan->fields && !scan->rows && !scan->stops_at_rows)
        return title_fault(scan);
    return fault(scan, TN_CORRUPT,
                 scan->separators < scan->fields ? "a row has fewer fields than the first"
                                                 : "a row has more fields than the first",
                 scan->heading->has_quotes ? mend_row : NULL);
}

/* Judges what follows the last line end. The verdict counts one example if that is a row. */
static tn_verdict judge_end(const tn_csv_scan *scan, const tn_stream *stream)
{
    if (scan->offset == scan->row_start)
        return tn_whole(0);
    if (stream->flow != TN_ENDED)
        return fault(scan, TN_TRUNCATED, ends_in_row, NULL);
    if (scan->is_quoted)
        return fault(scan, TN_TRUNCATED, "the file ends inside a quoted field", mend_row);
    if (scan->separators + 1 < scan->fields)
        return fault(scan, TN_TRUNCATED, ends_in_row, NULL);
    return scan->fields && scan->separators >= scan->fields ? judge_stop(scan, TN_CSV_RAGGED)
                                                            : tn_whole(1);
}

/* Takes the next row that is not blank, and copies it without its line end unless `row` is NULL. */
static tn_verdict take_row(tn_stream *stream, tn_csv_scan *scan, tn_example *row)
{
    scan->stops_at_rows = true;
    tn_csv_stop stop = TN_CSV_MORE;
    const guchar *bytes;
    if (row)
        row->spill.length = 0;
    for (size_t shown; !stop && (shown = tn_peek(stream, 1, &bytes));) {
        stop = tn_csv_feed(scan, bytes, shown);
        size_t length = (size_t)(scan->offset - stream->offset);
        tn_take(stream, length);
        if (!row || stop > TN_CSV_ROW)
            continue;
        for (; !row->spill.length && length && (*bytes == '\r' || *bytes == '\n'); length--)
            bytes++;
        length -= stop == TN_CSV_ROW;
        if (row->spill.length + length > TN_MAX_EXAMPLE ||
            (length && !tn_example_add(row, &row->spill, bytes, length)))
            return tn_damage(TN_UNVERIFIED, 0, NULL);
        row->bytes = (const guchar *)row->spill.bytes;
        row->length = row->spill.length;
    }
    return stop == TN_CSV_ROW ? tn_whole(1)
           : stop             ? judge_stop(scan, stop)
                              : judge_end(scan, stream);
}

/* Adds the field at `at` to the texts, which have room, without its quotes. Gives its end. */
static size_t copy_field(const tn_heading *heading, tn_example *row, size_t at)
{
    const guchar *bytes = row->bytes;
    char *to = row->texts.bytes + row->texts.length;
    if (heading->has_quotes && at < row->length && bytes[at] == '"') {
        for (at++; at < row->length; *to++ = (char)bytes[at++]) {
            if (bytes[at] == '"' && (++at == row->length || bytes[at] != '"'))
                break;
        }
    }
    while (at < row->length && bytes[at] != heading->separator)
        *to++ = (char)bytes[at++];
    *to++ = '\0';
    row->texts.length = (size_t)(to - row->texts.bytes);
    return at;
}

/* Adds a part for each field. With `names`, the texts start with those of that row. */
static bool split_fields(const tn_heading *heading, tn_example *row, const tn_example *names)
{
    const char *type = names ? "column" : "field";
    row->parts.length = row->texts.length = 0;
    if (names && !tn_example_add(row, &row->texts, names->texts.bytes, names->texts.length))
        return false;
    size_t type_at = row->texts.length;
    if (!tn_example_add(row, &row->texts, type, strlen(type) + 1) ||
        (row->is_out_of_memory = !tn_reserve(&row->texts, row->length + 1)))
        return false;
    for (size_t at = 0, i = 0; at <= row->length; at++, i++) {
        tn_named_part part = {.name = names ? tn_part_at(names, i)->at : type_at + strlen(type),
                              .type = type_at,
                              .at = row->texts.length,
                              .has_type = true,
                              .is_in_texts = true};
        at = copy_field(heading, row, at);
        part.length = row->texts.length - 1 - part.at;
        if (!tn_example_add(row, &row->parts, &part, sizeof part))
            return false;
    }
    return true;
}

static void skip_byte_order_mark(tn_stream *stream)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 3, &bytes);
    tn_take(stream, tn_utf8_mark((const char *)bytes, shown));
}

/* With a byte order mark, or with a zero beside each of its first two characters. */
static bool is_utf16(tn_stream *stream)
{
    const guchar *b;
    size_t shown = tn_peek(stream, 4, &b);
    return (shown >= 2 && MIN(b[0], b[1]) == 0xfe && MAX(b[0], b[1]) == 0xff) ||
           (shown >= 4 && !b[0] == !b[2] && !b[1] == !b[3] && !b[0] != !b[1]);
}

/* Counts each possible separator outside quotes in the next row. Gives its end, or `end`. */
static const guchar *count_separators(const guchar *at, const guchar *end, bool has_quotes,
                                      size_t counts[static 4])
{
    memset(counts, 0, 4 * sizeof *counts);
    while (at < end && (*at == '\r' || *at == '\n'))
        at++;
    bool is_quoted = false, may_open = true;
    for (; at < end && (is_quoted || (*at != '\r' && *at != '\n')); at++) {
        const char *separator = is_quoted ? NULL : memchr(separators, *at, sizeof separators);
        bool is_quote = has_quotes && *at == '"' && (is_quoted || may_open);
        if (separator)
            counts[separator - separators]++;
        is_quoted ^= is_quote;
        may_open = separator || is_quote;
    }
    return at;
}

static guchar find_separator(tn_stream *stream, bool has_quotes)
{
    size_t counts[4];
    for (size_t wanted = TN_END_BYTES;; wanted = MIN(4 * wanted, TN_WINDOW)) {
        const guchar *bytes;
        size_t shown = tn_peek(stream, wanted, &bytes);
        const guchar *end = bytes + MIN(shown, wanted);
        if (count_separators(bytes, end, has_quotes, counts) < end || shown < wanted ||
            wanted == TN_WINDOW)
            break;
    }
    size_t best = 0;
    for (size_t i = 1; i < G_N_ELEMENTS(counts); i++)
        best = counts[i] > counts[best] ? i : best;
    return (guchar)separators[best];
}

/* Whether the next rows all have the same number of semicolons, or of tabs. Under a title, which
 * has no separator, they would read as one column. */
static bool hides_columns(tn_stream *stream, bool has_quotes)
{
    const guchar *at;
    size_t shown = tn_peek(stream, TN_END_BYTES, &at);
    const guchar *end = at + MIN(shown, TN_END_BYTES);
    size_t first[4], counts[4], rows = 0;
    at = count_separators(at, end, has_quotes, first);
    bool has_semicolons = first[1], has_tabs = first[2];
    for (; (at = count_separators(at, end, has_quotes, counts)) < end; rows++) {
        has_semicolons &= counts[1] == first[1];
        has_tabs &= counts[2] == first[2];
    }
    return rows && (has_semicolons || has_tabs);
}

/* Such as 7, -1.5e3 or 1,5. */
static bool is_number(const char *field)
{
    g_autofree char *text = g_strdelimit(g_strstrip(g_strdup(field)), ",", '.');
    char *end;
    g_ascii_strtod(text, &end);
    return end > text && !*end && !text[strspn(text, "0123456789+-.eE")];
}

static const char *doubt_header(const tn_example *row)
{
    size_t named = 0;
    for (size_t i = 0; i < tn_part_count(row); i++) {
        if (is_number(row->texts.bytes + tn_part_at(row, i)->at))
            return "holds a number";
        named += tn_part_at(row, i)->length != 0;
    }
    return tn_part_count(row) > 1 && named == 1 && tn_part_at(row, 0)->length
               ? "has text only in its first field, as a title above the header does"
               : NULL;
}

static bool is_named_tsv(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path ? tn_path_name(path) : "", -1);
    const char *tsv = g_strrstr(name, ".tsv");
    return tsv && !strstr(tsv, ".csv");
}

/* Takes the first row, and leaves the scan after it. */
static tn_verdict take_heading(tn_stream *stream, tn_heading *heading, tn_csv_scan *scan)
{
    tn_dialect dialect = stream->dialect;
    bool is_tsv = is_named_tsv(stream->reader.path);
    *scan = tn_csv_scan_at(heading, 0);
    if (is_utf16(stream))
        return fault(scan, TN_CORRUPT, "it is in UTF-16", save_as_utf8);
    skip_byte_order_mark(stream);
    heading->has_quotes = dialect.quotes != TN_NO;
    heading->keeps_to_lines = is_tsv && !dialect.quotes;
    heading->is_header = dialect.header != TN_NO;
    heading->separator = is_tsv ? '\t' : find_separator(stream, heading->has_quotes);
    *scan = tn_csv_scan_at(heading, stream->offset);
    tn_verdict verdict = take_row(stream, scan, &heading->row);
    if (verdict.is != TN_WHOLE || !verdict.examples)
        return verdict;
    if (!split_fields(heading, &heading->row, NULL))
        return tn_no_memory();
    heading->doubt = doubt_header(&heading->row);
    heading->has_crlf = scan->follows_cr;
    scan->fields = tn_part_count(&heading->row);
    scan->row_start = scan->offset;
    scan->rows = 0;
    bool may_be_title = scan->fields == 1 && !is_tsv && !dialect.header;
    return may_be_title && hides_columns(stream, heading->has_quotes) ? title_fault(scan) : verdict;
}

static tn_verdict read_heading(tn_stream *stream, tn_heading *heading)
{
    tn_csv_scan scan;
    return take_heading(stream, heading, &scan);
}

static void give_columns(const tn_stream *stream, const tn_heading *heading)
{
    const tn_example *row = &heading->row;
    bool is_header = stream->dialect.header ? heading->is_header : !heading->doubt;
    for (size_t i = 0; stream->on_name && i < tn_part_count(row); i++) {
        /* A tab comes before a column's type, and these have none. Without a header, their numbers
         * stand for their names. */
        g_autofree char *column =
            is_header ? g_strconcat(row->texts.bytes + tn_part_at(row, i)->at, "\t", NULL)
                      : g_strdup_printf("%zu\t", i + 1);
        stream->on_name(stream->name_data, column, strlen(column));
    }
}

static tn_verdict verify_rows(tn_stream *stream, tn_csv_scan *scan)
{
    const guchar *bytes;
    for (size_t shown; (shown = tn_peek(stream, 1, &bytes));) {
        scan->stops_at_rows = stream->boundaries != NULL;
        tn_csv_stop stop = tn_csv_feed(scan, bytes, shown);
        scan->stops_at_rows = false;
        tn_take(stream, (size_t)(scan->offset - stream->offset));
        if (stop > TN_CSV_ROW)
            return judge_stop(scan, stop);
        if (stop)
            tn_end_example(stream);
    }
    tn_verdict verdict = judge_end(scan, stream);
    if (verdict.is != TN_WHOLE)
        return verdict;
    if (verdict.examples)
        tn_end_example(stream);
    return tn_whole(scan->rows + verdict.examples);
}

/* A last line without quotes is either a row, or inside a field that never ends. So it is damaged
 * unless it has a row's fields. */
static tn_verdict verify_last_line(tn_stream *stream, const tn_heading *heading)
{
    size_t length = (size_t)MIN(stream->reader.size, TN_END_BYTES);
    const guchar *bytes = tn_peek_end(stream, length);
    if (!bytes)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    const guchar *nul = memchr(bytes, 0, length);
    if (nul)
        return tn_damage(TN_CORRUPT, stream->offset + (uint64_t)(nul - bytes), holds_nul);
    size_t start = length;
    while (start && bytes[start - 1] != '\n' && bytes[start - 1] != '\r')
        start--;
    if (!start || (heading->has_quotes && memchr(bytes + start, '"', length - start)))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    tn_csv_scan scan = tn_csv_scan_at(heading, stream->offset + start);
    tn_csv_feed(&scan, bytes + start, length - start);
    return start == length || scan.separators + 1 == scan.fields
               ? tn_damage(TN_WHOLE, 0, NULL)
               : tn_damage(TN_TRUNCATED, scan.row_start, ends_in_row);
}

static tn_verdict verify_ends(tn_stream *stream, tn_csv_scan *scan)
{
    const guchar *bytes;
    size_t shown = tn_peek(stream, 1, &bytes);
    scan->stops_at_rows = false;
    tn_csv_stop stop = tn_csv_feed(scan, bytes, MIN(shown, TN_END_BYTES));
    return stop ? judge_stop(scan, stop) : verify_last_line(stream, scan->heading);
}

static tn_verdict verify(tn_stream *stream)
{
    g_auto(tn_heading) heading = {0};
    tn_csv_scan scan;
    tn_verdict first = take_heading(stream, &heading, &scan);
    if (first.is != TN_WHOLE || !first.examples)
        return first;
    give_columns(stream, &heading);
    if (stream->is_quick)
        return verify_ends(stream, &scan);
    if (!heading.is_header)
        tn_end_example(stream);
    tn_verdict verdict = verify_rows(stream, &scan);
    verdict.examples += verdict.is == TN_WHOLE && !heading.is_header;
    return verdict;
}

/* A reader may start at any row, so only a pass from the file's start can tell a fault's line. */
static tn_verdict with_line(tn_stream *stream, tn_verdict verdict)
{
    bool can_go_back = verdict.line && !stream->is_excerpt && stream->flow != TN_GARBLED;
    tn_verdict first = can_go_back && tn_seek(stream, 0) ? verify(stream) : tn_whole(0);
    verdict.line = 0;
    return first.line ? first : verdict;
}

static tn_verdict next(tn_stream *stream, tn_example *example)
{
    const tn_heading *heading = stream->heading;
    bool skips_header = !stream->offset && heading->is_header;
    if (!stream->offset)
        skip_byte_order_mark(stream);
    tn_csv_scan scan = tn_csv_scan_at(heading, stream->offset);
    tn_verdict verdict = skips_header ? take_row(stream, &scan, NULL) : tn_whole(1);
    scan.row_start = scan.offset;
    if (verdict.is == TN_WHOLE)
        verdict = take_row(stream, &scan, example);
    if (verdict.is != TN_WHOLE)
        return with_line(stream, verdict);
    if (!verdict.examples || !example)
        return verdict;
    if (!scan.fields)
        return tn_damage(TN_CORRUPT, 0, "the file has changed since it was opened");
    example->has_crlf = heading->has_crlf;
    return split_fields(heading, example, heading->is_header ? &heading->row : NULL)
               ? verdict
               : tn_no_memory();
}

static tn_frame frame(const tn_example *example)
{
    return example->has_crlf ? (tn_frame){.tail = "\r\n", .tail_length = 2}
                             : (tn_frame){.tail = "\n", .tail_length = 1};
}

const tn_container tn_csv = {
    .name = "csv",
    .extensions = {"csv", "tsv"},
    .verify = verify,
    .read_heading = read_heading,
    .next = next,
    .writing = {.frame = frame, .is_text = true},
    .has_examples = true,
    .may_be_split = true,
    .names = TN_COLUMNS,
    .takes_offsets = true,
};

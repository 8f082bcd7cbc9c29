/* yajl holds a whole token in memory, and scans it again with each piece. So strings are checked
 * here, and yajl gets an outline of the line: strings are emptied, numbers shortened, and Python's
 * NaN and Infinity replaced. A parser can't be reset, so the lines are items of one endless list.
 */
#include "base/json_line.h"

#include <string.h>
#include <yajl/yajl_parse.h>

enum {
    MAX_DEPTH = 100000,
    OUTLINE = 4096,
    LONGEST_STAND_IN = 8,
    LONGEST_CHARACTER = 4,
};

struct tn_json_line {
    yajl_handle parser;
    bool is_strict;
    tn_line_kind kind; /* so far */
    int depth;
    guchar previous; /* the outline's last byte */

    /* What a piece can end inside. */
    bool in_string;
    bool in_escape;
    int hex_digits_due;
    const char *letters_due; /* of NaN or Infinity */
    char character[LONGEST_CHARACTER];
    size_t character_length;

    size_t length;
    guchar outline[OUTLINE + LONGEST_STAND_IN];
};

static void start_list(tn_json_line *line)
{
    *line = (tn_json_line){.parser = yajl_alloc(NULL, NULL, NULL),
                           .is_strict = line->is_strict,
                           .previous = '[',
                           .letters_due = "",
                           .length = 1,
                           .outline = "["};
}

tn_json_line *tn_json_line_new(bool is_strict)
{
    tn_json_line *line = g_new(tn_json_line, 1);
    line->is_strict = is_strict;
    start_list(line);
    return line;
}

void tn_json_line_free(tn_json_line *line)
{
    yajl_free(line->parser);
    g_free(line);
}

/* The first fault stands. */
static void expect(tn_json_line *line, bool holds, tn_line_kind otherwise)
{
    if (!holds && line->kind == TN_LINE_IS_VALUE)
        line->kind = otherwise;
}

static void parse_outline(tn_json_line *line)
{
    yajl_status status = yajl_parse(line->parser, line->outline, line->length);
    expect(line, status == yajl_status_ok, TN_LINE_IS_NO_VALUE);
    line->length = 0;
}

#define EACH_BYTE(byte) (G_GUINT64_CONSTANT(0x0101010101010101) * (byte))

/* Sets the top bit of the lowest byte that is below `limit`, and of no byte under that one. */
static guint64 bytes_below(guint64 word, guchar limit)
{
    return (word - EACH_BYTE(limit)) & ~word & EACH_BYTE(0x80);
}

/* Goes to a quote, a backslash or a control character. It may clear `is_ascii` without need. */
static const guchar *skip_plain(const guchar *at, const guchar *end, bool *is_ascii)
{
    guint64 seen = 0;
    guint64 stops = 0;
    for (guint64 word; !stops && end - at >= (ptrdiff_t)sizeof word;) {
        memcpy(&word, at, sizeof word);
        word = GUINT64_FROM_LE(word);
        seen |= word;
        stops = bytes_below(word, ' ') | bytes_below(word ^ EACH_BYTE('"'), 1) |
                bytes_below(word ^ EACH_BYTE('\\'), 1);
        if (stops)
            at += __builtin_ctzll(stops) / 8;
        else
            at += sizeof word;
    }
    for (; !stops && at < end && *at >= ' ' && *at != '"' && *at != '\\'; at++)
        seen |= *at;
    *is_ascii = !(seen & EACH_BYTE(0x80));
    return at;
}

/* Holds back what may be the start of a character, if the piece ends here. */
static void check_utf8(tn_json_line *line, const guchar *at, const guchar *stop, bool may_be_cut)
{
    const char *bad;
    if (g_utf8_validate_len((const char *)at, (size_t)(stop - at), &bad))
        return;
    size_t rest = (size_t)((const char *)stop - bad);
    expect(line, may_be_cut && rest < LONGEST_CHARACTER, TN_LINE_IS_NO_UTF8);
    line->character_length = MIN(rest, LONGEST_CHARACTER);
    memcpy(line->character, bad, line->character_length);
}

static void continue_character(tn_json_line *line, guchar c)
{
    line->character[line->character_length++] = (char)c;
    if (g_utf8_validate_len(line->character, line->character_length, NULL))
        line->character_length = 0;
    expect(line, c >= 0x80 && line->character_length < LONGEST_CHARACTER, TN_LINE_IS_NO_UTF8);
}

static void continue_escape(tn_json_line *line, guchar c)
{
    static const bool is_escape[256] = {
        ['"'] = true, ['\\'] = true, ['/'] = true, ['b'] = true, ['f'] = true,
        ['n'] = true, ['r'] = true,  ['t'] = true, ['u'] = true};
    expect(line, line->hex_digits_due ? g_ascii_isxdigit(c) : is_escape[c], TN_LINE_IS_NO_VALUE);
    line->hex_digits_due = line->hex_digits_due ? line->hex_digits_due - 1 : c == 'u' ? 4 : 0;
    line->in_escape = line->hex_digits_due;
}

/* This and the next take at least one byte, and return where they stopped. */
static const guchar *pass_string(tn_json_line *line, const guchar *at, const guchar *end)
{
    while (at < end && line->in_string && line->kind == TN_LINE_IS_VALUE) {
        if (line->in_escape) {
            continue_escape(line, *at++);
            continue;
        }
        if (line->character_length) {
            continue_character(line, *at++);
            continue;
        }
        bool is_ascii = true;
        const guchar *stop = *at == '\\' ? at : skip_plain(at, end, &is_ascii);
        if (!is_ascii && line->is_strict)
            check_utf8(line, at, stop, stop == end);
        if (stop == end)
            return end;
        expect(line, *stop >= ' ', TN_LINE_IS_NO_VALUE);
        line->in_escape = *stop == '\\';
        line->in_string = *stop != '"';
        at = stop + 1;
    }
    return at;
}

static void put(tn_json_line *line, guchar c)
{
    line->outline[line->length++] = line->previous = c;
}

static void start_word(tn_json_line *line, const char *letters_due, const char *stand_in)
{
    /* The stand-in for Infinity may follow a minus, but must not join any other number. */
    expect(line, !g_ascii_isdigit(line->previous) && line->previous != '.', TN_LINE_IS_NO_VALUE);
    line->letters_due = letters_due;
    for (; *stand_in; stand_in++)
        put(line, (guchar)*stand_in);
}

static const guchar *outline_token(tn_json_line *line, const guchar *at, const guchar *end)
{
    guchar c = *at++;
    switch (c) {
    case '"':
        put(line, c);
        put(line, c);
        line->in_string = true;
        return at;
    case 'N':
        start_word(line, "aN", " null ");
        return at;
    case 'I':
        start_word(line, "nfinity", "0e0 ");
        return at;
    case '\v':
    case '\f':
        expect(line, !line->is_strict, TN_LINE_IS_NO_VALUE);
        G_GNUC_FALLTHROUGH;
    case ' ':
    case '\t':
    case '\r':
        if (line->previous != ',' && line->previous != ':')
            put(line, ' ');
        return at;
    case '[':
    case '{':
        if (++line->depth > MAX_DEPTH)
            parse_outline(line);
        expect(line, line->depth <= MAX_DEPTH, TN_LINE_IS_TOO_DEEP);
        break;
    case ']':
    case '}':
        expect(line, line->depth-- > 0, TN_LINE_IS_NO_VALUE);
        break;
    case ',':
        expect(line, line->depth > 0, TN_LINE_IS_NO_VALUE);
        break;
    default:
        if (c < '0' || c > '9')
            break;
        /* A run of digits becomes 0, 1, or 01 if it has a leading zero. */
        if (line->previous != '1')
            put(line, c == '0' && line->previous != '0' ? '0' : '1');
        while (line->previous == '1' && at < end && *at >= '0' && *at <= '9')
            at++;
        return at;
    }
    put(line, c);
    return at;
}

bool tn_json_line_feed(tn_json_line *line, const guchar *bytes, size_t length)
{
    for (const guchar *at = bytes, *end = bytes + length;
         at < end && line->kind == TN_LINE_IS_VALUE;) {
        if (line->in_string)
            at = pass_string(line, at, end);
        else if (*line->letters_due)
            expect(line, *at++ == (guchar)*line->letters_due++, TN_LINE_IS_NO_VALUE);
        else
            at = outline_token(line, at, end);
        if (line->length >= OUTLINE)
            parse_outline(line);
    }
    return line->kind == TN_LINE_IS_VALUE;
}

tn_line_kind tn_json_line_end(tn_json_line *line)
{
    /* Nothing was outlined, so the parser can stay. */
    if (line->previous == ',' && !line->depth && line->kind == TN_LINE_IS_VALUE)
        return TN_LINE_IS_NO_VALUE;
    expect(line, !line->depth && !line->in_string && !*line->letters_due, TN_LINE_IS_NO_VALUE);
    put(line, ',');
    parse_outline(line);
    tn_line_kind kind = line->kind;
    if (kind != TN_LINE_IS_VALUE) {
        yajl_free(line->parser);
        start_list(line);
    }
    return kind;
}

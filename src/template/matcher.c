#include <tfdsname/matcher.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "base/error.h"
#include "base/number.h"
#include "template/regex.h"

/* Compiling to machine code costs about as much as this many matches. */
enum { JIT_AFTER = 40 };

/* Ambiguous templates such as {SPLIT}{DATASET}{SPLIT} backtrack; this ends that in a second. */
enum { MATCH_LIMIT = 50000000 };

typedef struct {
    pcre2_code *code;
    unsigned uses;
    bool jitted;
} engine;

struct tfdsname_matcher {
    tfdsname_template *tmpl;
    char *regex;
    unsigned groups[TN_VARIABLES];
    size_t needed[TN_VARIABLES]; /* see separators_after() */
    size_t slashes;
    bool is_ascii;
    bool is_simple;    /* ASCII, and no variable repeats */
    engine engines[2]; /* for UTF-8 and, much faster, for ASCII */
    pcre2_match_context *context;
    pcre2_match_data *data;
    PCRE2_SIZE *spans;
    const char *subject; /* of the last match; NULL after a miss */
};

static bool fail_pcre2(int code, tfdsname_error **error)
{
    PCRE2_UCHAR text[256];
    pcre2_get_error_message(code, text, sizeof text);
    return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the template is over a limit of PCRE2: %s", text);
}

static bool compile(tfdsname_matcher *matcher, bool ascii, tfdsname_error **error)
{
    int code;
    PCRE2_SIZE offset;
    matcher->engines[ascii].code =
        pcre2_compile((PCRE2_SPTR)matcher->regex, PCRE2_ZERO_TERMINATED,
                      PCRE2_ANCHORED | (ascii ? 0 : PCRE2_UTF | PCRE2_UCP), &code, &offset, NULL);
    return matcher->engines[ascii].code || fail_pcre2(code, error);
}

/* How often the byte after piece `i` stands in the text from there to the component's end. */
static size_t separators_after(const tfdsname_template *tmpl, size_t i)
{
    const char *next = ++i < tmpl->piece_count ? tmpl->pieces[i].text : NULL;
    size_t count = 0;
    for (; next && i < tmpl->piece_count; i++) {
        const tn_piece *piece = &tmpl->pieces[i];
        for (size_t at = 0; piece->text && at < piece->length; at++) {
            if (piece->text[at] == '/')
                return count;
            count += piece->text[at] == *next;
        }
    }
    return count;
}

tfdsname_matcher *tfdsname_matcher_new(const tfdsname_template *tmpl, tfdsname_error **error)
{
    tfdsname_matcher *matcher = g_new0(tfdsname_matcher, 1);
    matcher->tmpl = tn_template_copy(tmpl);
    matcher->regex = tn_regex_for_matching(tmpl, matcher->groups, error);
    if (!matcher->regex) {
        tfdsname_matcher_free(matcher);
        return NULL;
    }
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        if (tmpl->pieces[i].text)
            matcher->slashes += tn_count_byte(tmpl->pieces[i].text, tmpl->pieces[i].length, '/');
        else
            matcher->needed[tmpl->pieces[i].variable] = separators_after(tmpl, i);
    }
    matcher->is_ascii = g_str_is_ascii(matcher->regex);
    matcher->is_simple = matcher->is_ascii;
    for (tn_variable variable = 0; variable < TN_VARIABLES; variable++)
        matcher->is_simple &= !matcher->groups[variable] || tn_template_uses(tmpl, variable) == 1;
    matcher->context = pcre2_match_context_create(NULL);
    matcher->data = pcre2_match_data_create(TN_VARIABLES + 2, NULL);
    if (((!matcher->context || !matcher->data) && !fail_pcre2(PCRE2_ERROR_NOMEMORY, error)) ||
        !compile(matcher, true, error)) {
        tfdsname_matcher_free(matcher);
        return NULL;
    }
    pcre2_set_match_limit(matcher->context, MATCH_LIMIT);
    matcher->spans = pcre2_get_ovector_pointer(matcher->data);
    return matcher;
}

void tfdsname_matcher_free(tfdsname_matcher *matcher)
{
    if (!matcher)
        return;
    pcre2_match_data_free(matcher->data);
    pcre2_match_context_free(matcher->context);
    pcre2_code_free(matcher->engines[0].code);
    pcre2_code_free(matcher->engines[1].code);
    g_free(matcher->regex);
    tfdsname_template_free(matcher->tmpl);
    g_free(matcher);
}

/* The last components of a path, with `slashes` between them; NULL if it has too few. */
static const char *trailing(const char *path, size_t length, size_t slashes)
{
    for (;; slashes--) {
        const char *slash = memrchr(path, '/', length);
        if (!slashes)
            return slash ? slash + 1 : path;
        if (!slash)
            return NULL;
        length = (size_t)(slash - path);
    }
}

static inline int run_engine(tfdsname_matcher *matcher, engine *with, const char *subject,
                             size_t length)
{
    if (with->uses <= JIT_AFTER && with->uses++ == JIT_AFTER)
        with->jitted = pcre2_jit_compile(with->code, PCRE2_JIT_COMPLETE) == 0;
    int result = PCRE2_ERROR_JIT_STACKLIMIT;
    if (with->jitted)
        result = pcre2_jit_match(with->code, (PCRE2_SPTR)subject, length, 0, 0, matcher->data,
                                 matcher->context);
    if (result == PCRE2_ERROR_JIT_STACKLIMIT)
        result = pcre2_match(with->code, (PCRE2_SPTR)subject, length, 0,
                             PCRE2_NO_JIT | PCRE2_NO_UTF_CHECK, matcher->data, matcher->context);
    return result;
}

static inline bool is_plain_ascii(char c)
{
    return (signed char)c > 0;
}

/* These return where a variable that starts at `start` ends, or `start` if it does not fit. */
static inline size_t number_end(const tn_piece *piece, uint64_t least, const char *subject,
                                size_t start, size_t length)
{
    size_t at = start;
    while (at < length && tn_is_digit(subject[at]))
        at++;
    size_t width = piece->width ? (size_t)piece->width : 5;
    if (at - start < width || (piece->width && at - start > width && subject[start] == '0'))
        return start;
    return least && tn_number(subject + start, subject + at) < least ? start : at;
}

/* `next` is the byte that must follow, or 0 if that is not known. */
static inline size_t word_end(tn_variable variable, char next, const char *subject, size_t start,
                              size_t length)
{
    size_t at = start;
    tn_class class = variable == TN_VAR_SPLIT ? TN_DASHED : TN_WORD;
    while (at < length && tn_ascii_classes[(guchar)subject[at]] & class)
        at++;
    while (next && at > start && (at == length || subject[at] != next))
        at--;
    return variable != TN_VAR_DATASET || (at > start && g_ascii_isalpha(subject[start])) ? at
                                                                                         : start;
}

/* `next` must stand `needed` times in the rest of the component. */
static inline size_t user_end(char next, size_t needed, const char *subject, size_t start,
                              size_t length)
{
    const char *from = subject + start;
    const char *end = memchr(from, '/', length - start);
    for (end = end ? end : subject + length; end && needed; needed--)
        end = memrchr(from, next, (size_t)(end - from));
    /* A last dot may end a component . or .., which the regex tells. */
    if (!end || end == from || end[-1] == '.')
        return start;
    for (; from < end; from++) {
        if (!is_plain_ascii(*from))
            return start;
    }
    return (size_t)(end - subject);
}

/* The regex's own first try, in which each variable takes all that the next byte allows. Most names
 * need no other, and without this `match` is slower than grep -P. */
static bool matches_at_once(tfdsname_matcher *matcher, const char *subject, size_t length)
{
    size_t at = 0;
    const tn_piece *piece = matcher->tmpl->pieces;
    for (const tn_piece *end = piece + matcher->tmpl->piece_count; piece < end; piece++) {
        if (piece->text) {
            for (size_t i = 0; i < piece->length; i++) {
                if (at == length || subject[at++] != piece->text[i])
                    return false;
            }
            continue;
        }
        PCRE2_SIZE *span = matcher->spans + 2 * (size_t)matcher->groups[piece->variable];
        span[0] = at;
        if (tn_is_number(piece->variable)) {
            uint64_t least = piece->variable == TN_VAR_INDEX ? matcher->tmpl->start : 0;
            at = number_end(piece, least, subject, at, length);
        } else {
            const char *next = piece + 1 < end && piece[1].text ? piece[1].text : "";
            at = piece->variable >= TN_VAR_USER
                     ? user_end(*next, matcher->needed[piece->variable], subject, at, length)
                     : word_end(piece->variable, *next, subject, at, length);
        }
        span[1] = at;
        if (span[0] == at)
            return false;
    }
    return at == length;
}

static uint64_t number_of(const tfdsname_matcher *matcher, tn_variable variable)
{
    size_t group = matcher->groups[variable];
    if (!matcher->subject || !group)
        return TFDSNAME_UNKNOWN;
    return tn_number(matcher->subject + matcher->spans[2 * group],
                     matcher->subject + matcher->spans[2 * group + 1]);
}

static bool validate_numbers(tfdsname_matcher *matcher, tfdsname_error **error)
{
    enum { SAFE_DIGITS = 19 };
    for (tn_variable variable = TN_VAR_INDEX; variable <= TN_VAR_SHARDS; variable++) {
        size_t group = matcher->groups[variable];
        size_t digits = group ? matcher->spans[2 * group + 1] - matcher->spans[2 * group] : 0;
        if (digits > SAFE_DIGITS && number_of(matcher, variable) == TFDSNAME_UNKNOWN) {
            matcher->subject = NULL;
            return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                           "a shard number of %zu digits is over the limit of 64 bits", digits);
        }
    }
    return true;
}

/* The user's variables match any byte, but only the engine for UTF-8 keeps a character whole. */
static bool suits_ascii_engine(const tfdsname_matcher *matcher, const char *subject, size_t length)
{
    for (size_t i = 0; matcher->tmpl->user_count && i < length; i++) {
        if (!is_plain_ascii(subject[i]))
            return false;
    }
    return matcher->is_ascii;
}

int tfdsname_matcher_match(tfdsname_matcher *matcher, const char *path, size_t length,
                           tfdsname_error **error)
{
    matcher->subject = NULL;
    if (!tn_limit_length(length, "path", error))
        return -1;
    const char *subject = trailing(path, length, matcher->slashes);
    if (!subject)
        return 0;
    length -= (size_t)(subject - path);
    /* What an ASCII regex matches is ASCII, so only a miss can need the other engine. */
    int result = matcher->is_simple && matches_at_once(matcher, subject, length) ? 1
                 : suits_ascii_engine(matcher, subject, length)
                     ? run_engine(matcher, &matcher->engines[true], subject, length)
                     : PCRE2_ERROR_NOMATCH;
    if (result == PCRE2_ERROR_NOMATCH && g_utf8_validate_len(subject, length, NULL) &&
        (size_t)g_utf8_strlen(subject, (gssize)length) < length) {
        if (!matcher->engines[false].code && !compile(matcher, false, error))
            return -1;
        result = run_engine(matcher, &matcher->engines[false], subject, length);
    }
    if (result == PCRE2_ERROR_NOMATCH)
        return 0;
    if (result < 0) {
        fail_pcre2(result, error);
        return -1;
    }
    matcher->subject = subject;
    return validate_numbers(matcher, error) ? 1 : -1;
}

/* A variable that has no group has the value `given`. */
static const char *text_of(const tfdsname_matcher *matcher, tn_variable variable, const char *given,
                           size_t *length)
{
    size_t group = matcher->groups[variable];
    if (!group) {
        *length = given ? strlen(given) : 0;
        return given;
    }
    *length = matcher->spans[2 * group + 1] - matcher->spans[2 * group];
    return matcher->subject + matcher->spans[2 * group];
}

const char *tfdsname_matcher_get(const tfdsname_matcher *matcher, tfdsname_field field,
                                 size_t *length)
{
    *length = 0;
    if (!matcher->subject || (unsigned)field > TFDSNAME_FIELD_FILE_FORMAT)
        return NULL;
    return text_of(matcher, field, matcher->tmpl->fields[field], length);
}

const char *tfdsname_matcher_variable(const tfdsname_matcher *matcher, size_t i, size_t *length)
{
    *length = 0;
    if (!matcher->subject || i >= matcher->tmpl->user_count)
        return NULL;
    return text_of(matcher, TN_VAR_USER + (unsigned)i, matcher->tmpl->user[i].value, length);
}

uint64_t tfdsname_matcher_index(const tfdsname_matcher *matcher)
{
    uint64_t number = number_of(matcher, TN_VAR_INDEX);
    return number == TFDSNAME_UNKNOWN ? number : number - matcher->tmpl->start;
}

uint64_t tfdsname_matcher_shards(const tfdsname_matcher *matcher)
{
    return number_of(matcher, TN_VAR_SHARDS);
}

tfdsname_template *tfdsname_matcher_template(const tfdsname_matcher *matcher,
                                             tfdsname_error **error)
{
    if (!matcher->subject) {
        tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "the last path did not match");
        return NULL;
    }
    g_autoptr(GStringChunk) values = g_string_chunk_new(64);
    tfdsname_template model = *matcher->tmpl;
    size_t length;
    for (int field = 0; field <= TFDSNAME_FIELD_FILE_FORMAT; field++) {
        const char *value = tfdsname_matcher_get(matcher, field, &length);
        model.fields[field] =
            value ? g_string_chunk_insert_len(values, value, (gssize)length) : NULL;
    }
    for (unsigned i = 0; i < model.user_count; i++) {
        const char *value = tfdsname_matcher_variable(matcher, i, &length);
        model.user[i].value = g_string_chunk_insert_len(values, value, (gssize)length);
    }
    return tn_template_like(&model, error);
}

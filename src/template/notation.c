/* One text for all of a template's paths: a pattern, prefix, braces, glob or regex. */
#include "base/error.h"
#include "base/limits.h"
#include "pattern/escape.h"
#include "pattern/pattern.h"
#include "template/regex.h"

/* Appends pieces from `from` up to `to`, and stops at a number that is not known.
 * Returns where it stopped. */
static size_t append_known(GString *out, const tfdsname_template *tmpl, size_t from, size_t to,
                           uint64_t index, uint64_t shards)
{
    for (; from < to; from++) {
        const tn_piece *piece = &tmpl->pieces[from];
        uint64_t number = tn_piece_number(tmpl, piece, index, shards);
        if (piece->text)
            g_string_append_len(out, piece->text, (gssize)piece->length);
        else if (number != TFDSNAME_UNKNOWN)
            g_string_append_printf(out, "%0*" PRIu64, tn_piece_width(piece, shards), number);
        else
            break;
    }
    return from;
}

/* A pattern, with `stand_in` for each number that is not known. */
static char *with_stand_in(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                           const char *stand_in)
{
    GString *out = g_string_new(NULL);
    g_autoptr(GString) known = g_string_new(tmpl->prefix);
    for (size_t at = 0; at <= tmpl->piece_count; at++) {
        at = append_known(known, tmpl, at, tmpl->piece_count, index, shards);
        tn_escape_pattern(out, known->str, known->len, 0);
        g_string_truncate(known, 0);
        if (at < tmpl->piece_count)
            g_string_append(out, stand_in);
    }
    return g_string_free(out, FALSE);
}

/* Braces pad a range to its longer end, so numbers that outgrow the width get a second range. */
static char *range_of(uint64_t first, uint64_t last, int width)
{
    uint64_t longer = tn_first_longer(width);
    if (last < longer || tn_digit_count(first) >= width)
        return g_strdup_printf("{%0*" PRIu64 "..%0*" PRIu64 "}", width, first, width, last);
    return g_strdup_printf("{{%0*" PRIu64 "..%" PRIu64 "},{%" PRIu64 "..%" PRIu64 "}}", width,
                           first, longer - 1, longer, last);
}

static char *as_braces(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                       tfdsname_error **error)
{
    if (index != TFDSNAME_UNKNOWN || shards == 1)
        return with_stand_in(tmpl, shards == 1 ? 0 : index, shards, "");
    if (tn_template_uses(tmpl, TN_VAR_INDEX) == 1) {
        int width = tn_piece_width(tn_template_find(tmpl, TN_VAR_INDEX), shards);
        g_autofree char *range = range_of(tmpl->start, tmpl->start + shards - 1, width);
        return with_stand_in(tmpl, index, shards, range);
    }
    /* Two ranges would multiply, so a repeated index has to be spelled out. */
    g_autoptr(GString) out = g_string_new(NULL);
    for (uint64_t i = 0; i < shards && out->len < TN_MAX_PATTERN; i++) {
        char path[TFDSNAME_TEXT_MAX + 1];
        tn_buffer buffer = {path, sizeof path, 0};
        tn_template_put(tmpl, i, shards, &buffer);
        g_string_append_c(out, i ? ',' : '{');
        tn_escape_pattern(out, path, buffer.length, true);
    }
    if (out->len < TN_MAX_PATTERN)
        return g_strconcat(out->str, "}", NULL);
    tn_fail(error, TFDSNAME_ERROR_LIMIT, "the pattern would be over the limit of 16 MiB");
    return NULL;
}

/* The piece after the shard numbers that start at `first`: INDEX, or INDEX-of-SHARDS. */
static size_t numbers_end(const tfdsname_template *tmpl, size_t first)
{
    const tn_piece *piece = &tmpl->pieces[first];
    bool pair = first + 2 < tmpl->piece_count && piece[0].variable == TN_VAR_INDEX &&
                piece[1].variable == TN_LITERAL && piece[1].length == strlen("-of-") &&
                memcmp(piece[1].text, "-of-", piece[1].length) == 0 &&
                piece[2].variable == TN_VAR_SHARDS;
    return first + (pair ? 3 : 1);
}

/* TFDS's notation, which escapes nothing. */
static char *as_pattern(const tfdsname_template *tmpl, uint64_t shards, bool prefix_only,
                        tfdsname_error **error)
{
    if (!tn_template_uses(tmpl, TN_VAR_INDEX)) {
        tn_fail(error, TFDSNAME_ERROR_SYNTAX, "the template '%s' has no shard index to replace",
                tmpl->fields[TFDSNAME_FIELD_TEXT]);
        return NULL;
    }
    GString *out = g_string_new(tmpl->prefix);
    size_t at = append_known(out, tmpl, 0, tmpl->piece_count, TFDSNAME_UNKNOWN, shards);
    while (at < tmpl->piece_count) {
        if (g_str_has_suffix(out->str, "-"))
            g_string_truncate(out, out->len - 1);
        if (prefix_only)
            break;
        if (shards == TFDSNAME_UNKNOWN)
            g_string_append_c(out, '*');
        else
            g_string_append_printf(out, "@%" PRIu64, shards);
        at = append_known(out, tmpl, numbers_end(tmpl, at), tmpl->piece_count, TFDSNAME_UNKNOWN,
                          shards);
    }
    return g_string_free(out, FALSE);
}

static bool expands_back(const tfdsname_template *tmpl, uint64_t shards, const char *text)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, NULL);
    if (!pattern || tn_pattern_reads_files(pattern))
        return false;
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, NULL, NULL);
    char first[TFDSNAME_TEXT_MAX + 1];
    tn_template_put(tmpl, 0, shards, &(tn_buffer){first, sizeof first, 0});
    return tfdsname_paths_count(paths) == shards &&
           tn_equal(tfdsname_paths_next(paths, NULL), first);
}

static bool is_beyond_tfds(const tfdsname_template *tmpl)
{
    bool has_width = false;
    for (size_t i = 0; i < tmpl->piece_count; i++)
        has_width |= tmpl->pieces[i].width != 0;
    return has_width || tmpl->start || tmpl->user_count;
}

/* Whether a path holds text that a pattern would have to escape. */
static bool needs_escapes(const tfdsname_template *tmpl)
{
    g_autofree char *escaped = with_stand_in(tmpl, 0, 1, "");
    return strchr(escaped, '\\') != NULL;
}

/* TFDS's own templates get TFDS's answer, with a warning if it is not exact. Others are refused. */
static bool validate_pattern(const tfdsname_template *tmpl, uint64_t shards, const char *text,
                             tfdsname_error **warnings, tfdsname_error **error)
{
    bool is_counted = shards != TFDSNAME_UNKNOWN;
    if (is_counted ? expands_back(tmpl, shards, text) : !needs_escapes(tmpl))
        return true;
    if (is_beyond_tfds(tmpl)) {
        tn_fail(error, TFDSNAME_ERROR_SYNTAX, "'%s' would not expand to this template's paths",
                text);
        return tn_hint(error, "braces always do ({as braces})");
    }
    if (is_counted)
        tn_hint(tn_warn(warnings, TFDSNAME_WARNING_NOTATION,
                        "'%s' does not expand to this template's paths", text),
                "braces always do ({as braces})");
    return true;
}

static bool validate_request(const tfdsname_template *tmpl, tfdsname_notation notation,
                             uint64_t index, uint64_t shards, tfdsname_error **error)
{
    if ((unsigned)notation > TFDSNAME_AS_REGEX)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "there is no such notation");
    if (notation <= TFDSNAME_AS_PREFIX && index != TFDSNAME_UNKNOWN)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "a pattern or prefix stands for all shards, and takes no index");
    if (!tn_validate_shard(index, shards, error) ||
        !tn_template_require_distinct(tmpl, index, shards, error))
        return false;
    if (notation == TFDSNAME_AS_REGEX)
        return true;
    uint64_t last = shards && shards != TFDSNAME_UNKNOWN ? shards - 1 : 0;
    if (notation == TFDSNAME_AS_BRACES) {
        if (!shards)
            return tn_fail(error, TFDSNAME_ERROR_RANGE, "no pattern stands for 0 shards");
        if (!tfdsname_template_format(tmpl, index == TFDSNAME_UNKNOWN ? last : index, shards, NULL,
                                      0, error))
            return false;
        return shards != TFDSNAME_UNKNOWN || index != TFDSNAME_UNKNOWN ||
               tn_fail(error, TFDSNAME_ERROR_UNSET, "braces need the shard count");
    }
    return tfdsname_template_format(tmpl, last, last + 1, NULL, 0, error);
}

char *tfdsname_template_describe(const tfdsname_template *tmpl, tfdsname_notation notation,
                                 uint64_t index, uint64_t shards, tfdsname_error **warnings,
                                 tfdsname_error **error)
{
    if (warnings)
        *warnings = NULL;
    if (!validate_request(tmpl, notation, index, shards, error))
        return NULL;
    if (notation == TFDSNAME_AS_REGEX)
        return tn_regex_for_users(tmpl, index, shards, error);
    if (notation == TFDSNAME_AS_GLOB)
        return with_stand_in(tmpl, index, shards, "*");
    if (notation == TFDSNAME_AS_BRACES)
        return as_braces(tmpl, index, shards, error);

    shards = shards ? shards : TFDSNAME_UNKNOWN;
    g_autofree char *text = as_pattern(tmpl, shards, notation == TFDSNAME_AS_PREFIX, error);
    if (text && notation == TFDSNAME_AS_PATTERN &&
        !validate_pattern(tmpl, shards, text, warnings, error))
        return NULL;
    return g_steal_pointer(&text);
}

/* The paths that a template gives. */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "template/template.h"

bool tn_validate_shard(uint64_t index, uint64_t shards, tfdsname_error **error)
{
    if (shards != TFDSNAME_UNKNOWN && shards > TN_MAX_PATHS)
        return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the shard count is over the limit of 10^9");
    if (index == TFDSNAME_UNKNOWN)
        return true;
    if (index >= shards) {
        tn_fail(error, TFDSNAME_ERROR_RANGE,
                "there is no index %" PRIu64 " among %" PRIu64 " shard%s", index, shards,
                tn_plural(shards));
        return tn_hint(error, "indexes start at 0");
    }
    return index < TN_MAX_PATHS ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "the index is over the limit of 10^9 shards");
}

/* The width of the first conversion such as %06d in `text`, or 0 if there is none. */
static int printf_width(const char *text)
{
    for (const char *at = text; (at = strchr(at, '%'));) {
        const char *end = tn_skip_digits(++at);
        if (*end == 'd' || *end == 'i' || *end == 'u')
            return (int)CLAMP(tn_number(at, end), 1, TN_MAX_WIDTH);
    }
    return 0;
}

bool tn_template_require_distinct(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                                  tfdsname_error **error)
{
    if (tmpl->is_for_tfds || tn_template_find(tmpl, TN_VAR_INDEX))
        return true;
    const char *text = tmpl->fields[TFDSNAME_FIELD_TEXT];
    int width = printf_width(text);
    /* Without a count, index 0 may be the only shard, unless the text was meant to number it. */
    bool several =
        shards != TFDSNAME_UNKNOWN ? shards > 1 : index != TFDSNAME_UNKNOWN && (index || width);
    if (!several)
        return true;
    tn_fail(error, TFDSNAME_ERROR_SYNTAX, "the template '%s' gives all shards one path", text);
    return width ? tn_hint(error, "write {SHARD_INDEX:%d} for the shard's number", width)
                 : tn_hint(error, "put {SHARD_INDEX} where the shard's number goes");
}

uint64_t tn_first_longer(int digits)
{
    uint64_t number = 1;
    for (; digits; digits--)
        number = tn_multiply(number, 10);
    return number;
}

size_t tn_template_put(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                       tn_buffer *out)
{
    size_t index_end = 0;
    tn_put(out, tmpl->prefix, strlen(tmpl->prefix));
    for (size_t i = 0; i < tmpl->piece_count; i++) {
        const tn_piece *piece = &tmpl->pieces[i];
        if (piece->text)
            tn_put(out, piece->text, piece->length);
        else
            tn_put_number(out, tn_piece_number(tmpl, piece, index, shards),
                          tn_piece_width(piece, shards));
        if (piece->variable == TN_VAR_INDEX && !index_end)
            index_end = out->length;
    }
    tn_finish(out);
    return index_end;
}

size_t tfdsname_template_format(const tfdsname_template *tmpl, uint64_t index, uint64_t shards,
                                char *buffer, size_t size, tfdsname_error **error)
{
    if (!tn_template_require_values(tmpl, error) ||
        (shards == TFDSNAME_UNKNOWN && !tn_template_require(tmpl, TN_VAR_SHARDS, error)) ||
        (index == TFDSNAME_UNKNOWN && !tn_template_require(tmpl, TN_VAR_INDEX, error)) ||
        !tn_validate_shard(index, shards, error) ||
        !tn_template_require_distinct(tmpl, index, shards, error))
        return 0;
    tn_buffer out = {buffer, size, 0};
    tn_template_put(tmpl, index, shards, &out);
    return tn_limit_length(out.length, "path", error) ? out.length : 0;
}

void tn_template_run(const tfdsname_template *tmpl, uint64_t index, uint64_t count, uint64_t shards,
                     tn_run *run)
{
    tn_buffer out = {run->path, sizeof run->path, 0};
    run->digits_end = tn_template_put(tmpl, index, shards, &out);
    run->digits_start = 0;
    run->length = out.length;
    run->count = 1;
    const tn_piece *piece = tn_template_find(tmpl, TN_VAR_INDEX);
    if (piece) {
        uint64_t number = index + tmpl->start;
        int digits = MAX(tn_piece_width(piece, shards), tn_digit_count(number));
        run->digits_start = run->digits_end - (size_t)digits;
        if (tn_template_uses(tmpl, TN_VAR_INDEX) == 1)
            run->count = MIN(count, tn_first_longer(digits) - number);
    }
    run->step = 1;
}

typedef struct {
    tfdsname_template *tmpl;
    uint64_t index;
    uint64_t shards;
} cursor;

static void cursor_next(void *state, tn_run *run)
{
    cursor *at = state;
    tn_template_run(at->tmpl, at->index, at->shards - at->index, at->shards, run);
    at->index += run->count;
}

static void cursor_free(void *state)
{
    tfdsname_template_free(((cursor *)state)->tmpl);
    g_free(state);
}

tfdsname_paths *tfdsname_template_paths(const tfdsname_template *tmpl, uint64_t shards,
                                        tfdsname_error **error)
{
    /* No path is longer than the last, so its checks stand for theirs. */
    if (!tn_template_require_values(tmpl, error) ||
        (shards && !tfdsname_template_format(tmpl, shards - 1, MIN(shards, TN_MAX_PATHS + 1), NULL,
                                             0, error)))
        return NULL;
    cursor *at = g_new(cursor, 1);
    *at = (cursor){tn_template_copy(tmpl), 0, shards};
    return tn_paths_new((tn_source){cursor_next, cursor_free, at},
                        (tn_share){.stride = 1, .count = shards}, NULL);
}

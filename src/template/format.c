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
            tn_put_number(out, piece->variable == TN_VAR_INDEX ? index : shards,
                          tn_shard_width(shards));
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
        !tn_validate_shard(index, shards, error))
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
    run->digits_start = run->digits_end ? run->digits_end - (size_t)tn_shard_width(shards) : 0;
    run->length = out.length;
    run->count = tn_template_uses(tmpl, TN_VAR_INDEX) == 1 ? count : 1;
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
    /* All paths are as long as the first, so its checks stand for theirs. */
    if (!tn_template_require_values(tmpl, error) ||
        (shards &&
         !tfdsname_template_format(tmpl, 0, MIN(shards, TN_MAX_PATHS + 1), NULL, 0, error)))
        return NULL;
    cursor *at = g_new(cursor, 1);
    *at = (cursor){tn_template_copy(tmpl), 0, shards};
    return tn_paths_new((tn_source){cursor_next, cursor_free, at},
                        (tn_share){.stride = 1, .count = shards}, NULL);
}

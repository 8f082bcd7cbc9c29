/*
 * Counting a pattern's paths without expanding it. Whether an @N multiplies depends on the text
 * after it, which braces vary; so this goes from right to left, and counts the endings by kind.
 */
#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "pattern/pattern.h"
#include "shard/numbering.h"

typedef struct {
    uint64_t open;   /* endings that are empty or start with a dot: an @N before them counts */
    uint64_t name;   /* other endings within the last component */
    uint64_t closed; /* endings with a slash, or with an @N that counted */
    uint64_t longest;
} endings;

static const endings nothing_yet = {.open = 1};

static uint64_t total(endings after)
{
    return tn_add(tn_add(after.open, after.name), after.closed);
}

static endings either(endings a, endings b)
{
    return (endings){tn_add(a.open, b.open), tn_add(a.name, b.name), tn_add(a.closed, b.closed),
                     MAX(a.longest, b.longest)};
}

static endings after_text(endings after, const char *text, size_t length)
{
    uint64_t in_name = tn_add(after.open, after.name);
    endings now = {.closed = after.closed, .longest = after.longest + length};
    if (memchr(text, '/', length))
        now.closed = total(after);
    else
        *(*text == '.' ? &now.open : &now.name) = in_name;
    return now;
}

static endings after_range(endings after, const tn_range *range)
{
    uint64_t length = 1;
    if (!range->is_letters) {
        int64_t last = range->first + range->step * (int64_t)(range->count - 1);
        length = (uint64_t)MAX(tn_digit_count((uint64_t)ABS(range->first)) + (range->first < 0),
                               tn_digit_count((uint64_t)ABS(last)) + (last < 0));
    }
    return (endings){0, tn_multiply(tn_add(after.open, after.name), range->count),
                     tn_multiply(after.closed, range->count),
                     after.longest + MAX(length, range->width)};
}

static endings after_shards(endings after, const char *text, size_t length)
{
    if (!after.open || text[1] == '*')
        return after_text(after, text, length);
    uint64_t shards = tn_number(text + 1, text + length);
    uint64_t numbers = strlen(tn_spell_numbers(0, shards).text);
    return (endings){0, after.name, tn_add(after.closed, tn_multiply(after.open, shards)),
                     after.longest + MAX(numbers, length)};
}

bool tn_program_measure(tn_program *program, tfdsname_error **error)
{
    struct {
        endings after; /* the group */
        endings sum;   /* of the choices so far */
    } groups[TN_MAX_BRACE_DEPTH] = {0};
    size_t depth = 0;
    endings items = {0};
    endings now = {0};
    for (uint32_t i = program->token_count; i-- > 0;) {
        const tn_token *token = &program->tokens[i];
        const char *text = token->kind <= TN_SHARDS ? program->text + token->at : "";
        switch (token->kind) {
        case TN_END:
            items = either(items, now);
            now = nothing_yet;
            break;
        case TN_TEXT:
        case TN_ESCAPED:
            now = after_text(now, text, token->size);
            break;
        case TN_SHARDS:
            if (now.open && text[1] != '*' && !tn_number(text + 1, text + token->size))
                return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, program->text, token->at + 1,
                                  "the N of @N must be at least 1");
            now = after_shards(now, text, token->size);
            break;
        case TN_RANGE:
            if (program->ranges[token->at].count == UINT64_MAX)
                return tn_fail(error, TFDSNAME_ERROR_LIMIT,
                               "a number in a range is over the limit of 4 * 10^18");
            now = after_range(now, &program->ranges[token->at]);
            break;
        case TN_CLOSE:
            groups[depth].after = now;
            groups[depth++].sum = (endings){0};
            break;
        case TN_COMMA:
            groups[depth - 1].sum = either(groups[depth - 1].sum, now);
            now = groups[depth - 1].after;
            break;
        case TN_OPEN:
            now = either(groups[--depth].sum, now);
            break;
        }
    }
    items = either(items, now);
    program->count = total(items);
    if (program->count > TN_MAX_PATHS)
        return tn_fail_too_many_paths(error);
    return tn_limit_length((size_t)items.longest, "path", error);
}

bool tn_fail_too_many_paths(tfdsname_error **error)
{
    return tn_fail(error, TFDSNAME_ERROR_LIMIT, "the pattern is over the limit of 10^9 paths");
}

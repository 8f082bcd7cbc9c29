/* Parsing patterns. */
#include "pattern/pattern.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"

typedef struct {
    uint32_t open;      /* its token */
    uint32_t separator; /* the token of its latest comma, or `open` */
} group;

typedef struct {
    const char *text;
    tn_token *tokens;
    uint32_t count;
    GArray *ranges;
    group groups[TN_MAX_BRACE_DEPTH];
    size_t depth;
    size_t item; /* the offset of the current one */
    bool reads_files;
    bool has_bracket; /* a [ that a later ] may close */
    tfdsname_error **error;
} parser;

static bool fault(const parser *p, size_t offset, const char *message)
{
    return tn_fail_at(p->error, TFDSNAME_ERROR_SYNTAX, p->text, offset, "%s", message);
}

static bool unbalanced(const parser *p, size_t offset)
{
    fault(p, offset, "this brace has no partner");
    return tn_hint(p->error, "write \\%c for a brace that is part of a name", p->text[offset]);
}

static void add(parser *p, tn_token_kind kind, size_t at, size_t size)
{
    p->tokens[p->count++] = (tn_token){(uint32_t)at, (uint32_t)size, kind};
}

static void add_text(parser *p, size_t at, size_t size)
{
    tn_token *last = p->count ? &p->tokens[p->count - 1] : NULL;
    if (last && last->kind <= TN_ESCAPED && last->at + last->size == at)
        last->size += (uint32_t)size;
    else
        add(p, TN_TEXT, at, size);
}

static void add_separator(parser *p, tn_token_kind kind, size_t offset)
{
    group *inner = &p->groups[p->depth - 1];
    p->tokens[inner->separator].size = p->count;
    inner->separator = p->count;
    add(p, kind, offset, 0);
}

static void close_group(parser *p, size_t offset)
{
    const group *inner = &p->groups[p->depth - 1];
    tn_token *open = &p->tokens[inner->open];
    if (inner->separator == inner->open) {
        /* As in bash, braces around no comma are text. */
        *open = (tn_token){open->at, 1, TN_TEXT};
        add_text(p, offset, 1);
    } else {
        open->at = p->count;
        add_separator(p, TN_CLOSE, offset);
    }
    p->depth--;
}

static bool end_item(parser *p, size_t offset)
{
    if (p->depth)
        return unbalanced(p, p->tokens[p->groups[p->depth - 1].open].at);
    if (offset == p->item)
        return fault(p, offset,
                     *p->text ? "there is nothing on one side of ::" : "a pattern can't be empty");
    add(p, TN_END, offset, 0);
    p->item = offset + 2;
    return true;
}

static size_t add_range(parser *p, size_t offset, const char *opener, const char *closer)
{
    size_t skip = strlen(opener);
    tn_range range;
    size_t length = strncmp(p->text + offset, opener, skip) == 0
                        ? tn_range_parse(p->text + offset + skip, closer, &range)
                        : 0;
    if (!length)
        return 0;
    add(p, TN_RANGE, p->ranges->len, 0);
    g_array_append_val(p->ranges, range);
    return skip + length;
}

/* Reads what starts at `offset`. Returns its length, or 0 after a failure. */
static size_t read_token(parser *p, size_t offset)
{
    const char *at = p->text + offset;
    size_t length = add_range(p, offset, "{", "}");
    if (length || (length = add_range(p, offset, "_OP_", "_CL_")))
        return length;
    if (at[0] == ':' && at[1] == ':')
        return end_item(p, offset) ? 2 : 0;
    if (*at == '\\') {
        if (!at[1])
            return fault(p, offset, "a backslash at the end escapes nothing");
        add(p, TN_ESCAPED, offset + 1, 1);
        return 2;
    }
    if (*at == '{') {
        if (p->depth == TN_MAX_BRACE_DEPTH)
            return tn_fail_at(p->error, TFDSNAME_ERROR_LIMIT, p->text, offset,
                              "braces are nested past the limit of %d", TN_MAX_BRACE_DEPTH);
        p->groups[p->depth++] = (group){p->count, p->count};
        add(p, TN_OPEN, offset, 0);
    } else if (*at == '}') {
        if (!p->depth)
            return unbalanced(p, offset);
        close_group(p, offset);
    } else if (*at == ',' && p->depth) {
        add_separator(p, TN_COMMA, offset);
    } else if (*at == '@' && (at[1] == '*' || tn_is_digit(at[1]))) {
        length = at[1] == '*' ? 2 : (size_t)(tn_skip_digits(at + 1) - at);
        p->reads_files |= at[1] == '*' && !tn_is_opaque(p->text + p->item);
        add(p, TN_SHARDS, offset, length);
    } else {
        p->has_bracket |= *at == '[';
        p->reads_files |= (*at == '*' || *at == '?' || (*at == ']' && p->has_bracket)) &&
                          !tn_is_opaque(p->text + p->item);
        add_text(p, offset, 1);
    }
    return MAX(length, 1);
}

static void program_clear(void *data)
{
    tn_program *program = data;
    g_free(program->text);
    g_free(program->tokens);
    g_free(program->ranges);
}

void tn_program_unref(void *program)
{
    g_atomic_rc_box_release_full(program, program_clear);
}

static tn_program *parse_program(const char *text, tfdsname_error **error)
{
    size_t length = strlen(text);
    if (length > TN_MAX_PATTERN) {
        tn_fail(error, TFDSNAME_ERROR_LIMIT, "a pattern of %zu bytes is over the limit of 16 MiB",
                length);
        return NULL;
    }
    g_autofree tn_token *tokens = g_new(tn_token, length + 1);
    g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(tn_range));
    parser p = {.text = text, .tokens = tokens, .ranges = ranges, .error = error};
    for (size_t offset = 0, used; offset < length; offset += used) {
        used = read_token(&p, offset);
        if (!used)
            return NULL;
    }
    if (!end_item(&p, length))
        return NULL;

    tn_program *program = g_atomic_rc_box_new0(tn_program);
    program->text = g_strdup(text);
    program->tokens = g_renew(tn_token, g_steal_pointer(&tokens), p.count);
    program->token_count = p.count;
    program->ranges = g_array_steal(ranges, NULL);
    program->reads_files = p.reads_files;
    if (tn_program_measure(program, error))
        return program;
    tn_program_unref(program);
    return NULL;
}

size_t tn_opaque_length(const char *text)
{
    static const char *const starts[] = {"http://", "https://", "pipe:"};
    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        if (strncmp(text, starts[i], strlen(starts[i])) == 0)
            return strlen(starts[i]);
    }
    return 0;
}

bool tfdsname_pattern_append(tfdsname_pattern *pattern, const char *text, tfdsname_error **error)
{
    tn_program *program = parse_program(text, error);
    if (!program)
        return false;
    if (pattern->count + program->count > TN_MAX_PATHS) {
        tn_program_unref(program);
        return tn_fail_too_many_paths(error);
    }
    pattern->count += program->count;
    g_ptr_array_add(pattern->programs, program);
    return true;
}

tfdsname_pattern *tfdsname_pattern_parse(const char *text, tfdsname_error **error)
{
    g_autoptr(tfdsname_pattern) pattern = g_new0(tfdsname_pattern, 1);
    pattern->programs = g_ptr_array_new_with_free_func(tn_program_unref);
    return tfdsname_pattern_append(pattern, text, error) ? g_steal_pointer(&pattern) : NULL;
}

void tfdsname_pattern_free(tfdsname_pattern *pattern)
{
    if (!pattern)
        return;
    g_ptr_array_unref(pattern->programs);
    g_free(pattern);
}

bool tn_pattern_reads_files(const tfdsname_pattern *pattern)
{
    for (guint i = 0; i < pattern->programs->len; i++) {
        if (((const tn_program *)pattern->programs->pdata[i])->reads_files)
            return true;
    }
    return false;
}

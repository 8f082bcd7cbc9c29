/* A pattern's text, with a directory before each relative path. */
#include "base/error.h"
#include "base/path.h"
#include "pattern/escape.h"
#include "pattern/pattern.h"

static bool rebase_text(GString *out, const char *text, const char *prefix, tfdsname_error **error);

static bool add_item(GString *out, const char *item, const char *prefix, tfdsname_error **error)
{
    bool is_absolute = item[*item == '\\'] == '/' || tn_scheme_length(item) || tn_is_opaque(item);
    g_string_append_printf(out, "%s%s%s", out->len ? "::" : "", is_absolute ? "" : prefix, item);
    return out->len <= TFDSNAME_PATTERN_MAX ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT,
                   "with its directory, the pattern is over the limit of 16 MiB");
}

/* Some alternatives of a leading group may be absolute and others not, so each becomes an item. */
static bool add_alternatives(GString *out, const tn_program *program, const tn_token *open,
                             size_t start, size_t end, const char *prefix, tfdsname_error **error)
{
    size_t rest = program->tokens[open->at].at + 1;
    for (const tn_token *before = open; before->kind != TN_CLOSE;) {
        const tn_token *after = &program->tokens[before->size];
        size_t from = (before == open ? start : before->at) + 1;
        g_autofree char *item =
            g_strdup_printf("%.*s%.*s", (int)(after->at - from), program->text + from,
                            (int)(end - rest), program->text + rest);
        if (!(*item ? rebase_text : add_item)(out, item, prefix, error))
            return false;
        before = after;
    }
    return true;
}

static bool rebase_text(GString *out, const char *text, const char *prefix, tfdsname_error **error)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, error);
    if (!pattern)
        return false;
    const tn_program *program = pattern->programs->pdata[0];
    const tn_token *first = program->tokens;
    size_t start = 0;
    for (const tn_token *token = first; token < program->tokens + program->token_count; token++) {
        if (token->kind != TN_END)
            continue;
        g_autofree char *item = g_strndup(text + start, token->at - start);
        if (first->kind == TN_OPEN
                ? !add_alternatives(out, program, first, start, token->at, prefix, error)
                : !add_item(out, item, prefix, error))
            return false;
        first = token + 1;
        start = token->at + strlen("::");
    }
    return true;
}

char *tfdsname_pattern_rebase(const char *text, const char *dir, tfdsname_error **error)
{
    g_autoptr(GString) prefix = g_string_new(NULL);
    tn_escape_pattern(prefix, dir, strlen(dir), false);
    if (*dir && !g_str_has_suffix(dir, "/"))
        g_string_append_c(prefix, '/');
    GString *out = g_string_new(NULL);
    return g_string_free(out, !rebase_text(out, text, prefix->str, error));
}

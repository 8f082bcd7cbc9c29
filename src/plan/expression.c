#include "plan/expression.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/number.h"
#include "dataset/dataset.h"

typedef struct {
    const char *text;
    const char *at;
    tfdsname_error **error;
} parser;

static size_t offset_of(const parser *p)
{
    return (size_t)(p->at - p->text);
}

static bool fault(const parser *p, size_t offset, const char *message)
{
    return tn_fail_at(p->error, TFDSNAME_ERROR_SYNTAX, p->text, offset, "%s", message);
}

static void skip_spaces(parser *p)
{
    while (g_ascii_isspace(*p->at))
        p->at++;
}

static bool accept(parser *p, const char *word)
{
    skip_spaces(p);
    bool found = strncmp(p->at, word, strlen(word)) == 0;
    p->at += found ? strlen(word) : 0;
    return found;
}

/* Digits, with `_` allowed between two of them. */
static void read_digits(parser *p, GString *number)
{
    for (; tn_is_digit(*p->at); p->at += 1 + (p->at[1] == '_' && tn_is_digit(p->at[2])))
        g_string_append_c(number, *p->at);
}

/* Sets `unit` if the bound has one, and `fraction` if it has a decimal point. */
static bool read_bound(parser *p, tn_bound *bound, int *unit, bool *fraction)
{
    skip_spaces(p);
    bound->offset = offset_of(p);
    if (*p->at == ':' || *p->at == ']')
        return true;
    bound->given = true;
    bound->negative = accept(p, "-");
    g_autoptr(GString) number = g_string_new(NULL);
    read_digits(p, number);
    bound->size = tn_number(number->str, number->str + number->len);
    size_t least = 1;
    if (*p->at == '.') {
        *fraction = true;
        g_string_append_c(number, *p->at++);
        read_digits(p, number);
        least++;
    }
    if (number->len < least)
        return fault(p, offset_of(p), *p->at ? "expected a number" : "the slice has no closing ]");
    bound->percent = g_ascii_strtod(number->str, NULL) * (bound->negative ? -1 : 1);

    skip_spaces(p);
    size_t offset = offset_of(p);
    int own = accept(p, "%") ? TN_PERCENT : accept(p, "shard") ? TN_SHARDS_UNIT : TN_EXAMPLES;
    if (own && *unit && own != *unit)
        return fault(p, offset, "the two ends of a slice can't have different units");
    *unit = own ? own : *unit;
    return true;
}

static bool validate_slice(const parser *p, const tn_term *term, bool fraction)
{
    if (fraction && term->unit != TN_PERCENT) {
        fault(p, term->from.offset, "only a percent can have a fraction");
        return tn_hint(p->error, "a tenth is [:10%%]");
    }
    const tn_bound *bounds[] = {&term->from, &term->to};
    for (size_t i = 0; term->unit == TN_PERCENT && i < 2; i++) {
        if (ABS(bounds[i]->percent) > 100)
            return tn_fail_at(p->error, TFDSNAME_ERROR_RANGE, p->text, bounds[i]->offset,
                              "a percent must be between -100 and 100");
    }
    /* Last, so that the slice it suggests is valid. */
    if (term->single && term->unit != TN_SHARDS_UNIT) {
        fault(p, term->from.offset, "a slice needs a colon, unless it is one shard");
        if (!term->from.given)
            return tn_hint(p->error, "leave out the brackets for a whole split");
        /* Without its spaces, as a hint would show a tab escaped. */
        g_autoptr(GString) bound = g_string_new(NULL);
        for (const char *at = p->text + term->from.offset; *at != ']'; at++) {
            if (!g_ascii_isspace(*at))
                g_string_append_c(bound, *at);
        }
        return tn_hint(p->error,
                       term->from.negative ? "did you mean %s[%s:]?" : "did you mean %s[:%s]?",
                       term->split, bound->str);
    }
    return true;
}

static bool read_slice(parser *p, tn_term *term)
{
    if (tn_equal(term->split, "all")) {
        fault(p, offset_of(p) - 1, "'all' takes no slice");
        return tn_hint(p->error, "slice each split, as in train[:5%%]+test[:5%%]");
    }
    int unit = TN_EXAMPLES;
    bool fraction = false;
    if (!read_bound(p, &term->from, &unit, &fraction))
        return false;
    term->single = !accept(p, ":");
    if (!term->single && !read_bound(p, &term->to, &unit, &fraction))
        return false;
    term->unit = unit;
    if (accept(p, "]"))
        return validate_slice(p, term, fraction);
    fault(p, offset_of(p),
          *p->at == ':' ? "a slice has no step"
          : *p->at      ? "expected ]"
                        : "the slice has no closing ]");
    return tn_hint(p->error, "slices look like [:1000], [10%%:20%%] or [2shard:4shard]");
}

static bool read_term(parser *p, tn_term *term)
{
    skip_spaces(p);
    const char *end = tn_skip_split_name(p->at);
    if (end == p->at)
        return fault(p, offset_of(p), "expected the name of a split");
    term->offset = offset_of(p);
    term->split = g_strndup(p->at, (size_t)(end - p->at));
    p->at = end;
    term->sliced = accept(p, "[");
    return !term->sliced || read_slice(p, term);
}

static void term_clear(void *term)
{
    g_free(((tn_term *)term)->split);
}

GArray *tn_expression_parse(const char *text, tfdsname_error **error)
{
    if (strlen(text) > TN_MAX_EXPRESSION) {
        tn_fail(error, TFDSNAME_ERROR_LIMIT,
                "a split expression of %zu bytes is over the limit of 64 KiB", strlen(text));
        return NULL;
    }
    parser p = {text, text, error};
    g_autoptr(GArray) terms = g_array_new(FALSE, TRUE, sizeof(tn_term));
    g_array_set_clear_func(terms, term_clear);
    do {
        g_array_set_size(terms, terms->len + 1);
        if (!read_term(&p, &g_array_index(terms, tn_term, terms->len - 1)))
            return NULL;
    } while (accept(&p, "+"));
    if (!*p.at)
        return g_steal_pointer(&terms);
    fault(&p, offset_of(&p), "expected + or the end");
    tn_hint(error, "join splits with +, as in train[:10%%]+test");
    return NULL;
}

bool tfdsname_split_validate(const char *expression, tfdsname_error **error)
{
    g_autoptr(GArray) terms = tn_expression_parse(expression, error);
    return terms != NULL;
}

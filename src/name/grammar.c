#include "name/grammar.h"

#include <tfdsname/name.h>

#include "base/error.h"
#include "base/text.h"
#include "name/version.h"

static const char *const part_nouns[TN_PART_COUNT] = {"a namespace", "a name", "a config",
                                                      "a version"};

typedef struct {
    const char *text;
    tfdsname_error **error;
} scanner;

/* Both give NULL, which the skip_ functions return for a fault. */
static const char *fault(const scanner *s, const char *at, const char *message)
{
    tn_fail_at(s->error, TFDSNAME_ERROR_SYNTAX, s->text, (size_t)(at - s->text), "%s", message);
    return NULL;
}

static const char *bad_character(const scanner *s, const char *at, const char *context)
{
    tn_fail_character(s->error, s->text, (size_t)(at - s->text), context);
    return NULL;
}

/* Skips a part, which must be followed by one of `followers` or the end of the text. */
static const char *skip_part(const scanner *s, const char *at, tfdsname_part part,
                             const char *followers)
{
    static const tn_class classes[] = {TN_DASHED, TN_WORD, TN_CONFIG};
    bool whole = true;
    const char *end =
        part == TFDSNAME_PART_VERSION ? tn_version_skip(at, &whole) : tn_skip(at, classes[part]);
    bool followed = strchr(followers, *end);

    if (part == TFDSNAME_PART_VERSION && !(whole && followed))
        return fault(s, end, "a version is three numbers joined by dots, any of which may be *");
    if (part == TFDSNAME_PART_NAME && !g_ascii_isalpha(*at) && tn_skip(at, TN_PRINTABLE) > at)
        return fault(s, at, "a name must start with an ASCII letter");
    if (!followed)
        return bad_character(s, end, part_nouns[part]);
    if (end == at) {
        tn_fail_at(s->error, TFDSNAME_ERROR_SYNTAX, s->text, (size_t)(at - s->text),
                   "%s can't be empty", part_nouns[part]);
        return NULL;
    }
    if (part == TFDSNAME_PART_CONFIG && *at == '.' && end - at <= 2 && end[-1] == '.')
        return fault(s, at, "a config can't be . or ..");
    return end;
}

static const char *take_part(const scanner *s, const char *at, tfdsname_part part,
                             const char *followers, tn_reference_syntax *syntax)
{
    const char *end = skip_part(s, at, part, followers);
    if (end)
        syntax->parts[part] = (tn_span){at, (size_t)(end - at)};
    return end;
}

int tn_part_of_key(const char *key, size_t length)
{
    if (length == strlen("config") && memcmp(key, "config", length) == 0)
        return TFDSNAME_PART_CONFIG;
    if (length == strlen("version") && memcmp(key, "version", length) == 0)
        return TFDSNAME_PART_VERSION;
    return -1;
}

static const char *take_kwargs(const scanner *s, const char *at, tn_reference_syntax *syntax)
{
    const char *part_values[TN_PART_COUNT] = {NULL};
    for (const char *first = at;; at++) {
        const char *equals = tn_skip(at, TN_WORD);
        if (*equals != '=' && *equals && strchr(equals, '=') && *equals != ',')
            return bad_character(s, equals, "a key");
        if (*equals != '=' || equals == at)
            return fault(s, at,
                         at == first ? "after a config or version, a slash starts key=value"
                                     : "expected key=value");
        const char *end = tn_skip(equals + 1, TN_VALUE);
        if (*end && *end != ',')
            return bad_character(s, end, "a value");
        if (end == equals + 1)
            return fault(s, end, "a value can't be empty");
        int part = tn_part_of_key(at, (size_t)(equals - at));
        if (part >= 0 && syntax->parts[part].start)
            return fault(s, at,
                         part == TFDSNAME_PART_CONFIG ? "the config is given twice"
                                                      : "the version is given twice");
        if (part >= 0)
            part_values[part] = equals + 1;
        else
            syntax->kwargs[syntax->kwarg_count++] = (tn_kwarg_offsets){
                (uint16_t)(at - s->text), (uint16_t)(equals - s->text), (uint16_t)(end - s->text)};
        at = end;
        if (!*at)
            break;
    }
    for (int part = TFDSNAME_PART_CONFIG; part < TN_PART_COUNT; part++) {
        if (part_values[part] && !take_part(s, part_values[part], part, ",", syntax))
            return NULL;
    }
    return at;
}

bool tn_reference_scan(const char *text, tn_reference_syntax *syntax, tfdsname_error **error)
{
    const scanner s = {text, error};
    memset(syntax, 0, offsetof(tn_reference_syntax, kwargs));
    syntax->length = strlen(text);
    if (!tn_limit_length(syntax->length, "reference", error))
        return false;

    /* A name starts with a letter and a version never does, which tells the two colons apart. */
    const char *at = tn_skip(text, TN_DASHED);
    bool has_namespace = at > text && *at == ':' && g_ascii_isalpha(at[1]);
    if (has_namespace)
        syntax->parts[TFDSNAME_PART_NAMESPACE] = (tn_span){text, (size_t)(at - text)};
    at = take_part(&s, has_namespace ? at + 1 : text, TFDSNAME_PART_NAME, "/:", syntax);
    if (at && *at == '/' && *tn_skip(at + 1, TN_CONFIG) != '=')
        at = take_part(&s, at + 1, TFDSNAME_PART_CONFIG, "/:", syntax);
    if (at && *at == ':')
        at = take_part(&s, at + 1, TFDSNAME_PART_VERSION, "/", syntax);
    if (at && *at == '/')
        at = take_kwargs(&s, at + 1, syntax);
    return at != NULL;
}

bool tn_part_validate(const char *text, tfdsname_part part, tfdsname_error **error)
{
    const scanner s = {text, error};
    return tn_limit_length(strlen(text), "reference", error) && skip_part(&s, text, part, "");
}

bool tfdsname_name_validate(const char *text, tfdsname_error **error)
{
    return tn_part_validate(text, TFDSNAME_PART_NAME, error);
}

#include "base/error.h"

#include <errno.h>
#include <locale.h>

#include "base/passwords.h"
#include "base/text.h"

struct tfdsname_error {
    tfdsname_code code;
    tn_wording message;
    tn_wording hint;
    char *input;
    uint64_t offset;
    tn_reason reason;
    bool has_guess;
    tfdsname_error *next;
};

static tfdsname_error *error_take(tfdsname_code code, tn_wording message)
{
    tfdsname_error *error = g_new0(tfdsname_error, 1);
    error->code = code;
    error->message = message;
    error->offset = TFDSNAME_UNKNOWN;
    return error;
}

tfdsname_error *tfdsname_error_new(tfdsname_code code, const char *message, const char *hint)
{
    tfdsname_error *error = error_take(code, tn_phrase("%s", message));
    if (hint)
        error->hint = tn_phrase("%s", hint);
    return error;
}

void tn_error_set(tfdsname_error **error, tfdsname_code code, const char *input, size_t offset,
                  const char *format, ...)
{
    if (!error)
        return;
    va_list args;
    va_start(args, format);
    *error = error_take(code, tn_vphrase(format, args));
    va_end(args);
    if (input) {
        (*error)->input = tn_hide_passwords(input, &offset);
        (*error)->offset = offset;
    }
}

bool tn_fail_character(tfdsname_error **error, const char *input, size_t offset,
                       const char *context)
{
    const char *at = input + offset;
    gunichar c = g_utf8_get_char_validated(at, -1);
    if (!g_unichar_validate(c))
        return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, input, offset,
                          "%s must be UTF-8, and the byte 0x%02x is not", context, (guchar)*at);
    if (c == ' ')
        return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, input, offset, "%s can't hold a space",
                          context);
    if (!g_unichar_isgraph(c))
        return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, input, offset,
                          "%s can't hold the %s character U+%04X", context,
                          g_unichar_iscntrl(c) ? "control" : "invisible", c);
    return tn_fail_at(error, TFDSNAME_ERROR_SYNTAX, input, offset, "%s can't hold '%.*s'", context,
                      (int)(g_utf8_next_char(at) - at), at);
}

bool tn_fail_errno(tfdsname_error **error, const char *verb, const char *path)
{
    int number = errno;
    /* g_strerror() takes a lock that a forked child may inherit, and follows the locale. */
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    tn_fail(error, TFDSNAME_ERROR_IO, "can't %s %s: %s", verb, path,
            plain ? strerror_l(number, plain) : "out of memory");
    if (plain)
        freelocale(plain);
    return tn_because(error, number == EACCES ? TN_FORBIDDEN : TN_NO_REASON);
}

bool tn_limit_length(size_t length, const char *what, tfdsname_error **error)
{
    return length <= TFDSNAME_TEXT_MAX ||
           tn_fail(error, TFDSNAME_ERROR_LIMIT, "a %s of %zu bytes is over the limit of 4 KiB",
                   what, length);
}

bool tn_hint(tfdsname_error **error, const char *format, ...)
{
    if (!error || !*error)
        return false;
    va_list args;
    va_start(args, format);
    tn_wording hint = tn_vphrase(format, args);
    va_end(args);
    tn_wording_clear(&(*error)->hint);
    (*error)->hint = hint;
    (*error)->has_guess = false;
    return false;
}

bool tn_guess(tfdsname_error **error, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *guess = g_strdup_vprintf(format, args);
    va_end(args);
    tn_hint(error, "did you mean %s", guess);
    if (error && *error)
        (*error)->has_guess = true;
    return false;
}

bool tn_has_guess(const tfdsname_error *error)
{
    return error->has_guess;
}

bool tn_copy_hint(tfdsname_error **error, const tfdsname_error *from)
{
    if (error && *error && tn_hint_of(from)) {
        tn_hint(error, "%p", &from->hint);
        (*error)->has_guess = from->has_guess;
    }
    return false;
}

const tn_wording *tn_message_of(const tfdsname_error *error)
{
    return &error->message;
}

const tn_wording *tn_hint_of(const tfdsname_error *error)
{
    return error->hint.count ? &error->hint : NULL;
}

tfdsname_error *tn_error_repeat(const tfdsname_error *error)
{
    tfdsname_error *copy = error_take(error->code, tn_phrase("%p", &error->message));
    if (tn_hint_of(error))
        copy->hint = tn_phrase("%p", &error->hint);
    return copy;
}

void tn_name_mix_keys(tfdsname_error *list)
{
    for (; list; list = list->next) {
        tn_wording_in_mix(&list->message);
        tn_wording_in_mix(&list->hint);
    }
}

bool tn_because(tfdsname_error **error, tn_reason reason)
{
    if (error && *error)
        (*error)->reason = reason;
    return false;
}

tn_reason tn_reason_of(const tfdsname_error *error)
{
    return error ? error->reason : TN_NO_REASON;
}

bool tn_reword(tfdsname_error **error, tfdsname_code code, const char *format, ...)
{
    if (!error || !*error)
        return false;
    va_list args;
    va_start(args, format);
    tn_wording message = tn_vphrase(format, args);
    va_end(args);
    tn_wording_clear(&(*error)->message);
    (*error)->message = message;
    (*error)->code = code;
    return false;
}

bool tn_pass(tfdsname_error **error, tfdsname_error **from)
{
    if (error)
        *error = *from;
    else
        tfdsname_error_free(*from);
    *from = NULL;
    return false;
}

tfdsname_error **tn_list_end(tfdsname_error **list)
{
    while (list && *list)
        list = &(*list)->next;
    return list;
}

tfdsname_error **tn_warn(tfdsname_error **list, tfdsname_code code, const char *format, ...)
{
    tfdsname_error **end = tn_list_end(list);
    if (!end)
        return NULL;
    va_list args;
    va_start(args, format);
    *end = error_take(code, tn_vphrase(format, args));
    va_end(args);
    return end;
}

bool tn_has_error(const tfdsname_error *list)
{
    while (list && tfdsname_error_is_warning(list))
        list = list->next;
    return list;
}

bool tn_pass_error(tfdsname_error **error, tfdsname_error **list)
{
    while (tfdsname_error_is_warning(*list))
        list = &(*list)->next;
    return tn_pass(error, list);
}

tfdsname_code tfdsname_error_code(const tfdsname_error *error)
{
    return error->code;
}

bool tfdsname_error_is_warning(const tfdsname_error *error)
{
    return error->code >= TFDSNAME_WARNING_IGNORED;
}

bool tfdsname_error_is_notice(const tfdsname_error *error)
{
    return error->code == TFDSNAME_WARNING_UNVERIFIED || error->code == TFDSNAME_WARNING_UNREAD ||
           error->code == TFDSNAME_WARNING_CHANGED;
}

const char *tfdsname_error_message(const tfdsname_error *error)
{
    return tn_wording_for(&error->message, TFDSNAME_FOR_C);
}

const char *tfdsname_error_hint(const tfdsname_error *error)
{
    return tn_wording_for(&error->hint, TFDSNAME_FOR_C);
}

const char *tfdsname_error_message_for(const tfdsname_error *error, tfdsname_audience audience,
                                       const char **hint)
{
    if (hint)
        *hint = tn_wording_for(&error->hint, audience);
    return tn_wording_for(&error->message, audience);
}

const char *tfdsname_error_input(const tfdsname_error *error)
{
    return error->input;
}

uint64_t tfdsname_error_offset(const tfdsname_error *error)
{
    return error->offset;
}

const tfdsname_error *tfdsname_error_next(const tfdsname_error *warning)
{
    return warning->next;
}

void tfdsname_error_free(tfdsname_error *error)
{
    while (error) {
        tfdsname_error *next = error->next;
        tn_wording_clear(&error->message);
        tn_wording_clear(&error->hint);
        g_free(error->input);
        g_free(error);
        error = next;
    }
}

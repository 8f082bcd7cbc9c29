#include "base/wording.h"

#include "base/passwords.h"
#include "base/text.h"

/* Every line passes through here. */
static char *safe_to_show(const char *raw)
{
    g_autofree char *hidden = tn_hide_passwords(raw, NULL);
    return tn_escape(hidden);
}

/* One form in the making. */
typedef struct {
    unsigned form;
    unsigned needed; /* how many forms can differ */
    va_list args;
} writer;

static char *with_terms(writer *w, const char *format)
{
    GString *out = g_string_new(NULL);
    for (const char *at = format; *at; at++) {
        const char *end = *at == '{' ? strchr(at, '}') : NULL;
        const tn_user_term *term = end ? tn_user_term_named(at + 1, (size_t)(end - at - 1)) : NULL;
        if (!term) {
            g_string_append_c(out, *at);
            continue;
        }
        bool is_key = term->in_mix && w->form >= TN_AUDIENCES;
        g_string_append(out, is_key ? term->in_mix : term->words[w->form % TN_AUDIENCES]);
        w->needed = MAX(w->needed, term->in_mix ? TN_FORMS : TN_AUDIENCES);
        at = end;
    }
    return g_string_free(out, FALSE);
}

/* Prints one conversion, and steps over its arguments. */
static void convert(writer *w, GString *out, const char *conversion)
{
    va_list copy;
    va_copy(copy, w->args);
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral" /* the whole format was checked */
    g_string_append_vprintf(out, conversion, copy);
#pragma GCC diagnostic pop
    va_end(copy);
    for (const char *star = conversion; (star = strchr(star, '*')); star++)
        (void)va_arg(w->args, int);
    /* NOLINTBEGIN(bugprone-branch-clone): the types differ */
    if (strchr(conversion, 's'))
        (void)va_arg(w->args, const char *);
    else if (strpbrk(conversion, "efg"))
        (void)va_arg(w->args, double);
    else if (strstr(conversion, "ll") || strchr(conversion, 'j'))
        (void)va_arg(w->args, long long);
    else if (strpbrk(conversion, "ltz"))
        (void)va_arg(w->args, long);
    else if (!tn_equal(conversion, "%%"))
        (void)va_arg(w->args, int);
    /* NOLINTEND(bugprone-branch-clone) */
}

static char *write_form(writer *w, const char *format)
{
    g_autofree char *own = with_terms(w, format);
    g_autoptr(GString) out = g_string_new(NULL);
    for (const char *at = own; *at;) {
        size_t length = *at == '%' ? 2 + strspn(at + 1, "-+ #0123456789.*hjltz") : strcspn(at, "%");
        g_autofree char *piece = g_strndup(at, length);
        at += length;
        if (tn_equal(piece, "%p")) {
            const tn_wording *quoted = va_arg(w->args, const tn_wording *);
            g_string_append(out, quoted->forms[w->form % quoted->count]);
            w->needed = MAX(w->needed, quoted->count);
        } else if (*piece == '%') {
            convert(w, out, piece);
        } else {
            g_string_append(out, piece);
        }
    }
    return safe_to_show(out->str);
}

tn_wording tn_vphrase(const char *format, va_list args)
{
    if (!strchr(format, '{') && !strstr(format, "%p")) {
        g_autofree char *raw = g_strdup_vprintf(format, args);
        return (tn_wording){1, {safe_to_show(raw)}};
    }
    tn_wording made = {0};
    for (writer w = {.needed = 1}; w.form < w.needed; w.form++) {
        va_copy(w.args, args);
        made.forms[made.count++] = write_form(&w, format);
        va_end(w.args);
    }
    return made;
}

tn_wording tn_phrase(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    tn_wording made = tn_vphrase(format, args);
    va_end(args);
    return made;
}

void tn_wording_clear(tn_wording *wording)
{
    while (wording->count)
        g_free(wording->forms[--wording->count]);
}

const char *tn_wording_for(const tn_wording *wording, tfdsname_audience audience)
{
    unsigned form = (unsigned)audience < TN_AUDIENCES ? audience : TFDSNAME_FOR_C;
    return wording->count ? wording->forms[form % wording->count] : NULL;
}

void tn_wording_in_mix(tn_wording *wording)
{
    for (; wording->count > TN_AUDIENCES; wording->count--) {
        char **last = &wording->forms[wording->count - 1];
        g_free(last[-TN_AUDIENCES]);
        last[-TN_AUDIENCES] = *last;
    }
}

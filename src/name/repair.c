#include "name/repair.h"

#include "base/error.h"
#include "base/number.h"
#include "base/path.h"
#include "name/grammar.h"

bool tn_looks_like_path(const char *text)
{
    return *text == '/' || *text == '.' || *text == '~' || tn_scheme_length(text) ||
           (g_ascii_isalpha(*text) && text[1] == ':' && text[2] == '\\');
}

/* Reads "1.0", "v2" or "1.x" as the version they stand for, or gives NULL. */
static char *whole_version(const char *text)
{
    g_auto(GStrv) parts = g_strsplit(text + (*text == 'v'), ".", 4);
    guint count = g_strv_length(parts);
    if (!count || count > 3)
        return NULL;
    GString *out = g_string_new(NULL);
    bool open = false;
    for (guint i = 0; i < 3; i++) {
        const char *part = i < count ? parts[i] : "";
        if (*part)
            open = tn_equal(part, "*") || tn_equal(part, "x");
        if (!open && (*tn_skip_digits(part) || (!i && !*part)))
            return g_string_free(out, TRUE);
        g_string_append_printf(out, "%s%s", i ? "." : "", open ? "*" : *part ? part : "0");
    }
    return g_string_free(out, FALSE);
}

/* Cuts a version off the end of `head`, whichever separator was typed before it. */
static char *cut_version(char *head)
{
    char *at = head + strlen(head);
    while (at > head && !strchr(":/@=", at[-1]))
        at--;
    if (at == head)
        return NULL;
    if (at[-1] == ':' && tn_equal(at, "latest")) {
        at[-1] = '\0';
        return NULL;
    }
    /* After a single slash, "1.0" is a fine config. */
    char *version = at[-1] == '/' && at - 1 == strchr(head, '/') ? NULL : whole_version(at);
    if (version)
        at[at - head > 1 && at[-1] == '=' && at[-2] == '=' ? -2 : -1] = '\0';
    return version;
}

/* Cuts "/key=value,..." off the end of `head`. */
static char *cut_kwargs(char *head)
{
    for (char *slash = strchr(head, '/'); slash; slash = strchr(slash + 1, '/')) {
        const char *equals = tn_skip(slash + 1, TN_WORD);
        if (equals[0] == '=' && equals[1] != '=') {
            char *kwargs = g_strdup(slash);
            *slash = '\0';
            return kwargs;
        }
    }
    return NULL;
}

char *tn_reference_repair(const char *text)
{
    if (tn_looks_like_path(text))
        return NULL;
    g_autofree char *head = g_strstrip(g_strdup(text));
    g_autofree char *kwargs = cut_kwargs(head);
    for (size_t length = strlen(head); length && strchr("/:", head[length - 1]); length--)
        head[length - 1] = '\0';
    g_autofree char *version = cut_version(head);

    size_t name_end = strcspn(head, "/");
    const char *colon = memchr(head, ':', name_end);
    for (size_t i = colon ? (size_t)(colon - head) : 0; i < name_end; i++) {
        if (strchr("-. ", head[i]))
            head[i] = '_';
    }
    g_autofree char *fixed =
        g_strconcat(head, version ? ":" : "", version ? version : "", kwargs, NULL);
    tn_reference_syntax syntax;
    return tn_reference_scan(fixed, &syntax, NULL) ? g_steal_pointer(&fixed) : NULL;
}

void tn_reference_hint(const char *text, tfdsname_error **error)
{
    if (!error || tfdsname_error_code(*error) != TFDSNAME_ERROR_SYNTAX)
        return;
    g_autofree char *fixed = tn_reference_repair(text);
    const char *slash = strchr(text, '/');
    if (fixed) {
        g_autofree char *quoted = tn_quote(fixed);
        tn_guess(error, "%s?", quoted);
    } else if (tn_looks_like_path(text) ||
               (slash && slash != strrchr(text, '/') && !strchr(text, '='))) {
        tn_hint(error, "this looks like a path; the dataset in DATA_DIR/name/config/1.2.3 is "
                       "name/config:1.2.3, with {data_dir DATA_DIR}");
    } else {
        tn_hint(error, "the form is [namespace:]name[/config][:version][/key=value,...]");
    }
}

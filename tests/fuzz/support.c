#include "support.h"

void broken(const char *file, int line, const char *what, const char *a, const char *b)
{
    (void)fprintf(stderr, "%s:%d: broken property: %s\n  %s\n  %s\n", file, line, what,
                  a ? a : "(null)", b ? b : "(null)");
    abort();
}

void require_equal(const char *file, int line, const char *a, const char *b)
{
    if (g_strcmp0(a, b) != 0)
        broken(file, line, "these are equal", a, b);
}

char **fields_of(const uint8_t *data, size_t size, guint count)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    char **fields = g_new0(char *, count + 1);
    char *rest = text;
    for (guint i = 0; i < count; i++)
        fields[i] = g_strdup(!rest ? "" : i + 1 < count ? strsep(&rest, "\n") : rest);
    return fields;
}

void require_printable(const char *text)
{
    REQUIRE(text && *text && g_utf8_validate(text, -1, NULL));
    for (; *text; text = g_utf8_next_char(text))
        REQUIRE(!g_unichar_iscntrl(g_utf8_get_char(text)));
}

void require_sound(const tfdsname_error *list)
{
    for (; list; list = tfdsname_error_next(list)) {
        require_printable(tfdsname_error_message(list));
        if (tfdsname_error_hint(list))
            require_printable(tfdsname_error_hint(list));
        const char *input = tfdsname_error_input(list);
        uint64_t offset = tfdsname_error_offset(list);
        REQUIRE(input ? offset <= strlen(input) : offset == TFDSNAME_UNKNOWN);
    }
}

void require_sound_report(const tfdsname_report *report)
{
    require_sound(tfdsname_report_warnings(report));
    for (size_t i = 0; i < tfdsname_report_count(report); i++)
        require_printable(tfdsname_report_message(report, i));
}

bool succeeded(bool ok, tfdsname_error **error)
{
    REQUIRE(ok == !*error);
    require_sound(*error);
    g_clear_pointer(error, tfdsname_error_free);
    return ok;
}

char *correction(const tfdsname_error *error)
{
    static const char start[] = "did you mean ";
    const char *hint = error ? tfdsname_error_hint(error) : NULL;
    if (!hint || !g_str_has_prefix(hint, start) || !g_str_has_suffix(hint, "?"))
        return NULL;
    return g_strndup(hint + strlen(start), strlen(hint) - strlen(start) - 1);
}

GPtrArray *collect(tfdsname_paths *paths)
{
    REQUIRE(paths);
    require_sound(tfdsname_paths_warnings(paths));
    uint64_t count = tfdsname_paths_count(paths);
    g_autoptr(GPtrArray) all = g_ptr_array_new_with_free_func(g_free);
    size_t length;
    for (const char *path;
         all->len <= MOST_PATHS && (path = tfdsname_paths_next(paths, &length));) {
        REQUIRE(length == strlen(path) && length <= TFDSNAME_TEXT_MAX);
        g_ptr_array_add(all, g_strdup(path));
    }
    REQUIRE(all->len == MIN(count, MOST_PATHS + 1));
    return count <= MOST_PATHS ? g_steal_pointer(&all) : NULL;
}

GPtrArray *expand_literal(const char *text)
{
    g_autoptr(tfdsname_error) error = NULL;
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, &error);
    if (!pattern || tn_pattern_reads_files(pattern))
        broken(__FILE__, __LINE__, "this is a pattern without wildcards", text,
               error ? tfdsname_error_message(error) : "");
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, NULL, NULL);
    return collect(paths);
}

void require_same_paths(const GPtrArray *a, const GPtrArray *b)
{
    REQUIRE(a && b && a->len == b->len);
    for (guint i = 0; i < a->len; i++)
        REQUIRE_EQUAL(a->pdata[i], b->pdata[i]);
}

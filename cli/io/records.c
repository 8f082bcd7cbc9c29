#include "io/records.h"

#include "io/output.h"

static bool find_field(const printer *p, char *word, field *found)
{
    bool has_key = g_str_has_prefix(word, "kwargs.") && word[strlen("kwargs.")] &&
                   g_strv_contains(p->names, "kwargs");
    found->key = has_key ? word + strlen("kwargs.") : NULL;
    found->id = find_word(has_key ? "kwargs" : word, p->names, "field");
    return found->id >= 0;
}

bool printer_init(printer *p, const arguments *args, field_fn *get, const char *fallback,
                  bool as_table)
{
    *p = (printer){.names = args->command->fields, .get = get, .as_json = given(args, OPT_JSON)};
    if (given(args, OPT_JSON) + given(args, OPT_GET) + given(args, OPT_SHELL) > 1)
        return fail_usage(NULL, "give only one of --json%s --get",
                          given(args, OPT_SHELL) ? ", --shell and" : " and");
    const char *list = given(args, OPT_GET) ? value_of(args, OPT_GET) : fallback;
    if (!*list)
        return fail_usage(NULL, "--get needs the name of a field");
    p->words = p->as_json ? g_strdupv((char **)p->names) : g_strsplit(list, ",", -1);
    p->field_count = g_strv_length(p->words);
    p->fields = g_new(field, p->field_count);
    for (size_t i = 0; i < p->field_count; i++) {
        if (!find_field(p, g_strstrip(p->words[i]), &p->fields[i]))
            return false;
    }
    p->scratch = g_string_new(NULL);
    p->line = g_string_new(NULL);
    if (as_table && !for_scripts(args))
        p->table = table_new((const char *const *)p->words, p->field_count);
    return true;
}

void printer_finish(printer *p)
{
    if (p->table)
        table_finish(p->table);
    if (p->scratch) {
        g_string_free(p->scratch, TRUE);
        g_string_free(p->line, TRUE);
    }
    g_strfreev(p->words);
    g_free(p->fields);
    *p = (printer){0};
}

bool printer_needs(const printer *p, int id)
{
    for (size_t i = 0; i < p->field_count; i++) {
        if (p->fields[i].id >= id)
            return true;
    }
    return false;
}

static inline value get_field(printer *p, const void *record, size_t i)
{
    if (p->scratch->len)
        g_string_truncate(p->scratch, 0);
    return p->get(record, p->fields[i], p->scratch);
}

static void print_json(printer *p, const void *record)
{
    g_string_truncate(p->line, 0);
    for (size_t i = 0; i < p->field_count; i++) {
        g_string_append(p->line, i ? ",\"" : "{\"");
        g_string_append(p->line, p->words[i]);
        g_string_append(p->line, "\":");
        append_json(p->line, get_field(p, record, i));
    }
    out_bytes(p->line->str, p->line->len);
    out_char('}');
    out_char(out.separator);
}

/* Raw text that holds a separator would pass for another field or record. */
static bool check_separators(printer *p, const void *record)
{
    for (size_t i = 0; i < p->field_count; i++) {
        value found = get_field(p, record, i);
        if (found.kind == VALUE_TEXT &&
            (memchr(found.text, out.separator, found.number) ||
             (p->field_count > 1 && memchr(found.text, '\t', found.number))))
            return fail(TFDSNAME_ERROR_CONFLICT, "use --json, or -0 with one field",
                        "'%.*s' holds a separator", (int)found.number, found.text);
    }
    return true;
}

static void print_raw(printer *p, const void *record)
{
    for (size_t i = 0; i < p->field_count; i++) {
        value found = get_field(p, record, i);
        if (found.kind >= VALUE_NUMBER)
            out_number(found.number);
        else if (found.kind != VALUE_ABSENT)
            out_name(found.text, found.number);
        else if (p->field_count > 1)
            out_char('-'); /* the shell's `read` would swallow an empty column */
        out_char((char)(i + 1 < p->field_count ? '\t' : out.separator));
    }
}

void print_record(printer *p, const void *record)
{
    if (p->as_json) {
        print_json(p, record);
    } else if (!p->table) {
        if (p->is_clean || check_separators(p, record))
            print_raw(p, record);
    } else {
        for (size_t i = 0; i < p->field_count; i++)
            table_add(p->table, get_field(p, record, i));
    }
}

void out_path(const char *path)
{
    if (out.separator && strchr(path, out.separator)) {
        fail(TFDSNAME_ERROR_CONFLICT, "separate paths by NUL (-0)", "the path '%s' holds a newline",
             path);
        return;
    }
    out_name(path, strlen(path));
    out_char(out.separator);
}

/* Has the library write straight into the output's buffer. */
static void copy_paths(tfdsname_paths *paths)
{
    tfdsname_error *error = NULL;
    for (int64_t got = 1; got > 0; out.used += (size_t)MAX(got, 0)) {
        if (OUT_SIZE - out.used <= TFDSNAME_TEXT_MAX)
            out_flush();
        got = tfdsname_paths_read(paths, out.separator, out.bytes + out.used, OUT_SIZE - out.used,
                                  &error);
    }
    report(error);
}

void out_paths(tfdsname_paths *paths)
{
    report_all(tfdsname_paths_warnings(paths));
    if (out.is_terminal) {
        for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
            out_path(path);
    } else {
        copy_paths(paths);
    }
    tfdsname_paths_free(paths);
}

#include "rclone/ini.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

typedef struct {
    GPtrArray *sections;
    GHashTable *names;
    GHashTable *defaults;
    GHashTable *values; /* of the section that is being read */
    GString *value;     /* the last one, which lines with more than its key's `indent` continue */
    size_t indent;
} parser;

static void value_free(void *value)
{
    g_string_free(value, TRUE);
}

static GHashTable *values_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, value_free);
}

static void section_free(void *data)
{
    tn_ini_section *section = data;
    g_free(section->name);
    g_hash_table_unref(section->values);
    g_hash_table_unref(section->defaults);
    g_free(section);
}

/* These three return a fault, or NULL. */
static const char *add_section(parser *in, const char *name)
{
    in->value = NULL;
    if (g_str_equal(name, "DEFAULT")) {
        in->values = in->defaults;
        return NULL;
    }
    if (g_hash_table_contains(in->names, name))
        return "repeats a section";
    tn_ini_section *section = g_new(tn_ini_section, 1);
    *section = (tn_ini_section){
        .name = g_strdup(name), .values = values_new(), .defaults = g_hash_table_ref(in->defaults)};
    g_ptr_array_add(in->sections, section);
    g_hash_table_add(in->names, section->name);
    in->values = section->values;
    return NULL;
}

static const char *add_value(parser *in, char *line)
{
    size_t length = strcspn(line, "=:");
    if (!length || !line[length])
        return "is neither [section] nor key = value";
    if (!in->values)
        return "is in no section";
    g_autofree char *key = g_strchomp(g_ascii_strdown(line, (gssize)length));
    if (g_hash_table_contains(in->values, key))
        return "repeats a key";
    in->value = g_string_new(g_strchug(line + length + 1));
    g_hash_table_insert(in->values, g_steal_pointer(&key), in->value);
    return NULL;
}

static const char *add_line(parser *in, char *line)
{
    size_t indent = strspn(line, " \t\f");
    g_strstrip(line);
    if (!*line || *line == '#' || *line == ';')
        return NULL;
    if (in->value && indent > in->indent) {
        if ((!in->value->len || *in->value->str == '\n') && !strchr(line, '='))
            return "is indented, and is not key = value";
        g_string_append(g_string_append_c(in->value, '\n'), line);
        return NULL;
    }
    in->indent = indent;
    char *end = strrchr(line, ']');
    if (*line != '[' || !end || end == line + 1)
        return add_value(in, line);
    *end = '\0';
    return add_section(in, line + 1);
}

GPtrArray *tn_ini_parse(const char *text, size_t length, size_t *line, const char **fault)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func(section_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) defaults = values_new();
    parser in = {.sections = sections, .names = names, .defaults = defaults};
    const char *end = text + length;
    if (g_str_has_prefix(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    for (*line = 1; text < end; ++*line) {
        g_autofree char *copy = g_strndup(text, strcspn(text, "\r\n"));
        text += strlen(copy);
        *fault = text < end && !*text ? "holds a zero byte, as UTF-16 does" : add_line(&in, copy);
        if (*fault)
            return NULL;
        text += *text == '\r';
        text += *text == '\n';
    }
    return g_steal_pointer(&sections);
}

const char *tn_ini_value(const tn_ini_section *section, const char *key)
{
    if (!section)
        return NULL;
    const GString *value = g_hash_table_lookup(section->values, key);
    if (!value)
        value = g_hash_table_lookup(section->defaults, key);
    return value ? value->str : NULL;
}

char *tn_ini_nested_value(const char *value, const char *key)
{
    g_auto(GStrv) lines = g_strsplit(value, "\n", -1);
    const char *found = NULL;
    for (char **line = lines; *line; line++) {
        char *equals = strchr(*line, '=');
        if (!equals)
            continue;
        *equals = '\0';
        if (g_str_equal(g_strchomp(*line), key))
            found = g_strchug(equals + 1);
    }
    return g_strdup(found);
}

/* Parquet's schema is a tree, listed depth first from its root. A type is written as readers see
 * it, so these leave no trace: whether a field may be null, the order of a struct's fields, the
 * groups that wrap a list's elements, how a decimal is stored, and the time zone, which the older
 * annotations can't express. */
#include "formats/columns.h"

#include "base/number.h"
#include "base/text.h"
#include "container/container.h"

enum { MAX_DEPTH = 64, ABSENT = -1 };
enum { THRIFT_TRUE = 1, THRIFT_BYTE = 3 };
enum { FIXED_LENGTH = 7 }; /* a physical type */
enum { REPEATED = 2 };

/* The members of the union LogicalType. */
typedef enum {
    PLAIN,
    STRING,
    MAP,
    LIST,
    ENUM,
    DECIMAL,
    DATE,
    TIME,
    TIMESTAMP,
    INTERVAL,
    INTEGER,
    ALWAYS_NULL,
    JSON,
    BSON,
    UUID,
    FLOAT16,
} logical_type;

enum { MILLIS = 1, MICROS, NANOS };

typedef struct {
    uint64_t size; /* an integer's bits, a time's unit, or a decimal's precision */
    uint64_t scale;
    logical_type type;
    bool is_signed;
} annotation;

/* What each ConvertedType, the older kind of annotation, stands for. */
static const annotation converted[] = {
    {.type = STRING},
    {.type = MAP},
    {.type = MAP}, /* MAP_KEY_VALUE, which some writers put in place of MAP */
    {.type = LIST},
    {.type = ENUM},
    {.type = DECIMAL},
    {.type = DATE},
    {.type = TIME, .size = MILLIS},
    {.type = TIME, .size = MICROS},
    {.type = TIMESTAMP, .size = MILLIS},
    {.type = TIMESTAMP, .size = MICROS},
    {.type = INTEGER, .size = 8},
    {.type = INTEGER, .size = 16},
    {.type = INTEGER, .size = 32},
    {.type = INTEGER, .size = 64},
    {.type = INTEGER, .size = 8, .is_signed = true},
    {.type = INTEGER, .size = 16, .is_signed = true},
    {.type = INTEGER, .size = 32, .is_signed = true},
    {.type = INTEGER, .size = 64, .is_signed = true},
    {.type = JSON},
    {.type = BSON},
    {.type = INTERVAL},
};

typedef struct {
    char name[TN_EXACT_NAME + 1];
    uint64_t physical; /* ABSENT for a group */
    uint64_t length;   /* if that is fixed */
    uint64_t children;
    bool is_repeated;
    annotation is;
} element;

typedef struct {
    tn_thrift *in;
    uint64_t left; /* of the elements */
    unsigned depth;
    GString *text;
} schema;

static void keep_name(void *data, const char *name, size_t length)
{
    element *to = data;
    length = MIN(length, TN_EXACT_NAME);
    for (size_t i = 0; i < length; i++)
        to->name[i] = g_ascii_iscntrl(name[i]) ? '?' : name[i];
    to->name[length] = '\0';
}

static void read_name(tn_thrift *in, element *to)
{
    tn_stream *stream = in->stream;
    void (*on_name)(void *, const char *, size_t) = stream->on_name;
    void *name_data = stream->name_data;
    stream->on_name = keep_name;
    stream->name_data = to;
    tn_thrift_name(in);
    stream->on_name = on_name;
    stream->name_data = name_data;
}

/* Gives the number of the member that is set. */
static uint64_t read_union(tn_thrift *in)
{
    uint64_t member = 0;
    for (tn_field at = {0}; tn_thrift_field(in, &at); tn_thrift_skip(in, at.type))
        member = at.id;
    return member;
}

static void read_parameters(tn_thrift *in, annotation *to)
{
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        const guchar *byte;
        if (to->type == DECIMAL && tn_field_is(at, 1, TN_I32)) {
            to->scale = tn_thrift_integer(in);
        } else if (to->type == DECIMAL && tn_field_is(at, 2, TN_I32)) {
            to->size = tn_thrift_integer(in);
        } else if ((to->type == TIME || to->type == TIMESTAMP) && tn_field_is(at, 2, TN_STRUCT)) {
            to->size = read_union(in);
        } else {
            if (tn_field_is(at, 1, THRIFT_BYTE) && tn_peek(in->stream, 1, &byte))
                to->size = *byte;
            to->is_signed |= tn_field_is(at, 2, THRIFT_TRUE);
            tn_thrift_skip(in, at.type);
        }
    }
}

/* A type that is newer than we are is plain, as it is for older readers. */
static annotation read_logical_type(tn_thrift *in)
{
    annotation found = {.type = PLAIN};
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (at.type == TN_STRUCT && at.id <= FLOAT16) {
            found.type = (logical_type)at.id;
            read_parameters(in, &found);
        } else {
            tn_thrift_skip(in, at.type);
        }
    }
    return found;
}

static bool read_element(schema *s, element *to)
{
    tn_thrift *in = s->in;
    if (!s->left || in->state != TN_THRIFT_SOUND)
        return false;
    s->left--;
    *to = (element){.physical = (uint64_t)ABSENT};
    uint64_t old_type = (uint64_t)ABSENT, scale = 0, precision = 0;
    for (tn_field at = {0}; tn_thrift_field(in, &at);) {
        if (tn_field_is(at, 1, TN_I32))
            to->physical = tn_thrift_integer(in);
        else if (tn_field_is(at, 2, TN_I32))
            to->length = tn_thrift_integer(in);
        else if (tn_field_is(at, 3, TN_I32))
            to->is_repeated = tn_thrift_integer(in) == REPEATED;
        else if (tn_field_is(at, 4, TN_BINARY))
            read_name(in, to);
        else if (tn_field_is(at, 5, TN_I32))
            to->children = tn_thrift_integer(in);
        else if (tn_field_is(at, 6, TN_I32))
            old_type = tn_thrift_integer(in);
        else if (tn_field_is(at, 7, TN_I32))
            scale = tn_thrift_integer(in);
        else if (tn_field_is(at, 8, TN_I32))
            precision = tn_thrift_integer(in);
        else if (tn_field_is(at, 10, TN_STRUCT))
            to->is = read_logical_type(in);
        else
            tn_thrift_skip(in, at.type);
    }
    if (to->is.type == PLAIN && old_type < G_N_ELEMENTS(converted)) {
        to->is = converted[old_type];
        to->is.size = to->is.type == DECIMAL ? precision : to->is.size;
        to->is.scale = scale;
    }
    return true;
}

static void write_leaf(GString *text, const element *leaf)
{
    /* INT96 is only ever a timestamp. */
    static const char *const physical[] = {"bool",    "int32",   "int64", "timestamp[ns]",
                                           "float32", "float64", "binary"};
    static const char *const logical[] = {
        [STRING] = "string",     [ENUM] = "string",      [JSON] = "string",    [DATE] = "date",
        [INTERVAL] = "interval", [ALWAYS_NULL] = "null", [FLOAT16] = "float16"};
    static const char *const units[] = {"?", [MILLIS] = "ms", [MICROS] = "us", [NANOS] = "ns"};
    const annotation *is = &leaf->is;
    if (logical[is->type])
        g_string_append(text, logical[is->type]);
    else if (is->type == INTEGER)
        g_string_append_printf(text, "%sint%" PRIu64, is->is_signed ? "" : "u", is->size);
    else if (is->type == DECIMAL)
        g_string_append_printf(text, "decimal(%" PRIu64 ",%" PRIu64 ")", is->size, is->scale);
    else if (is->type == TIME || is->type == TIMESTAMP)
        g_string_append_printf(text, "%s[%s]", is->type == TIME ? "time" : "timestamp",
                               units[is->size <= NANOS ? is->size : 0]);
    else if (leaf->physical == FIXED_LENGTH)
        g_string_append_printf(text, "binary[%" PRIu64 "]", leaf->length);
    else
        g_string_append(text, leaf->physical < FIXED_LENGTH ? physical[leaf->physical] : "?");
}

/* Each of these reads the elements below the one that it gets. */
static void write_type(schema *s, const element *field);

static void write_list_of(schema *s, const element *item, void (*write)(schema *, const element *))
{
    g_string_append(s->text, "list<");
    write(s, item);
    g_string_append_c(s->text, '>');
}

/* Outside a list or a map, a field that repeats is a list of its own. */
static void write_field(schema *s, const element *field)
{
    if (field->is_repeated)
        write_list_of(s, field, write_type);
    else
        write_type(s, field);
}

/* `first` is the group's first child, which was read already. */
static void write_struct(schema *s, const element *group, const element *first)
{
    g_autoptr(GPtrArray) fields = tn_texts_new();
    size_t start = s->text->len;
    element field = *first;
    do {
        g_string_append(g_string_append(s->text, field.name), ": ");
        write_field(s, &field);
        g_ptr_array_add(fields, g_strdup(s->text->str + start));
        g_string_truncate(s->text, start);
    } while (fields->len < group->children && read_element(s, &field));
    g_ptr_array_sort(fields, tn_compare_texts);
    g_string_append(s->text, "struct<");
    for (guint i = 0; i < fields->len; i++)
        g_string_append(g_string_append(s->text, i ? ", " : ""), fields->pdata[i]);
    g_string_append_c(s->text, '>');
}

/* The repeated child of a list wraps the element, but in older files it is the element. The rules
 * that tell which are those of Parquet's LogicalTypes.md. */
static void write_list(schema *s, const element *list, const element *repeated)
{
    size_t length = strlen(list->name);
    bool is_named_as_element =
        strcmp(repeated->name, "array") == 0 || (strncmp(repeated->name, list->name, length) == 0 &&
                                                 tn_equal(repeated->name + length, "_tuple"));
    element inner;
    if (repeated->children != 1 || is_named_as_element || !read_element(s, &inner)) {
        write_list_of(s, repeated, write_type);
    } else if (!inner.is_repeated) {
        write_list_of(s, &inner, write_type);
    } else if (repeated->is.type == LIST) {
        g_string_append(s->text, "list<");
        write_list_of(s, &inner, write_type);
        g_string_append_c(s->text, '>');
    } else {
        g_string_append(s->text, "list<");
        write_struct(s, repeated, &inner);
        g_string_append_c(s->text, '>');
    }
}

static void write_map(schema *s, const element *pair)
{
    g_string_append(s->text, "map<");
    element part;
    for (uint64_t i = 0; i < pair->children && read_element(s, &part); i++) {
        g_string_append(s->text, i ? ", " : "");
        write_field(s, &part);
    }
    g_string_append_c(s->text, '>');
}

static void skip_children(schema *s, const element *group)
{
    element inner;
    for (uint64_t left = group->children; left && read_element(s, &inner);)
        left = tn_add(left - 1, inner.children);
}

static void write_type(schema *s, const element *field)
{
    element child;
    s->depth++;
    if (!field->children && field->physical != (uint64_t)ABSENT) {
        write_leaf(s->text, field);
    } else if (s->depth > MAX_DEPTH) {
        skip_children(s, field);
        g_string_append(s->text, "...");
    } else if (!field->children || !read_element(s, &child)) {
        g_string_append(s->text, "struct<>");
    } else if (field->is.type == LIST && field->children == 1 && child.is_repeated) {
        write_list(s, field, &child);
    } else if (field->is.type == MAP && field->children == 1 && child.is_repeated) {
        write_map(s, &child);
    } else {
        write_struct(s, field, &child);
    }
    s->depth--;
}

void tn_name_columns(tn_thrift *in)
{
    g_autoptr(GString) text = g_string_new(NULL);
    schema s = {.in = in, .left = tn_thrift_structs(in), .text = text};
    element root, column;
    if (!read_element(&s, &root))
        return;
    while (read_element(&s, &column)) {
        g_string_append_c(g_string_assign(text, column.name), '\t');
        write_field(&s, &column);
        if (in->state == TN_THRIFT_SOUND)
            in->stream->on_name(in->stream->name_data, text->str, text->len);
    }
}

#include "arrow/schema.h"

enum { MAX_DEPTH = 64 }; /* as in Arrow's own library */

/* The union Type of Schema.fbs. */
enum {
    TYPE_NULL = 1,
    TYPE_INT,
    TYPE_FLOAT,
    TYPE_BINARY,
    TYPE_UTF8,
    TYPE_BOOL,
    TYPE_DECIMAL,
    TYPE_DATE,
    TYPE_TIME,
    TYPE_TIMESTAMP,
    TYPE_INTERVAL,
    TYPE_LIST,
    TYPE_STRUCT,
    TYPE_UNION,
    TYPE_FIXED_BINARY,
    TYPE_FIXED_LIST,
    TYPE_MAP,
    TYPE_DURATION,
    TYPE_LARGE_BINARY,
    TYPE_LARGE_UTF8,
    TYPE_LARGE_LIST,
};

size_t tn_arrow_array_buffers(const tn_arrow_array *array)
{
    static const size_t counts[] = {
        [TN_ARRAY_NULL] = 0, [TN_ARRAY_FIXED] = 2,      [TN_ARRAY_BYTES] = 3,
        [TN_ARRAY_LIST] = 2, [TN_ARRAY_FIXED_LIST] = 1, [TN_ARRAY_STRUCT] = 1,
    };
    return counts[array->kind];
}

static bool set(tn_arrow_array *array, tn_arrow_array_kind kind, uint64_t width)
{
    array->kind = kind;
    array->width = width;
    return true;
}

/* For a type whose first field is one of three units, each twice as wide as the one before. */
static uint64_t width_of_unit(tn_flat *in, uint64_t type, uint64_t narrowest, uint64_t left_out)
{
    uint64_t unit = tn_flat_number(in, type, 0, 2, left_out);
    tn_flat_require(in, unit <= 2, TN_CORRUPT);
    return narrowest << MIN(unit, 2);
}

static bool parse_type(tn_flat *in, uint64_t field, tn_arrow_array *array)
{
    uint64_t type = tn_flat_child(in, field, 3);
    switch (tn_flat_number(in, field, 2, 1, 0)) {
    case TYPE_NULL:
        return set(array, TN_ARRAY_NULL, 0);
    case TYPE_BOOL:
        return set(array, TN_ARRAY_FIXED, 1);
    case TYPE_INT:
        return set(array, TN_ARRAY_FIXED, tn_flat_number(in, type, 0, 4, 0));
    case TYPE_FLOAT:
        return set(array, TN_ARRAY_FIXED, width_of_unit(in, type, 16, 0));
    case TYPE_DECIMAL:
        return set(array, TN_ARRAY_FIXED, tn_flat_number(in, type, 2, 4, 128));
    case TYPE_DATE:
        return set(array, TN_ARRAY_FIXED, width_of_unit(in, type, 32, 1));
    case TYPE_TIME:
        return set(array, TN_ARRAY_FIXED, tn_flat_number(in, type, 1, 4, 32));
    case TYPE_INTERVAL:
        return set(array, TN_ARRAY_FIXED, width_of_unit(in, type, 32, 0));
    case TYPE_TIMESTAMP:
    case TYPE_DURATION:
        return set(array, TN_ARRAY_FIXED, 64);
    case TYPE_FIXED_BINARY:
        return set(array, TN_ARRAY_FIXED, 8 * tn_flat_number(in, type, 0, 4, 0));
    case TYPE_BINARY:
    case TYPE_UTF8:
        return set(array, TN_ARRAY_BYTES, 32);
    case TYPE_LARGE_BINARY:
    case TYPE_LARGE_UTF8:
        return set(array, TN_ARRAY_BYTES, 64);
    case TYPE_LIST:
    case TYPE_MAP:
        return set(array, TN_ARRAY_LIST, 32);
    case TYPE_LARGE_LIST:
        return set(array, TN_ARRAY_LIST, 64);
    case TYPE_FIXED_LIST:
        return set(array, TN_ARRAY_FIXED_LIST, tn_flat_number(in, type, 0, 4, 0));
    case TYPE_STRUCT:
        return set(array, TN_ARRAY_STRUCT, 0);
    default:
        return false;
    }
}

/* Adds the arrays of the Field that a vector's `item` points to, or gives false. */
/* NOLINTNEXTLINE(misc-no-recursion): MAX_DEPTH bounds it */
static bool add_field(tn_flat *in, uint64_t item, unsigned depth, tn_arrow_schema *schema)
{
    uint64_t field = item + tn_flat_load(in, item, 4), first;
    guint number = schema->arrays->len;
    tn_arrow_array array = {.buffer = schema->buffers};
    /* Tables can be shared, so a small schema could otherwise have any number of arrays. */
    if (depth > MAX_DEPTH || number > in->length / 4)
        return false;
    bool has_dictionary = tn_flat_child(in, field, 4);
    if (has_dictionary || !parse_type(in, field, &array))
        return false;
    bool is_list = array.kind == TN_ARRAY_LIST || array.kind == TN_ARRAY_FIXED_LIST;
    uint64_t children = tn_flat_vector(in, field, 5, 4, &first);
    if (array.kind != TN_ARRAY_STRUCT && children != is_list)
        return false;
    g_array_append_val(schema->arrays, array);
    schema->buffers += tn_arrow_array_buffers(&array);
    for (uint64_t i = 0; i < children; i++) {
        if (!add_field(in, first + 4 * i, depth + 1, schema))
            return false;
    }
    g_array_index(schema->arrays, tn_arrow_array, number).end = schema->arrays->len;
    return true;
}

tn_arrow_schema tn_arrow_parse_schema(tn_flat *in, uint64_t table)
{
    uint64_t first;
    tn_arrow_schema schema = {.arrays = g_array_new(false, false, sizeof(tn_arrow_array))};
    schema.columns = (size_t)tn_flat_vector(in, table, 1, 4, &first);
    schema.is_whole = !tn_flat_number(in, table, 0, 2, 0) && G_BYTE_ORDER == G_LITTLE_ENDIAN;
    for (size_t i = 0; i < schema.columns && schema.is_whole; i++) {
        guint arrays = schema.arrays->len;
        size_t buffers = schema.buffers;
        if (!(schema.is_whole = add_field(in, first + 4 * i, 0, &schema))) {
            g_array_set_size(schema.arrays, arrays);
            schema.buffers = buffers;
        }
    }
    return schema;
}

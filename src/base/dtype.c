#include "base/dtype.h"

#include "base/text.h"

static const tn_dtype dtypes[] = {
    {"uint8", "u1", 1, 'B'},   {"uint16", "u2", 2, 'H'},  {"uint32", "u4", 4, 'I'},
    {"uint64", "u8", 8, 'Q'},  {"int8", "i1", 1, 'b'},    {"int16", "i2", 2, 'h'},
    {"int32", "i4", 4, 'i'},   {"int64", "i8", 8, 'q'},   {"float16", "f2", 2, 'e'},
    {"float32", "f4", 4, 'f'}, {"float64", "f8", 8, 'd'},
};

const tn_dtype *tn_dtype_named(const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++) {
        if (tn_equal(dtypes[i].name, name) || tn_equal(dtypes[i].code, name))
            return &dtypes[i];
    }
    return NULL;
}

char *tn_dtype_names(void)
{
    GString *names = g_string_new(NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(dtypes); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "", dtypes[i].name);
    return g_string_free(names, FALSE);
}

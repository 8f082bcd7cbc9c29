/* Input: an AWS config file. A byte order mark and CRLF must not change what it says. */
#include "rclone/ini.h"
#include "support.h"

static void require_same(const tn_ini_section *one, const tn_ini_section *other)
{
    REQUIRE_EQUAL(one->name, other->name);
    REQUIRE(g_hash_table_size(one->values) == g_hash_table_size(other->values));
    GHashTableIter each;
    void *key;
    for (g_hash_table_iter_init(&each, one->values); g_hash_table_iter_next(&each, &key, NULL);) {
        REQUIRE_EQUAL(tn_ini_value(one, key), tn_ini_value(other, key));
        g_autofree char *nested = tn_ini_nested_value(tn_ini_value(one, key), "endpoint_url");
        REQUIRE(!nested || !strchr(nested, '\n'));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) plain = g_string_new_len((const char *)data, (gssize)size);
    g_autoptr(GString) saved = g_string_new(*plain->str == '\xef' ? "" : "\xef\xbb\xbf");
    for (size_t i = 0; i < size; i++) {
        if (data[i] == '\n' && (!i || data[i - 1] != '\r'))
            g_string_append_c(saved, '\r');
        g_string_append_c(saved, (char)data[i]);
    }
    size_t lines[2];
    const char *faults[2];
    g_autoptr(GPtrArray) one = tn_ini_parse(plain->str, plain->len, &lines[0], &faults[0]);
    g_autoptr(GPtrArray) other = tn_ini_parse(saved->str, saved->len, &lines[1], &faults[1]);
    if (!one || !other) {
        REQUIRE(!one && !other && lines[0] == lines[1] && faults[0] == faults[1]);
        return 0;
    }
    REQUIRE(one->len == other->len);
    for (guint i = 0; i < one->len; i++)
        require_same(one->pdata[i], other->pdata[i]);
    return 0;
}

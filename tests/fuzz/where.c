/* Input: a condition on partitions, and a path. */
#include "base/conditions.h"
#include "support.h"

static bool passes(const char *operator, const char * value, const char *path)
{
    g_autofree char *text = g_strconcat("k", operator, value, NULL);
    g_autoptr(GPtrArray) where = tn_conditions_new();
    tn_condition *condition = tn_condition_parse(text, NULL);
    REQUIRE(condition);
    g_ptr_array_add(where, condition);
    return tn_conditions_pass(where, path);
}

/* Any two values are in exactly one order, which is the reverse of the other way round. */
static void require_ordered(const char *first, const char *second)
{
    g_autofree char *a = g_uri_escape_string(first, NULL, false);
    g_autofree char *b = g_uri_escape_string(second, NULL, false);
    if (!*a || !*b || strlen(a) + strlen(b) > 1000 || strstr(a, TN_NULL_PARTITION) ||
        strstr(b, TN_NULL_PARTITION))
        return;
    g_autofree char *in_a = g_strconcat("k=", a, "/file", NULL);
    g_autofree char *in_b = g_strconcat("k=", b, "/file", NULL);
    REQUIRE(passes("=", a, in_a));
    REQUIRE(passes("<", b, in_a) + passes("=", b, in_a) + passes(">", b, in_a) == 1);
    REQUIRE(passes("<", b, in_a) == passes(">", a, in_b));
    REQUIRE(passes("!=", b, in_a) != passes("=", b, in_a));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(GStrv) fields = fields_of(data, size, 2);
    require_ordered(fields[0], fields[1]);
    tfdsname_error *error = NULL;
    tn_condition *condition = tn_condition_parse(fields[0], &error);
    if (!succeeded(condition, &error))
        return 0;
    g_autoptr(GPtrArray) where = tn_conditions_new();
    g_ptr_array_add(where, condition);
    g_autoptr(GPtrArray) keys = tn_partition_keys(fields[1]);
    bool is_passed = tn_conditions_pass(where, fields[1]);
    REQUIRE(!is_passed || (keys->len && !tn_conditions_exclude(where, fields[1])));
    return 0;
}

/* Faults that the targets in tests/fuzz/ found. */
#include "support.h"

static void test_a_suggested_slice_is_valid(void **state)
{
    tfdsname_error *error = NULL;
    assert_false(tfdsname_split_validate("train[-1.5]", &error));
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "only a percent can have a fraction");
    assert_false(tfdsname_split_validate("train[200%]", &error));
    assert_error(&error, TFDSNAME_ERROR_RANGE, "between -100 and 100");
    assert_false(tfdsname_split_validate("train[-12.5\t%\t]", &error));
    assert_string_equal(tfdsname_error_hint(error), "did you mean train[-12.5%:]?");
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "needs a colon");
}

static void test_a_lone_closing_bracket_is_no_wildcard(void **state)
{
    g_autoptr(tfdsname_template) tmpl = tfdsname_template_parse("a]b-{SHARD_X_OF_Y}", NULL);
    tfdsname_error *warnings = NULL;
    assert_text(
        tfdsname_template_describe(tmpl, TFDSNAME_AS_PATTERN, TFDSNAME_UNKNOWN, 2, &warnings, NULL),
        "a]b@2");
    assert_null(warnings);

    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/x", "");
    assert_text(expanded("mem://b/{[x,[xy}]", store->options), "mem://b/x\nmem://b/x\n");
}

static void test_a_star_in_a_url_is_text_when_counting_and_when_expanding(void **state)
{
    assert_text(expanded("pipe:a@2.b@*", NULL),
                "pipe:a-00000-of-00002.b@*\npipe:a-00001-of-00002.b@*\n");
    assert_text(expanded("{http://,pipe:}a@1.@*", NULL),
                "http://a-00000-of-00001.@*\npipe:a-00000-of-00001.@*\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_star_in_a_url_is_text_when_counting_and_when_expanding),
        cmocka_unit_test(test_a_suggested_slice_is_valid),
        cmocka_unit_test(test_a_lone_closing_bracket_is_no_wildcard),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Each audience gets its own words, and the user's text stays as it is. */
#include "base/wording.h"
#include "support.h"

static void test_terms_are_sought_only_in_the_format(void **state)
{
    g_auto(tn_wording) cause =
        tn_phrase("%s: use {file_format %s}", "--split {force} %p\n", "{all}");
    g_auto(tn_wording) line = tn_phrase("%.*s %" PRIu64 " %zu%% %.1f %c {X} %p", 2, "abc",
                                        UINT64_MAX, (size_t)7, 0.5, 'c', &cause);
#define START "ab 18446744073709551615 7% 0.5 c {X} --split {force} %p\\x0a: use "
    assert_string_equal(tn_wording_for(&line, TFDSNAME_FOR_COMMAND), START "--file-format {all}");
    assert_string_equal(tn_wording_for(&line, TFDSNAME_FOR_PYTHON), START "file_format='{all}'");
    tn_wording_in_mix(&line);
    assert_string_equal(tn_wording_for(&line, TFDSNAME_FOR_C), START "\"file_format\": \"{all}\"");
}

static void test_an_error_names_the_setter(void **state)
{
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    g_autoptr(tfdsname_error) error = NULL;
    tfdsname_options_set_config(options, "x");
    assert_null(tfdsname_dataset_open("tests/data/layouts/jsonl", options, &error));
    assert_non_null(strstr(tfdsname_error_message(error), "for tfdsname_options_set_config() to"));
    assert_string_equal(tfdsname_error_message_for(error, 99, NULL), tfdsname_error_message(error));
    const char *hint = "";
    assert_non_null(
        strstr(tfdsname_error_message_for(error, TFDSNAME_FOR_COMMAND, &hint), "for --config to"));
    assert_null(hint);
}

static void test_a_finding_names_the_function(void **state)
{
    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/x-00000-of-00003", "x");
    const char *target = "mem://b/x@3";
    g_autoptr(tfdsname_report) report = tfdsname_check(&target, 1, NULL, store->options, NULL);
    assert_non_null(strstr(tfdsname_report_message(report, 0), ": tfdsname_pattern_paths() lists"));
    assert_non_null(strstr(tfdsname_report_message_for(report, 0, TFDSNAME_FOR_COMMAND),
                           ": tfdsname expand lists"));
    assert_null(tfdsname_report_message_for(report, 99, TFDSNAME_FOR_PYTHON));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_terms_are_sought_only_in_the_format),
        cmocka_unit_test(test_an_error_names_the_setter),
        cmocka_unit_test(test_a_finding_names_the_function),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

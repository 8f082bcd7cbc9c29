#include "support.h"

static tfdsname_template *random_template(const char *const values[3])
{
    g_autofree char *text =
        g_strconcat(PICK("", "{SPLIT}/", "a+b (1)/", "{{x}}", "é[", "a::b@2.", "_OP_0..1_CL_"),
                    PICK("{DATASET}.{SPLIT}", "{SPLIT}", "{DATASET}"),
                    PICK(".{SHARD_X_OF_Y}", "@{SHARD_INDEX}", ".{SHARD_INDEX}_{NUM_SHARDS}",
                         "/{SHARD_INDEX}/{SHARD_X_OF_Y}"),
                    PICK("", ".{FILEFORMAT}", "*$", ",\\"), NULL);
    tfdsname_template *tmpl = tfdsname_template_parse(text, NULL);
    for (int field = 0; field <= TFDSNAME_FIELD_DIR; field++) {
        g_autoptr(tfdsname_template) before = tmpl;
        tmpl = tfdsname_template_with(
            before, field, field < 3 ? values[field] : PICK("", "gs://b/", "a{b,c}", "/"), NULL);
    }
    assert_non_null(tmpl);
    return tmpl;
}

static void test_format_then_match(void **state)
{
    for (int round = 0; round < 1000; round++) {
        const char *values[] = {PICK("mnist", "déjà", "c4"), PICK("train", "a-b", "11"),
                                PICK("tfrecord", "h5")};
        g_autoptr(tfdsname_template) tmpl = random_template(values);
        uint64_t shards = 1 + below(below(2) ? 10 : 2000000);
        uint64_t index = below((unsigned)shards);
        char path[TFDSNAME_TEXT_MAX + 1];
        size_t length = tfdsname_template_format(tmpl, index, shards, path, sizeof path, NULL);

        g_autoptr(tfdsname_template) open = tfdsname_template_with(tmpl, below(3), NULL, NULL);
        g_autoptr(tfdsname_matcher) matcher = tfdsname_matcher_new(open, NULL);
        /* Often enough for some matchers to switch to machine code. */
        for (unsigned i = 1 + (round % 10 ? 0 : 50); i; i--)
            assert_int_equal(tfdsname_matcher_match(matcher, path, length, NULL), 1);
        assert_int_equal(tfdsname_matcher_index(matcher), index);
        g_autoptr(tfdsname_template) found = tfdsname_matcher_template(matcher, NULL);
        char again[TFDSNAME_TEXT_MAX + 1];
        assert_int_equal(tfdsname_template_format(found, index, shards, again, sizeof again, NULL),
                         length);
        assert_string_equal(again, path);
        path[length] = '~';
        assert_int_equal(tfdsname_matcher_match(matcher, path, length + 1, NULL), 0);
        assert_true(tfdsname_matcher_index(matcher) == TFDSNAME_UNKNOWN);
    }
}

/* A directory that is not ASCII makes a matcher use PCRE2 for all it does. */
static void test_the_first_try_agrees_with_the_regex(void **state)
{
    int matches = 0;
    for (int round = 0; round < 300; round++) {
        g_autofree char *text =
            g_strconcat("é/", PICK("{DATASET}", "{SPLIT}", "{FILEFORMAT}"), PICK("", "-", "."),
                        PICK("{SPLIT}", "", "{SHARD_INDEX}"), PICK("", "-", "_"),
                        PICK("{NUM_SHARDS}", "{FILEFORMAT}", "a"), NULL);
        g_autoptr(tfdsname_template) whole = tfdsname_template_parse(text, NULL);
        g_autoptr(tfdsname_template) name = tfdsname_template_parse(text + strlen("é/"), NULL);
        g_autoptr(tfdsname_matcher) slow = tfdsname_matcher_new(whole, NULL);
        g_autoptr(tfdsname_matcher) fast = tfdsname_matcher_new(name, NULL);
        for (int i = 0; i < 100; i++) {
            g_autoptr(GString) path = g_string_new("é/");
            for (unsigned pieces = 1 + below(4); pieces; pieces--)
                g_string_append(path, PICK("a", "Z", "-", ".", "_", "1", "00007", "00007", "é"));
            int fits = tfdsname_matcher_match(slow, path->str, path->len, NULL);
            assert_int_equal(tfdsname_matcher_match(fast, path->str, path->len, NULL), fits);
            matches += fits;
            for (tfdsname_field field = 0; field <= TFDSNAME_FIELD_FILE_FORMAT; field++) {
                size_t lengths[2];
                assert_ptr_equal(tfdsname_matcher_get(slow, field, &lengths[0]),
                                 tfdsname_matcher_get(fast, field, &lengths[1]));
                assert_int_equal(lengths[0], lengths[1]);
            }
            assert_int_equal(tfdsname_matcher_index(slow), tfdsname_matcher_index(fast));
            assert_int_equal(tfdsname_matcher_shards(slow), tfdsname_matcher_shards(fast));
        }
    }
    assert_true(matches > 200);
}

static void test_braces_expand_to_the_paths(void **state)
{
    for (int round = 0; round < 1000; round++) {
        g_autoptr(tfdsname_template) tmpl = random_template((const char *[]){"d:", "s?", "x"});
        uint64_t shards = 1 + below(12);
        g_autofree char *braces = tfdsname_template_describe(tmpl, TFDSNAME_AS_BRACES,
                                                             TFDSNAME_UNKNOWN, shards, NULL, NULL);
        g_autofree char *paths = drain(tfdsname_template_paths(tmpl, shards, NULL));
        assert_text(expanded(braces, NULL), paths);
    }
}

static void test_an_unset_variable_is_pointed_at(void **state)
{
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_template) tmpl = tfdsname_template_parse("ab-{SHARD_X_OF_Y}", NULL);
    assert_int_equal(tfdsname_template_format(tmpl, 0, TFDSNAME_UNKNOWN, NULL, 0, &error), 0);
    assert_int_equal(tfdsname_error_offset(error), 3);
    assert_error(&error, TFDSNAME_ERROR_UNSET, "{SHARD_X_OF_Y}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_format_then_match),
        cmocka_unit_test(test_the_first_try_agrees_with_the_regex),
        cmocka_unit_test(test_braces_expand_to_the_paths),
        cmocka_unit_test(test_an_unset_variable_is_pointed_at),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

static char *printed(const tfdsname_reference *reference, unsigned flags)
{
    size_t size = tfdsname_reference_format(reference, flags, NULL, 0) + 1;
    char *text = g_malloc(size);
    assert_int_equal(tfdsname_reference_format(reference, flags, text, size), size - 1);
    return text;
}

static void test_edits_leave_the_original(void **state)
{
    g_autoptr(tfdsname_reference) first = tfdsname_reference_parse("MyDs:1.0.0/a=1,b=2", NULL);
    g_autoptr(tfdsname_reference) second =
        tfdsname_reference_with(first, TFDSNAME_PART_NAMESPACE, "Hub", NULL);
    g_autoptr(tfdsname_reference) third = tfdsname_reference_with_kwarg(second, "a", NULL, NULL);
    g_autoptr(tfdsname_reference) fourth =
        tfdsname_reference_with_kwarg(third, "config", "en", NULL);
    g_autoptr(tfdsname_reference) fifth = tfdsname_reference_with_kwarg(fourth, "b", "x/y", NULL);
    assert_text(printed(first, TFDSNAME_REFERENCE_KWARGS), "my_ds:1.0.0/a=1,b=2");
    assert_text(printed(fifth, TFDSNAME_REFERENCE_KWARGS), "hub:my_ds/en:1.0.0/b=x/y");
    assert_text(printed(fifth, TFDSNAME_REFERENCE_NO_VERSION), "hub:my_ds/en");
    char small[4];
    assert_int_equal(tfdsname_reference_format(first, 0, small, sizeof small), 11);
    assert_string_equal(small, "my_");
}

static void test_an_edit_cannot_smuggle_in_other_parts(void **state)
{
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_reference) reference = tfdsname_reference_parse("ds", NULL);
    assert_null(tfdsname_reference_with(reference, TFDSNAME_PART_CONFIG, "a:1.0.0", &error));
    assert_int_equal(tfdsname_error_offset(error), 1);
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "':'");
    assert_null(tfdsname_reference_with_kwarg(reference, "a", "1,b=2", &error));
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "','");
    assert_null(tfdsname_reference_with(reference, TFDSNAME_PART_NAME, NULL, &error));
    assert_error(&error, TFDSNAME_ERROR_ARGUMENT, "name");
}

static void test_values_have_pythons_types(void **state)
{
    g_autoptr(tfdsname_reference) reference = tfdsname_reference_parse(
        "d/a=True,b=-9223372036854775808,c=9223372036854775808,d= 1_0.5 ,e=1_,f=٤٢", NULL);
    const tfdsname_type types[] = {TFDSNAME_TYPE_BOOL,  TFDSNAME_TYPE_INT,    TFDSNAME_TYPE_BIG_INT,
                                   TFDSNAME_TYPE_FLOAT, TFDSNAME_TYPE_STRING, TFDSNAME_TYPE_INT};
    const int64_t integers[] = {1, INT64_MIN, 0, 0, 0, 42};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        int64_t integer = 0;
        double real = 0;
        assert_int_equal(tfdsname_reference_kwarg_value(reference, i, &integer, &real), types[i]);
        assert_true(integer == integers[i] && real == (i == 3 ? 10.5 : 0));
    }
    assert_string_equal(tfdsname_reference_kwarg_text(reference, 3), " 1_0.5 ");
    assert_null(tfdsname_reference_kwarg_key(reference, 6));
}

static void test_order(void **state)
{
    const char *sorted[] = {
        "a", "a:1.2.0", "a:1.10.0", "a:1.*.0", "a:99999999999999999999999.0.0", "a/c", "n:a", "b"};
    for (size_t i = 1; i < G_N_ELEMENTS(sorted); i++) {
        g_autoptr(tfdsname_reference) a = tfdsname_reference_parse(sorted[i - 1], NULL);
        g_autoptr(tfdsname_reference) b = tfdsname_reference_parse(sorted[i], NULL);
        assert_true(tfdsname_reference_compare(a, b) < 0 && tfdsname_reference_compare(b, a) > 0);
    }
    assert_int_equal(tfdsname_version_compare("01.0.0", "1.00.0"), 0);
    assert_true(tfdsname_version_matches("1.10.0", "1.*.0"));
    assert_false(tfdsname_version_matches("1.10.0", "1.1.*"));
}

static void test_names(void **state)
{
    tfdsname_error *error = NULL;
    assert_text(tfdsname_name_prefix("MyDs", "train", NULL), "my_ds-train");
    assert_text(tfdsname_name_prefix("MyDs", NULL, NULL), "my_ds");
    assert_null(tfdsname_name_prefix("a/b", NULL, &error));
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "path");
    assert_text(tfdsname_name_to_snake("ÉtéΟΔΟΣ", NULL), "étéοδος");
    assert_text(tfdsname_name_to_camel("ßa_éB", NULL), "SsaÉb");
    g_autoptr(tfdsname_reference) reference = tfdsname_reference_parse("n:d/c:01.2.3", NULL);
    assert_text(tfdsname_reference_dir(reference, "gs://b//x/./", NULL), "gs://b/x/d/c/1.2.3");
}

static void test_print_then_parse(void **state)
{
    for (int round = 0; round < 5000; round++) {
        g_autofree char *text = g_strconcat(
            PICK("", "kaggle:", "Hf-Hub:", "9:", "größe:"),
            PICK("a", "MyDs", "x1Y2z", "déjà", "A__B"), PICK("", "/en", "/1.0.0", "/a+b.C", "/..."),
            PICK("", ":1.2.3", ":*.01.*"), PICK("", "/k=v", "/k=a=b,j=/x:1", "/k=1,k=2,é= "), NULL);
        g_autoptr(tfdsname_reference) first = tfdsname_reference_parse(text, NULL);
        assert_non_null(first);
        g_autofree char *canonical = printed(first, TFDSNAME_REFERENCE_KWARGS);
        g_autoptr(tfdsname_reference) second = tfdsname_reference_parse(canonical, NULL);
        assert_int_equal(tfdsname_reference_compare(first, second), 0);
        assert_text(printed(second, TFDSNAME_REFERENCE_KWARGS), canonical);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_edits_leave_the_original),
        cmocka_unit_test(test_an_edit_cannot_smuggle_in_other_parts),
        cmocka_unit_test(test_values_have_pythons_types),
        cmocka_unit_test(test_order),
        cmocka_unit_test(test_names),
        cmocka_unit_test(test_print_then_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* What Python's json writes reads the same, however the text is cut into pieces. */
#include "support.h"

#include "base/json_line.h"
#include "base/json_writer.h"
#include "container/container.h"

/* The tree, written back without white space; or NULL. */
static char *round_trip(const char *text, size_t piece, const tn_json_sink *sink)
{
    g_autoptr(tn_json_doc) doc = tn_json_begin("x", sink);
    for (size_t at = 0, length = strlen(text); at < length; at += piece) {
        if (!tn_json_feed(doc, text + at, MIN(piece, length - at), NULL))
            return NULL;
    }
    if (!tn_json_end_any(doc, NULL))
        return NULL;
    g_autoptr(GBytes) bytes = tn_json_bytes(tn_json_root(doc), "x", NULL);
    size_t size;
    const char *written = g_bytes_get_data(bytes, &size);
    GString *tight = g_string_new(NULL);
    for (size_t i = 0; i < size; i++) {
        if (!g_ascii_isspace(written[i]))
            g_string_append_c(tight, written[i]);
    }
    return g_string_free(tight, FALSE);
}

static void test_values_survive_any_cut(void **state)
{
    static const char *const texts[] = {
        "NaN",
        "[null,NaN,null,-1,-Infinity,Infinity,1e999,123456789012345678901234567890]",
        "{\"NaN\":\"-Infinity\",\"a\\\"NaN\":NaN,\"\\\\\":Infinity}",
        "[\"\\ud83d\",\"\\ud83db\\ud83d\\n\\udcff\\ude00\",\"\\\\ud83d\",\"\\ud83d\\u0000\"]",
        "{\"\\udc80\":\"\xff\xed\xa0\xbd\",\"\\ud83d\\ud83d\":\"\xff\\ud83d\xf0\x9f\x98\x80\"}",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (int indent = 0; indent < 260; indent++) {
            g_autofree char *text = g_strdup_printf("%*s%s%*s", indent, "", texts[i], indent, "");
            for (size_t piece = 1; piece < 400; piece += 1 + piece / 16) {
                g_autofree char *got = round_trip(text, piece, NULL);
                assert_string_equal(got ? got : "refused", texts[i]);
            }
        }
    }
}

static void test_near_misses_are_refused(void **state)
{
    static const char *const texts[] = {"[Na]",        "[NaNa]",       "[-NaN]",       "[1NaN]",
                                        "[1Infinity]", "[--Infinity]", "[- Infinity]", "{NaN:1}",
                                        "[nan]",       "[nuNaN]",      "[Infinit",     "\"\\ud83"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        for (size_t piece = 1; piece < 16; piece++)
            assert_null(round_trip(texts[i], piece, NULL));
    }
    assert_null(round_trip("[NaN]", 5, &(tn_json_sink){.depth = -1, .is_strict = true}));
}

static void test_pairs_and_escaped_bytes_are_decoded(void **state)
{
    const char *text = "{\"a\": \"caf\\udce9\\ud83d\\udce9\"}";
    g_autoptr(tn_json_doc) doc = tn_json_parse(text, strlen(text), "x", NULL, NULL);
    assert_string_equal(tn_json_text(tn_json_get(tn_json_root(doc), "a")),
                        "caf\xe9\xf0\x9f\x93\xa9");
}

static tn_line_kind judge(tn_json_line *line, const char *text, size_t piece)
{
    for (size_t at = 0, length = strlen(text); at < length; at += piece)
        tn_json_line_feed(line, (const guchar *)text + at, MIN(piece, length - at));
    return tn_json_line_end(line);
}

/* One judge serves all lines, and a sound line follows each, so that nothing may carry over. */
static void assert_lines(const char *const *texts, tn_line_kind wanted)
{
    g_autoptr(tn_json_line) line = tn_json_line_new(true);
    for (; *texts; texts++) {
        for (size_t piece = 1; piece <= strlen(*texts) + 1; piece++) {
            if (judge(line, *texts, piece) != wanted)
                fail_msg("%s, in pieces of %zu", *texts, piece);
            assert_int_equal(judge(line, "[0]", 3), TN_LINE_IS_VALUE);
        }
    }
}

#define ASSERT_LINES(wanted, ...) assert_lines((const char *const[]){__VA_ARGS__, NULL}, wanted)

/* The answers are those of json.loads(line.decode()). */
static void test_lines_are_judged_as_python_does(void **state)
{
    ASSERT_LINES(TN_LINE_IS_VALUE, "0", "-0", "100", "-0.001e-007", "1E+00", "1e999", "true",
                 " null\t\r", "NaN", "-Infinity", "[NaN,Infinity, -Infinity]", "{}", "\"\"",
                 "{\"a\" : [1, {\"a\":false}], \"a\":\"],[\"}", "\"\\ud83d\"",
                 "\"\\ude00\\ud83dx\"", "\"\\u0000\\\\\\\"\\/\\b\\f\\n\\r\\t\x7f\"",
                 "\"caf\xc3\xa9, \xe2\x82\xac, \xef\xbf\xbf and \xf4\x8f\xbf\xbf\"");
    ASSERT_LINES(TN_LINE_IS_NO_VALUE, "", " ", ",", "1,", ",1", "1,2", "1 2", "[1 2]", "{}{}", "]",
                 "1],[2", "[", "[1,", "[1,]", "[}", "{\"a\"}", "{\"a\":}", "{1:2}", "\"a\":1", "00",
                 "01", "-01", "-", "+1", "1.", ".5", "1e", "1.e1", "1.5.5", "tru", "t rue", "True",
                 "Na", "nan", "NaNN", "-NaN", "1NaN", "1Infinity", "1.Infinity", "1eInfinity",
                 "- Infinity", "Infinity1", "{NaN:1}", "\f1", "[1,\v2]", "1 // a", "'a'", "\"a",
                 "\"a\\\"", "\"\\x41\"", "\"\\u12g4\"", "\"\\u123\"", "\"a tab\t, unescaped\"",
                 "\xef\xbb\xbf{}", "[\xc3\xa9]", "{\"a\":\"tw{\"a\":\"three\"}");
    ASSERT_LINES(TN_LINE_IS_NO_UTF8, "\"caf\xe9\"", "\"\x80\"", "\"\xc0\x80\"", "\"\xe0\x9f\xbf\"",
                 "\"\xed\xa0\x80\"", "\"\xf4\x90\x80\x80\"", "\"\xe2\x82\\n\"",
                 "\"in the \xf0\x9f\x98 middle of a text\"", "{\"\xff\":1}");
}

static tn_verdict verify_lines(const char *text, size_t size)
{
    g_autoptr(memory) files = memory_new();
    memory_put(files, "mem://b/x", text, size);
    g_autoptr(tn_store) store = tn_store_new(files->options);
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, store, "mem://b/x", size, NULL);
    return tn_container_named("jsonl")->verify(&stream);
}

static void assert_full(const char *text, size_t size, tn_soundness is, uint64_t offset,
                        uint64_t examples)
{
    tn_verdict verdict = verify_lines(text, size);
    assert_int_equal(verdict.is, is);
    assert_int_equal(verdict.offset, offset);
    assert_int_equal(verdict.examples, examples);
}

#define ASSERT_FULL(text, ...) assert_full(text, sizeof(text) - 1, __VA_ARGS__)

static void test_a_full_check_names_the_first_bad_line(void **state)
{
    ASSERT_FULL("\xef\xbb\xbf{}\r\n\r\n \f\v\n[NaN]\r\n1", TN_WHOLE, 0, 3);
    ASSERT_FULL("\n \n", TN_WHOLE, 0, 0);
    ASSERT_FULL("1\n\n  [2,\n3]\n4\n", TN_CORRUPT, 5, 1);
    ASSERT_FULL("1\n\f2\n3\n", TN_CORRUPT, 3, 1);
    ASSERT_FULL("1\n\"\xff\"\n3\n", TN_CORRUPT, 2, 1);
    ASSERT_FULL("1\n2\n[3\n", TN_CORRUPT, 4, 2);
    ASSERT_FULL("1\n2\n[3", TN_TRUNCATED, 4, 2);
    ASSERT_FULL("1\n\"\xe2\x82", TN_TRUNCATED, 2, 1);
    ASSERT_FULL("1\n[2\0\0", TN_CORRUPT, 4, 1);
}

static void test_a_full_check_takes_long_and_deep_lines(void **state)
{
    g_autoptr(GString) text = g_string_new("1\n[\"");
    while (text->len < 3 * TN_WINDOW)
        g_string_append(text, "\xe2\x82\xac\\u20ac\xf0\x9f\x98\x80");
    g_string_append_c(text, '"');
    while (text->len < 6 * TN_WINDOW)
        g_string_append(text, ",-Infinity, 10.5");
    g_string_append(text, "]\n2\n");
    assert_full(text->str, text->len, TN_WHOLE, 0, 3);
    text->str[2 * TN_WINDOW] = '\xff';
    assert_full(text->str, text->len, TN_CORRUPT, 2, 1);

    g_autofree char *opening = g_strnfill(100001, '[');
    g_string_printf(text, "%s\n1\n", opening);
    assert_full(text->str, text->len, TN_UNVERIFIED, 0, TFDSNAME_UNKNOWN);
    g_string_append(text, "x\n");
    assert_full(text->str, text->len, TN_CORRUPT, text->len - 2, 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_survive_any_cut),
        cmocka_unit_test(test_near_misses_are_refused),
        cmocka_unit_test(test_pairs_and_escaped_bytes_are_decoded),
        cmocka_unit_test(test_lines_are_judged_as_python_does),
        cmocka_unit_test(test_a_full_check_names_the_first_bad_line),
        cmocka_unit_test(test_a_full_check_takes_long_and_deep_lines),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

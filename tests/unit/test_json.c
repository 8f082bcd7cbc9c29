/* What Python's json writes reads the same, however the text is cut into pieces. */
#include "support.h"

#include "base/json_writer.h"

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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_values_survive_any_cut),
        cmocka_unit_test(test_near_misses_are_refused),
        cmocka_unit_test(test_pairs_and_escaped_bytes_are_decoded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

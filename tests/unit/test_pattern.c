#include "support.h"

/* Appends a random piece to `pattern`, and multiplies `words` by what it stands for. */
static void add_piece(GString *pattern, GPtrArray **words, int depth)
{
    g_autoptr(GPtrArray) choices = g_ptr_array_new_with_free_func(g_free);
    unsigned kind = below(depth < 2 ? 4 : 3);
    if (kind < 2) {
        const char *text = PICK("a", "/", ".x", "@2", "@11", "-");
        g_string_append(pattern, text);
        g_ptr_array_add(choices, g_strdup(text));
    } else if (kind == 2) {
        int first = (int)below(25) - 5 + (below(2) ? 0 : 85);
        int last = first + (int)below(25) - 8;
        int step = 1 + (int)below(4);
        int width = below(2) ? 0 : 4;
        /* The letter keeps its digits from joining an @N before it. */
        g_string_append_printf(pattern, "r{%0*d..%0*d..%d}", width, first, width, last, step);
        for (int i = 0; i <= ABS(last - first); i += step)
            g_ptr_array_add(choices,
                            g_strdup_printf("r%0*d", width, last < first ? first - i : first + i));
    } else {
        for (unsigned i = 0, count = 2 + below(2); i < count; i++) {
            g_string_append_c(pattern, i ? ',' : '{');
            GPtrArray *inner = g_ptr_array_new_with_free_func(g_free);
            g_ptr_array_add(inner, g_strdup(""));
            if (below(4))
                add_piece(pattern, &inner, depth + 1);
            g_ptr_array_extend_and_steal(choices, inner);
        }
        g_string_append_c(pattern, '}');
    }
    g_autoptr(GPtrArray) before = *words;
    *words = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < before->len * choices->len; i++)
        g_ptr_array_add(*words, g_strconcat(before->pdata[i / choices->len],
                                            choices->pdata[i % choices->len], NULL));
}

/* The rule for @N, applied the slow way to a finished word. */
static void add_paths(GPtrArray *paths, const char *word)
{
    for (const char *at = word + strlen(word); at-- > word && *at != '/';) {
        char *end = NULL;
        long count = *at == '@' ? strtol(at + 1, &end, 10) : 0;
        if (!count || (*end && *end != '.'))
            continue;
        for (long i = 0; i < count; i++)
            g_ptr_array_add(paths, g_strdup_printf("%.*s-%05ld-of-%05ld%s", (int)(at - word), word,
                                                   i, count, end));
        return;
    }
    g_ptr_array_add(paths, g_strdup(word));
}

static char *read_in_bulk(const char *text, const tfdsname_options *options)
{
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse(text, NULL);
    g_autoptr(tfdsname_paths) paths = tfdsname_pattern_paths(pattern, options, NULL);
    GString *all = g_string_new(NULL);
    size_t size = TFDSNAME_TEXT_MAX + 1 + below(30000);
    g_autofree char *buffer = g_malloc(size);
    for (int64_t got; (got = tfdsname_paths_read(paths, '\n', buffer, size, NULL)) > 0;)
        g_string_append_len(all, buffer, got);
    return g_string_free(all, FALSE);
}

static void test_expansion_equals_a_naive_one(void **state)
{
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) pattern = g_string_new("p");
        g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(words, g_strdup("p"));
        for (unsigned i = below(5); i && words->len < 100; i--)
            add_piece(pattern, &words, 0);
        g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
        for (guint i = 0; i < words->len; i++)
            add_paths(paths, words->pdata[i]);

        unsigned workers = below(2) ? 1 : 1 + below(13);
        unsigned worker = below(workers);
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        tfdsname_options_add_worker(options, worker, workers, NULL);
        g_autoptr(GString) wanted = g_string_new(NULL);
        for (guint i = worker; i < paths->len; i += workers)
            g_string_append_printf(wanted, "%s\n", (char *)paths->pdata[i]);
        assert_text(expanded(pattern->str, options), wanted->str);
        assert_text(read_in_bulk(pattern->str, options), wanted->str);
    }
}

static void test_bulk_reading_equals_one_at_a_time(void **state)
{
    for (int round = 0; round < 60; round++) {
        unsigned first = below(3000);
        g_autofree char *pattern = g_strdup_printf(
            "%.*s{%0*u..%u..%s}.tar::x@%u", (int)below(70),
            "a/long/directory/name/so/that/lines/have/all/sorts/of/lengths/up/to/70", (int)below(8),
            first, first + below(12000), PICK("1", "1", "10", "7"), 1 + below(3000));
        g_autofree char *wanted = expanded(pattern, NULL);
        assert_text(read_in_bulk(pattern, NULL), wanted);
    }
}

static void test_a_failed_append_changes_nothing(void **state)
{
    tfdsname_error *error = NULL;
    tfdsname_pattern *pattern = tfdsname_pattern_parse("a:", NULL);
    assert_false(tfdsname_pattern_append(pattern, "x@1000000000", &error));
    assert_error(&error, TFDSNAME_ERROR_LIMIT, "10^9");
    assert_true(tfdsname_pattern_append(pattern, "b", NULL));
    tfdsname_paths *paths = tfdsname_pattern_paths(pattern, NULL, NULL);
    tfdsname_pattern_free(pattern);
    assert_text(drain(paths), "a:\nb\n");
}

static void test_wildcards_use_the_storage(void **state)
{
    g_autoptr(memory) store = memory_new();
    const char *names[] = {"mem://b/a/x-00001-of-00002", "mem://b/a/.x", "mem://b/a/y1",
                           "mem://b/é/y2", "mem://b/c/y*"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        memory_put_text(store, names[i], "");
    assert_text(expanded("mem://b/?/y[0-9]", store->options), "mem://b/a/y1\nmem://b/é/y2\n");
    assert_int_equal(store->calls, 1);
    assert_text(expanded("mem://b/*/y\\*", store->options), "mem://b/c/y*\n");
    assert_text(expanded("mem://b/a/*", store->options),
                "mem://b/a/x-00001-of-00002\nmem://b/a/y1\n");
    assert_text(expanded("{z,mem://b/a/x@*}", store->options),
                "z\nmem://b/a/x-00000-of-00002\nmem://b/a/x-00001-of-00002\n");
}

static void test_rebasing_moves_only_relative_paths(void **state)
{
    static const char *const rows[][2] = {
        {"a{1,2}::/b::s3://c", "/d{,}/a1\n/d{,}/a2\n/b\ns3://c\n"},
        {"x::{/a/,{b,/c}}y::{1..2}", "/d{,}/x\n/a/y\n/d{,}/by\n/cy\n/d{,}/1\n/d{,}/2\n"},
        {"{,z}{/a,b}", "/a\n/d{,}/b\n/d{,}/z/a\n/d{,}/zb\n"},
        {"{s3,gs}://b/x@1", "s3://b/x-00000-of-00001\ngs://b/x-00000-of-00001\n"},
        {"{a}\\::b::pipe:cat x", "/d{,}/{a}::b\npipe:cat x\n"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *text = tfdsname_pattern_rebase(rows[i][0], "/d{,}", NULL);
        assert_text(expanded(text, NULL), rows[i][1]);
    }
    tfdsname_error *error = NULL;
    assert_null(tfdsname_pattern_rebase("{a", "/d", &error));
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "brace");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_expansion_equals_a_naive_one),
        cmocka_unit_test(test_bulk_reading_equals_one_at_a_time),
        cmocka_unit_test(test_a_failed_append_changes_nothing),
        cmocka_unit_test(test_wildcards_use_the_storage),
        cmocka_unit_test(test_rebasing_moves_only_relative_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

static tfdsname_sets *collapsed(const char *lines)
{
    tfdsname_sets *sets = tfdsname_sets_new();
    g_auto(GStrv) paths = g_strsplit(lines, "\n", -1);
    for (char **path = paths; *path; path++)
        assert_true(!**path || tfdsname_sets_add(sets, *path, strlen(*path), NULL));
    tfdsname_sets_finish(sets);
    return sets;
}

static void assert_patterns(const char *paths, const char *wanted)
{
    g_autofree char *lines = g_strdelimit(g_strdup(paths), " ", '\n');
    g_autoptr(tfdsname_sets) sets = collapsed(lines);
    GString *all = g_string_new(NULL);
    for (size_t i = 0; i < tfdsname_sets_finish(sets); i++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, i, 0);
        g_string_append_printf(all, "%s%s", i ? " " : "", pattern);
    }
    assert_text(g_string_free(all, FALSE), wanted);
}

static void test_conventions(void **state)
{
    assert_patterns("d-t.tfrecord-00001 d-t.tfrecord-00000", "d-t.tfrecord-{00000..00001}");
    assert_patterns(
        "part-00001-7f3a-c000.snappy.parquet part-00000-7f3a-c000.snappy.parquet _SUCCESS",
        "part-{00000..00001}-7f3a-c000.snappy.parquet _SUCCESS");
    assert_patterns("a.mp3 a.mp4", "a.mp3 a.mp4");
    assert_patterns("x1 x3 x5 x6 x07 x08 x9 x10 x11", "x{{1..5..2},6,{07..08},{9..11}}");
    assert_patterns("x098 x099 x100 x1000", "x{{098..100},1000}");
    assert_patterns("https://h/a?v=1 https://h/a?v=2", "https://h/a?v={1..2}");
    assert_patterns("p-0-0123456789abcdef.gz p-1-0123456789abcdee.gz",
                    "p-{0-0123456789abcdef,1-0123456789abcdee}.gz");
}

static void test_the_index_is_the_last_run_that_varies(void **state)
{
    assert_patterns("s2_0 s1_0 s3_0 s1_1 s3_1 s2_1", "s2_{0..1} s1_{0..1} s3_{0..1}");
    assert_patterns("p-0-7 p-1-7 p-3-9 p-2-7", "p-{0..2}-7 p-3-9");
}

/* A few UUIDs or times, so that indexes repeat under them; or many. */
static void append_stamp(GString *lines, char kind, unsigned choices)
{
    if (kind == 'U')
        g_string_append_printf(lines, "-%08x-77b0-4c1d-9e55-0a1b2c3d4e5f", below(choices));
    else
        g_string_append_printf(lines, "-202403%08u", below(choices));
}

/* In `form`, N is a small number, L a letter, and U and T are stamps. */
static void append_path_like(GString *lines, const char *form, unsigned choices)
{
    for (; *form; form++) {
        if (*form == 'N')
            g_string_append_printf(lines, "%0*u", below(9) ? 1 : 3, below(below(2) ? 4 : 40));
        else if (*form == 'L')
            g_string_append_c(lines, (char)('a' + below(below(2) ? 2 : 26)));
        else if (*form == 'U' || *form == 'T')
            append_stamp(lines, *form, choices);
        else
            g_string_append_c(lines, *form);
    }
    g_string_append_c(lines, '\n');
}

static void append_random_path(GString *lines, const char *const parts[4])
{
    unsigned value = below(4) ? below(14) : below(3) ? 65530 + below(12) : below(200000);
    g_string_append_printf(lines, "%s%0*u%s", parts[0],
                           below(9) ? (int)strlen(parts[3]) : (int)below(7), value, parts[1]);
    if (*parts[2] == '#')
        g_string_append_printf(lines, "-%016x", below(3));
    else if (*parts[2] == '%')
        g_string_append_printf(lines, "_v%u", below(3));
    g_string_append_printf(lines, "%s\n", parts[2] + (*parts[2] != '\0'));
}

/* No gap or missing shard is among `paths`. */
static void assert_absent(const tfdsname_sets *sets, char **paths)
{
    tfdsname_report *report = tfdsname_check_sets(sets, NULL);
    for (size_t i = 0; report && i < tfdsname_report_count(report); i++) {
        const char *kind = tfdsname_report_kind(report, i);
        const char *pattern = tfdsname_report_path(report, i);
        if ((strcmp(kind, "gap") != 0 && strcmp(kind, "missing") != 0) || strchr(pattern, '*'))
            continue;
        g_autofree char *text = expanded(pattern, NULL);
        g_auto(GStrv) absent = g_strsplit(text, "\n", -1);
        for (char **path = absent; **path; path++)
            assert_false(g_strv_contains((const char *const *)paths, *path));
    }
    tfdsname_report_free(report);
}

static void assert_exact(const char *lines, bool with_findings)
{
    g_autoptr(GHashTable) left = g_hash_table_new(g_str_hash, g_str_equal);
    g_auto(GStrv) paths = g_strsplit(lines, "\n", -1);
    for (char **path = paths; *path && **path; path++)
        g_hash_table_add(left, *path);

    g_autoptr(tfdsname_sets) sets = collapsed(lines);
    for (size_t i = 0; i < tfdsname_sets_finish(sets); i++) {
        g_autofree char *pattern = tfdsname_sets_pattern(sets, i, below(2));
        g_autofree char *text = expanded(pattern, NULL);
        g_auto(GStrv) members = g_strsplit(text, "\n", -1);
        assert_int_equal(g_strv_length(members) - 1, tfdsname_sets_present(sets, i));
        for (char **member = members; **member; member++)
            assert_true(g_hash_table_remove(left, *member));
    }
    assert_int_equal(g_hash_table_size(left), 0);
    if (with_findings)
        assert_absent(sets, paths);
}

static void test_other_kinds_of_name_are_exact_too(void **state)
{
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        for (unsigned set = 1 + below(3); set; set--) {
            g_autofree char *form = g_strconcat(
                PICK("", "d/", "d/", "{a,b}/", "a:", "v2-"),
                PICK("x.gguf.partNof3", "groupN-shardNofN.bin", "m_world_size_N_rank_N.pt",
                     "__N_N.distcp", "__N_0.distcp", "x.tar.partN", "x.7z.N", "x.gz.partLL",
                     "x.part-LLL", "part-NU-c000.parquet", "part-NU-cN.parquet", "newsT-N.warc.gz",
                     "xT,@2.{:TU-N", "xU-N-of-9", "x-N-of-9T.gz", "xT.tar", "xU", "part-N-N.npy",
                     "aN-bN-cN", "ckpt-N", "x-N-**************"),
                NULL);
            unsigned choices = below(2) ? 2 : 100000;
            for (unsigned i = below(below(2) ? 5 : 30); i; i--)
                append_path_like(lines, form, choices);
        }
        assert_exact(lines->str, true);
    }
}

static void test_expand_of_collapse_is_the_list(void **state)
{
    for (int round = 0; round < 1500; round++) {
        g_autoptr(GString) lines = g_string_new(NULL);
        for (unsigned set = 1 + below(3); set; set--) {
            const char *parts[] = {
                PICK("", "x-", "d/x-", "a@", "{a,b}", "\\", "a:", "::", "_OP_", "*[", "7.", "\xff ",
                     "pipe:?", "@2."),
                PICK("", "-of-00003", "-of-00012", "_of_5", "-of-0", "..3_CL_", ":"),
                PICK("", " .tar", "#.parquet", "%", " @3", " }", " .gguf", " /f"),
                PICK("", "55555")};
            for (unsigned i = below(30); i; i--)
                append_random_path(lines, parts);
        }
        assert_exact(lines->str, false);
    }
}

static void test_gaps_of_a_large_shuffled_set(void **state)
{
    enum { TOTAL = 150001 };
    g_autofree bool *present = g_new0(bool, TOTAL + 1);
    g_autoptr(tfdsname_sets) sets = tfdsname_sets_new();
    for (int i = 0; i < 2 * TOTAL; i++) {
        unsigned index = i ? below(i % 200 ? 100000 : TOTAL) : 0;
        char path[64];
        present[index] = true;
        tfdsname_sets_add(sets, path,
                          (size_t)snprintf(path, sizeof path, "x-%06u-of-%d", index, TOTAL), NULL);
    }
    assert_int_equal(tfdsname_sets_finish(sets), 1);
    uint64_t absent = 0;
    uint64_t first;
    for (uint64_t from = 0, last; tfdsname_sets_missing(sets, 0, from, &first, &last);
         from = last + 1) {
        assert_true(present[first - 1] && (present[last + 1] || last + 1 == TOTAL));
        for (; first <= last; first++, absent++)
            assert_false(present[first]);
    }
    assert_int_equal(absent + tfdsname_sets_present(sets, 0), TOTAL);
}

static void test_map(void **state)
{
    g_autofree char *paths = expanded("x-{00000..00970}-of-01024", NULL);
    g_autoptr(tfdsname_sets) sets = collapsed(paths);
    char map[TFDSNAME_MAP_MAX + 1];
    assert_int_equal(tfdsname_sets_map(sets, 0, map, sizeof map), 64);
    assert_string_equal(map + 58, "##+...");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_conventions),
        cmocka_unit_test(test_the_index_is_the_last_run_that_varies),
        cmocka_unit_test(test_expand_of_collapse_is_the_list),
        cmocka_unit_test(test_other_kinds_of_name_are_exact_too),
        cmocka_unit_test(test_gaps_of_a_large_shuffled_set),
        cmocka_unit_test(test_map),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

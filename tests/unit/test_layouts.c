/* Every manifest, as editors and failed copies leave it. */
#include "support.h"

#define LAYOUTS "tests/data/layouts/"
#define DIR "mem://b/d"

static const struct {
    const char *dir;
    const char *manifest;
} samples[] = {
    {"tests/data/stored/index-1", "tfdsname.json"},
    {LAYOUTS "hf-saved", "dataset_dict.json"},
    {LAYOUTS "hf-saved", "validation/state.json"},
    {LAYOUTS "hf-saved-single", "state.json"},
    {LAYOUTS "hf-cache/amber_inlet/default/0.0.0/b28659e67b84347a", "dataset_info.json"},
    {LAYOUTS "mds/train", "index.json"},
    {LAYOUTS "mds-zstd", "validation/index.json"},
    {LAYOUTS "litdata", "index.json"},
    {LAYOUTS "litdata-zstd", "index.json"},
    {LAYOUTS "safetensors", "model.safetensors.index.json"},
};

static void copy_tree(memory *store, const char *from, const char *to)
{
    g_autoptr(GDir) dir = g_dir_open(from, 0, NULL);
    for (const char *name; dir && (name = g_dir_read_name(dir));) {
        g_autofree char *source = g_strconcat(from, "/", name, NULL);
        g_autofree char *target = g_strconcat(to, "/", name, NULL);
        copy_tree(store, source, target);
    }
    g_autofree char *bytes = NULL;
    size_t size;
    if (!dir && g_file_get_contents(from, &bytes, &size, NULL))
        memory_put(store, to, bytes, size);
}

static char *paths_of(const memory *store)
{
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open(DIR, store->options, NULL);
    assert_non_null(dataset);
    return drain(tfdsname_dataset_paths(dataset, NULL, NULL, NULL));
}

static bool passes(const memory *store)
{
    g_autoptr(tfdsname_report) report =
        tfdsname_check((const char *const[]){DIR}, 1, NULL, store->options, NULL);
    assert_non_null(report);
    return tfdsname_report_passed(report);
}

static void with_each_manifest(void (*test)(memory *store, const char *path, const char *text))
{
    for (size_t i = 0; i < G_N_ELEMENTS(samples); i++) {
        g_autoptr(memory) store = memory_new();
        copy_tree(store, samples[i].dir, DIR);
        g_autofree char *source = g_strconcat(samples[i].dir, "/", samples[i].manifest, NULL);
        g_autofree char *path = g_strconcat(DIR "/", samples[i].manifest, NULL);
        g_autofree char *text = NULL;
        assert_true(g_file_get_contents(source, &text, NULL, NULL));
        test(store, path, g_strchomp(text));
    }
}

static void try_encodings(memory *store, const char *path, const char *text)
{
    static const char *const encodings[] = {"UTF-8", "UTF-16LE", "UTF-16BE"};
    g_autofree char *wanted = paths_of(store);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *joined = g_strjoinv("\r\n", lines);
    g_autofree char *marked = g_strconcat("\xef\xbb\xbf", joined, "\r\n", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(encodings); i++) {
        size_t size;
        g_autofree char *bytes = g_convert(marked, -1, encodings[i], "UTF-8", NULL, &size, NULL);
        memory_put(store, path, bytes, size);
        assert_text(paths_of(store), wanted);
        assert_true(passes(store));
    }
}

static void try_cuts(memory *store, const char *path, const char *text)
{
    for (size_t size = 0; size < strlen(text); size++) {
        memory_put(store, path, text, size);
        tfdsname_error *error = NULL;
        assert_null(tfdsname_dataset_open(DIR, store->options, &error));
        assert_error(&error, TFDSNAME_ERROR_METADATA, path);
        assert_false(passes(store));
    }
}

static void try_ways_out(memory *store, const char *path, const char *text)
{
    static const char *const ways[] = {"../", "/", "a/../../", "s3://b/"};
    g_autoptr(GRegex) name = g_regex_new(
        "\"(?=[\\w.-]+\\.(arrow|jsonl|mds|bin|safetensors)\"|train\",|amber_inlet\")", 0, 0, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(ways); i++) {
        g_autofree char *way = g_strconcat("\"", ways[i], NULL);
        g_autofree char *changed = g_regex_replace_literal(name, text, -1, 0, way, 0, NULL);
        memory_put_text(store, path, changed);
        tfdsname_error *error = NULL;
        assert_null(tfdsname_dataset_open(DIR, store->options, &error));
        assert_error(&error, TFDSNAME_ERROR_METADATA, path);
        assert_false(passes(store));
    }
}

static void marks_and_crlf_change_nothing(void **state)
{
    with_each_manifest(try_encodings);
}

static void every_cut_is_blamed_on_its_file(void **state)
{
    with_each_manifest(try_cuts);
}

static void no_path_leaves_its_directory(void **state)
{
    with_each_manifest(try_ways_out);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(marks_and_crlf_change_nothing),
        cmocka_unit_test(every_cut_is_blamed_on_its_file),
        cmocka_unit_test(no_path_leaves_its_directory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

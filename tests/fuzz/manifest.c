/* Input: a manifest of the layout that FUZZ_TARGET names. It is tried under each of its names. */
#include "support.h"

#define DIR "mem://b/d"

static const struct {
    const char *layout;
    const char *shard;
    const char *manifests[5];
    const char *before, *after; /* the input, where it is only a part of the manifest */
} targets[] = {
    {"index", "a-0.tar", {"tfdsname.json", "tfdsname.files.json"}},
    {"huggingface", "d-train.arrow", {"dataset_dict.json", "state.json", "dataset_info.json"}},
    {"hub", "t-00000-of-00001.jsonl", {"README.md"}},
    {"mds", "shard.00000.mds", {"index.json", "train/index.json"}},
    {"litdata", "chunk-0-0.bin", {"index.json", "train/index.json"}},
    {"weights", "m-00001-of-00002.safetensors", {"m.safetensors.index.json", "m.bin.index.json"}},
    {"delta", "../a.parquet", {"_delta_log/00000000000000000000.json"}},
    {"checkpoint", "../b.parquet", {"_delta_log/00000000000000000001.checkpoint.parquet"}},
    {"lerobot",
     "../data/chunk-000/0.parquet",
     {"meta/info.json"},
     "{\"codebase_version\": \"v2.1\", \"total_episodes\": 1, \"chunks_size\": 2, "
     "\"features\": {\"top\": {\"dtype\": \"video\"}}, \"data_path\": \"",
     "\"}"},
};

static void require_inside(const char *path)
{
    REQUIRE(g_str_has_prefix(path, DIR "/"));
    g_autofree char *closed = g_strconcat(path + strlen(DIR), "/", NULL);
    REQUIRE(!strstr(closed, "/../") && !strstr(closed, "/./") && !strstr(closed, "//"));
}

static void require_paths(const tfdsname_dataset *dataset)
{
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_paths) paths = tfdsname_dataset_paths(dataset, NULL, NULL, &error);
    g_autoptr(GPtrArray) all = succeeded(paths, &error) ? collect(paths) : NULL;
    REQUIRE(!all || all->len == tfdsname_dataset_shards(dataset, TFDSNAME_ALL_SPLITS));
    for (guint i = 0; all && i < all->len; i++)
        require_inside(all->pdata[i]);
}

static void require_plan(const tfdsname_dataset *dataset)
{
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, "all", NULL, &error);
    if (!succeeded(plan, &error))
        return;
    uint64_t examples = 0;
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++) {
        require_inside(tfdsname_plan_path(plan, i));
        examples += tfdsname_plan_take(plan, i);
    }
    REQUIRE(examples == tfdsname_dataset_examples(dataset, TFDSNAME_ALL_SPLITS));
}

static void try_as(const char *manifest, const char *shard, const uint8_t *data, size_t size)
{
    g_autoptr(memory) store = memory_new();
    g_autofree char *manifest_path = g_strconcat(DIR "/", manifest, NULL);
    g_autofree char *dir = g_path_get_dirname(manifest_path);
    g_autofree char *shard_path = g_str_has_prefix(shard, "../")
                                      ? g_strconcat(DIR, shard + strlen(".."), NULL)
                                      : g_strconcat(dir, "/", shard, NULL);
    memory_put(store, manifest_path, data, size);
    memory_put_text(store, shard_path, "x");
    if (g_str_equal(manifest, "dataset_dict.json"))
        memory_put_text(store, DIR "/train/state.json",
                        "{\"_data_files\": [{\"filename\": \"a\"}]}");

    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open(DIR, store->options, &error);
    bool is_refused = !dataset && tfdsname_error_code(error) == TFDSNAME_ERROR_METADATA;
    if (is_refused)
        REQUIRE(strstr(tfdsname_error_message(error), ".json") ||
                strstr(tfdsname_error_message(error), "Delta table") ||
                strstr(tfdsname_error_message(error), "_delta_log") ||
                strstr(tfdsname_error_message(error), manifest));
    if (succeeded(dataset, &error)) {
        require_sound(tfdsname_dataset_warnings(dataset));
        require_paths(dataset);
        require_plan(dataset);
    }
    tfdsname_options_set_deep(store->options, true);
    g_autoptr(tfdsname_report) report =
        tfdsname_check((const char *const[]){DIR}, 1, NULL, store->options, &error);
    if (!succeeded(report, &error))
        return;
    require_sound_report(report);
    REQUIRE(!is_refused || !tfdsname_report_passed(report));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *layout = g_getenv("FUZZ_TARGET");
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_strcmp0(layout, targets[i].layout) != 0)
            continue;
        g_autoptr(GString) text = g_string_new(targets[i].before);
        g_string_append_len(text, (const char *)data, (gssize)size);
        g_string_append(text, targets[i].after ? targets[i].after : "");
        for (const char *const *name = targets[i].manifests; *name; name++)
            try_as(*name, targets[i].shard, (const uint8_t *)text->str, text->len);
        return 0;
    }
    broken(__FILE__, __LINE__, "FUZZ_TARGET is a layout", layout, "");
}

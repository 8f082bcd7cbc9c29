/* Input: a dataset_info.json. */
#include "support.h"

#define DIR "mem://b/d/1.0.0"

static void require_inside(const char *path)
{
    REQUIRE(g_str_has_prefix(path, DIR "/"));
    g_autofree char *closed = g_strconcat(path + strlen(DIR), "/", NULL);
    REQUIRE(!strstr(closed, "/../") && !strstr(closed, "/./") && !strstr(closed, "//"));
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(memory) store = memory_new();
    memory_put(store, DIR "/dataset_info.json", data, size);
    memory_put_text(store, DIR "/d-train.tfrecord-00000-of-00002", "x");
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open(DIR, store->options, &error);
    if (!succeeded(dataset, &error))
        return 0;
    require_sound(tfdsname_dataset_warnings(dataset));
    require_plan(dataset);

    g_autoptr(tfdsname_paths) paths = tfdsname_dataset_paths(dataset, NULL, NULL, &error);
    g_autoptr(GPtrArray) all = succeeded(paths, &error) ? collect(paths) : NULL;
    if (!all)
        return 0;
    REQUIRE(all->len == tfdsname_dataset_shards(dataset, TFDSNAME_ALL_SPLITS));
    for (guint i = 0; i < all->len; i++)
        require_inside(all->pdata[i]);
    g_autoptr(tfdsname_report) report =
        tfdsname_check_dataset(dataset, NULL, store->options, &error);
    if (succeeded(report, &error))
        require_sound_report(report);
    return 0;
}

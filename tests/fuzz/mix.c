/* Input: a line with the digests of a state, and then a mix's description. */
#include "support.h"

enum { STEPS = 40 };

static memory *two_datasets(void)
{
    memory *store = memory_new();
    memory_put_text(store, "mem://b/a/1.0.0/dataset_info.json",
                    "{\"name\":\"a\",\"splits\":[{\"name\":\"train\",\"shardLengths\":[7,0,1]}]}");
    memory_put_text(store, "mem://b/b/1.0.0/dataset_info.json",
                    "{\"name\":\"b\",\"splits\":[{\"name\":\"train\",\"shardLengths\":[90,5]},"
                    "{\"name\":\"test\",\"shardLengths\":[3]},"
                    "{\"name\":\"big\",\"shardLengths\":[5000000000,4611686018427387904]}]}");
    return store;
}

static void require_steps(const tfdsname_mix *mix, uint64_t start)
{
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, start, start + STEPS, NULL, NULL);
    for (int i = 0; i < STEPS; i++) {
        REQUIRE(tfdsname_walk_next(walk));
        const tfdsname_plan *plan = tfdsname_mix_source_plan(mix, tfdsname_walk_source(walk));
        size_t row = tfdsname_walk_row(walk);
        REQUIRE(plan && row < tfdsname_plan_count(plan));
        REQUIRE(tfdsname_mix_excluded_from(mix, tfdsname_walk_source(walk), row) >
                tfdsname_walk_position(walk));
        uint64_t skip = tfdsname_plan_skip(plan, row);
        REQUIRE(tfdsname_walk_example(walk) >= skip);
        REQUIRE(tfdsname_walk_example(walk) - skip < tfdsname_plan_take(plan, row));
    }
    g_autofree char *digests = tfdsname_mix_digests(mix, start);
    REQUIRE(tfdsname_mix_continues(mix, start, digests, NULL));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static memory *store;
    if (!store)
        store = two_datasets();
    const char *text = (const char *)data;
    const char *json = size ? memchr(text, '\n', size) : NULL;
    size_t length = json ? size - (size_t)(json - text) : 0;
    /* An absolute path, or one that starts at home, would lead to the real file system. */
    if (!json || memmem(json, length, "\"/", 2) || memchr(json, '\\', length) ||
        memchr(json, '~', length) || memmem(json, length, "::", 2) ||
        memmem(json, length, "{/", 2) || memmem(json, length, ",/", 2) ||
        memmem(json, length, "}/", 2))
        return 0;
    tfdsname_error *error = NULL;
    g_autoptr(tfdsname_mix) mix =
        tfdsname_mix_parse(json, length, "mem://b", store->options, &error);
    if (!succeeded(mix, &error))
        return 0;
    require_sound(tfdsname_mix_warnings(mix));
    require_steps(mix, 0);
    require_steps(mix, (uint64_t)INT64_MAX - STEPS - size);
    g_autofree char *digests = g_strndup(text, size - length);
    succeeded(tfdsname_mix_continues(mix, size, digests, &error), &error);
    return 0;
}

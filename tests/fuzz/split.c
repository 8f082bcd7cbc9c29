/* Input: a split expression. Its length picks the number of workers and what they share. */
#include "support.h"

enum { SHARDS = 5 };

static const char metadata[] = "{'name':'d','splits':[{'name':'train','shardLengths':[7,0,1,90,5]},"
                               "{'name':'test','shardLengths':[3]},{'name':'none'},"
                               "{'name':'big','shardLengths':[5000000000,1,9007199254740993]}]}";
static const char *const names[] = {"train", "test", "big"};
static const uint64_t lengths[][SHARDS] = {
    {7, 0, 1, 90, 5}, {3}, {5000000000, 1, 9007199254740993}};

/* Per shard, how many examples are read, and the sum of their squared range ends: the same for
 * any way to cut the same ranges. Both may wrap. */
typedef struct {
    uint64_t taken[G_N_ELEMENTS(names)][SHARDS];
    uint64_t places[G_N_ELEMENTS(names)][SHARDS];
} totals;

static void add_rows(totals *sum, const tfdsname_plan *plan)
{
    REQUIRE(plan);
    require_sound(tfdsname_plan_warnings(plan));
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++) {
        size_t split = 0;
        while (split < G_N_ELEMENTS(names) &&
               strcmp(names[split], tfdsname_plan_split(plan, i)) != 0)
            split++;
        uint64_t index = tfdsname_plan_index(plan, i);
        uint64_t skip = tfdsname_plan_skip(plan, i);
        uint64_t take = tfdsname_plan_take(plan, i);
        REQUIRE(split < G_N_ELEMENTS(names) && index < SHARDS);
        REQUIRE(take && skip < lengths[split][index] && take <= lengths[split][index] - skip);
        sum->taken[split][index] += take;
        sum->places[split][index] += (skip + take) * (skip + take) - skip * skip;
    }
}

static void require_paths_cover(const tfdsname_dataset *dataset, const char *expression,
                                const tfdsname_options *options, const tfdsname_plan *plan)
{
    g_autoptr(tfdsname_paths) paths = tfdsname_dataset_paths(dataset, expression, options, NULL);
    g_autoptr(GPtrArray) all = collect(paths);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    REQUIRE(all);
    for (guint i = 0; i < all->len; i++)
        REQUIRE(g_hash_table_add(seen, all->pdata[i]));
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++)
        REQUIRE(g_hash_table_contains(seen, tfdsname_plan_path(plan, i)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static tfdsname_dataset *dataset;
    if (!dataset)
        dataset = dataset_of(metadata, NULL);
    g_auto(GStrv) fields = fields_of(data, size, 1);
    const char *expression = fields[0];
    tfdsname_error *error = NULL;
    bool valid = tfdsname_split_validate(expression, &error);
    g_autofree char *fixed = correction(error);
    if (fixed && !tfdsname_split_validate(fixed, NULL))
        broken(__FILE__, __LINE__, "the correction is valid", expression, fixed);
    succeeded(valid, &error);

    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, expression, NULL, &error);
    if (!succeeded(plan, &error))
        return 0;
    REQUIRE(valid);
    totals whole = {0};
    totals shared = {0};
    add_rows(&whole, plan);
    uint64_t workers = 1 + size % 5;
    for (uint64_t worker = 0; worker < workers; worker++) {
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        REQUIRE(tfdsname_options_add_worker(options, worker, workers, NULL));
        tfdsname_options_set_unit(options, size % 2 ? TFDSNAME_BY_FILES : TFDSNAME_BY_EXAMPLES);
        g_autoptr(tfdsname_plan) share = tfdsname_plan_new(dataset, expression, options, NULL);
        add_rows(&shared, share);
        require_paths_cover(dataset, expression, options, share);
    }
    REQUIRE(memcmp(&whole, &shared, sizeof whole) == 0);
    return 0;
}

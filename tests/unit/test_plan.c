#include "support.h"

enum { MOST_SHARDS = 12 };

typedef struct {
    uint64_t from;
    uint64_t to;
} range;

typedef struct {
    tfdsname_dataset *dataset;
    unsigned shards;
    uint64_t starts[MOST_SHARDS + 1];
} sample;

static sample random_sample(void)
{
    sample made = {.shards = 1 + below(MOST_SHARDS)};
    uint64_t scale = below(3) ? 1 : UINT64_C(1) << below(55);
    g_autoptr(GString) json =
        g_string_new("{'name': 'd', 'splits': [{'name': 's', 'shardLengths': [");
    for (unsigned i = 0; i < made.shards; i++) {
        uint64_t length = below(4) ? below(20) * scale + below(3) : 0;
        made.starts[i + 1] = made.starts[i] + length;
        g_string_append_printf(json, "%s%" PRIu64, i ? "," : "", length);
    }
    made.dataset = dataset_of(g_string_append(json, "]}]}")->str, NULL);
    return made;
}

/* Adds a plan's rows as ranges of the split's examples, and returns how many examples they hold. */
static uint64_t add_rows(GArray *ranges, const sample *of, const char *expression,
                         const tfdsname_options *options)
{
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(of->dataset, expression, options, NULL);
    assert_non_null(plan);
    uint64_t sum = 0;
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++) {
        const uint64_t *shard = &of->starts[tfdsname_plan_index(plan, i)];
        range row = {shard[0] + tfdsname_plan_skip(plan, i), 0};
        row.to = row.from + tfdsname_plan_take(plan, i);
        assert_true(row.from < row.to && row.to <= shard[1]);
        g_array_append_val(ranges, row);
        sum += row.to - row.from;
    }
    return sum;
}

static int compare_ranges(const void *a, const void *b)
{
    return (((const range *)a)->from > ((const range *)b)->from) -
           (((const range *)a)->from < ((const range *)b)->from);
}

static void test_shares_are_disjoint_and_complete(void **state)
{
    for (int round = 0; round < 1500; round++) {
        sample made = random_sample();
        uint64_t total = made.starts[made.shards];
        range wanted = {total / (2 + below(20)), total - total / (2 + below(20))};
        g_autofree char *expression =
            g_strdup_printf("s[%" PRIu64 ":%" PRIu64 "]", wanted.from, wanted.to);
        unsigned nodes = 1 + below(6);
        unsigned processes = 1 + below(4);
        tfdsname_unit unit = below(2) ? TFDSNAME_BY_EXAMPLES : TFDSNAME_BY_FILES;
        bool drop = unit == TFDSNAME_BY_EXAMPLES && !below(3);

        g_autoptr(GArray) ranges = g_array_new(FALSE, FALSE, sizeof(range));
        for (unsigned worker = 0; worker < nodes * processes; worker++) {
            g_autoptr(tfdsname_options) options = tfdsname_options_new();
            tfdsname_options_add_worker(options, worker / processes, nodes, NULL);
            tfdsname_options_add_worker(options, worker % processes, processes, NULL);
            tfdsname_options_set_unit(options, unit);
            tfdsname_options_set_drop_remainder(options, drop);
            uint64_t share = add_rows(ranges, &made, expression, options);
            uint64_t even = (wanted.to - wanted.from) / nodes / processes;
            assert_true(unit == TFDSNAME_BY_FILES || share == even || (share == even + 1 && !drop));
        }
        g_array_sort(ranges, compare_ranges);
        uint64_t next = wanted.from;
        for (guint i = 0; i < ranges->len; i++) {
            range row = g_array_index(ranges, range, i);
            assert_true(drop ? row.from >= next : row.from == next);
            next = row.to;
        }
        assert_true(drop ? next <= wanted.to : next == wanted.to);
        tfdsname_dataset_free(made.dataset);
    }
}

static void test_paths_name_each_file_of_the_terms_once(void **state)
{
    for (int round = 0; round < 1500; round++) {
        sample made = random_sample();
        g_autoptr(GString) expression = g_string_new(NULL);
        g_autoptr(GString) wanted = g_string_new(NULL);
        bool seen[MOST_SHARDS] = {false};
        for (unsigned term = 0, terms = 1 + below(5); term < terms; term++) {
            bool whole = !below(6);
            unsigned from = whole ? 0 : below(MOST_SHARDS);
            unsigned to = whole ? MOST_SHARDS : below(MOST_SHARDS);
            g_string_append(expression, term ? "+s" : "s");
            if (!whole)
                g_string_append_printf(expression, "[%ushard:%u]", from, to);
            for (unsigned i = from; i < MIN(to, made.shards); i++) {
                if (seen[i] || (!whole && made.starts[i] == made.starts[i + 1]))
                    continue;
                seen[i] = true;
                g_string_append_printf(wanted, "mem://b/d/1.0.0/d-s.tfrecord-%05u-of-%05u\n", i,
                                       made.shards);
            }
        }
        assert_text(drain(tfdsname_dataset_paths(made.dataset, expression->str, NULL, NULL)),
                    wanted->str);
        tfdsname_dataset_free(made.dataset);
    }
}

static void test_the_largest_counts_do_not_overflow(void **state)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_of(
        "{'name': 'd', 'splits': [{'name': 's', 'shardLengths': ['9223372036854775807']}]}", NULL);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_add_worker(options, INT64_MAX - 1, UINT64_MAX, NULL);
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, "s[:100%]+s+s", options, NULL);
    assert_int_equal(tfdsname_plan_count(plan), 3);
    assert_int_equal(tfdsname_plan_skip(plan, 0), INT64_MAX - 1);
    assert_int_equal(tfdsname_plan_take(plan, 2), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_shares_are_disjoint_and_complete),
        cmocka_unit_test(test_paths_name_each_file_of_the_terms_once),
        cmocka_unit_test(test_the_largest_counts_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Counting a dataset that is open, and what is then known of each shard. */
#include "support.h"

#define PARQUET "tests/data/layouts/hf-parquet"

static tfdsname_dataset *with_counts(tfdsname_dataset *dataset, const char *expression,
                                     const tfdsname_options *options)
{
    tfdsname_dataset *counted = tfdsname_dataset_with_counts(dataset, expression, options, NULL);
    assert_non_null(counted);
    return counted;
}

static void counting_leaves_the_first_handle_alone(void **state)
{
    tfdsname_dataset *plain = tfdsname_dataset_open(PARQUET, NULL, NULL);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_map_split(options, "fit", "train");
    tfdsname_dataset *train = with_counts(plain, "fit[:3]", options);
    assert_int_equal(tfdsname_dataset_shard_examples(plain, 0, 0), TFDSNAME_UNKNOWN);
    assert_int_equal(tfdsname_dataset_shard_bytes(plain, 0, 0), TFDSNAME_UNKNOWN);
    assert_int_not_equal(tfdsname_dataset_examples(train, 0), TFDSNAME_UNKNOWN);
    assert_int_equal(tfdsname_dataset_examples(train, 1), TFDSNAME_UNKNOWN);
    g_autoptr(tfdsname_dataset) all = with_counts(train, NULL, NULL);
    tfdsname_dataset_free(plain);
    tfdsname_dataset_free(train);
    g_autoptr(tfdsname_dataset) again = with_counts(all, NULL, NULL);
    assert_ptr_equal(again, all);

    tfdsname_options_set_splits_to_count(options, "all");
    g_autoptr(tfdsname_dataset) eager = tfdsname_dataset_open(PARQUET, options, NULL);
    uint64_t examples = 0;
    uint64_t bytes = 0;
    for (size_t split = 0; split < tfdsname_dataset_split_count(all); split++) {
        for (uint64_t i = 0; i < tfdsname_dataset_shards(all, split); i++) {
            examples += tfdsname_dataset_shard_examples(all, split, i);
            bytes += tfdsname_dataset_shard_bytes(all, split, i);
        }
    }
    assert_int_equal(examples, tfdsname_dataset_examples(eager, TFDSNAME_ALL_SPLITS));
    assert_int_equal(bytes, tfdsname_dataset_bytes(eager, TFDSNAME_ALL_SPLITS));
    assert_int_equal(tfdsname_dataset_shard_bytes(all, 0, 3), TFDSNAME_UNKNOWN);
    assert_null(tfdsname_dataset_shard_digest(all, TFDSNAME_ALL_SPLITS, 0));
}

static bool refuse(void *data, uint64_t done, uint64_t total)
{
    return false;
}

static void counting_fails_with_its_cause(void **state)
{
    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/d/train.parquet", "this is no Parquet file");
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mem://b/d", store->options, NULL);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_dataset_with_counts(dataset, "train[", store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_SYNTAX, "");
    assert_null(tfdsname_dataset_with_counts(dataset, NULL, store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_DAMAGED, "train.parquet");
    tfdsname_options_set_progress(store->options, refuse, NULL);
    assert_null(tfdsname_dataset_with_counts(dataset, NULL, store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_CANCELLED, "counting");
}

static void a_store_is_streamed_but_never_read_to_count(void **state)
{
    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/d/train-0.jsonl", "1\n2\n");
    memory_put_text(store, "mem://b/d/train-1.jsonl", "3\n");
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mem://b/d", store->options, NULL);
    g_autoptr(tfdsname_dataset) counted = with_counts(dataset, NULL, store->options);
    assert_int_equal(tfdsname_dataset_examples(counted, 0), TFDSNAME_UNKNOWN);
    assert_int_equal(tfdsname_dataset_bytes(counted, 0), 6);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_reader_open(dataset, "train[1:]", store->options, NULL, &error));
    assert_error(&error, TFDSNAME_ERROR_METADATA, "not counted");

    tfdsname_reader *reader = tfdsname_reader_open(dataset, "train", store->options, NULL, NULL);
    assert_non_null(reader);
    assert_false(tfdsname_reader_seek(reader, 0, &error));
    assert_error(&error, TFDSNAME_ERROR_ARGUMENT, "seek");
    const void *bytes;
    size_t length;
    for (const char *line = "123"; *line; line++) {
        assert_int_equal(tfdsname_reader_next(reader, &bytes, &length, NULL), 1);
        assert_int_equal(length, 1);
        assert_memory_equal(bytes, line, 1);
    }
    assert_int_equal(tfdsname_reader_next(reader, &bytes, &length, NULL), 0);
    tfdsname_reader_free(reader);
}

static void slices_and_shares_of_examples_need_counts(void **state)
{
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    assert_false(tfdsname_split_needs_counts(NULL, NULL));
    assert_true(tfdsname_split_needs_counts("a+b[1shard]", NULL));
    assert_true(tfdsname_options_add_worker(options, 0, 2, NULL));
    assert_false(tfdsname_split_needs_counts("a+b", options));
    tfdsname_options_set_unit(options, TFDSNAME_BY_EXAMPLES);
    assert_true(tfdsname_split_needs_counts(NULL, options));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counting_leaves_the_first_handle_alone),
        cmocka_unit_test(counting_fails_with_its_cause),
        cmocka_unit_test(a_store_is_streamed_but_never_read_to_count),
        cmocka_unit_test(slices_and_shares_of_examples_need_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "support.h"

static void test_bad_metadata_names_its_fault(void **state)
{
    static const struct {
        const char *json;
        tfdsname_code code;
        const char *message;
    } cases[] = {
#define SPLIT(members) "{'name': 'd', 'splits': [{'name': 's', " members "}]}"
        {"", TFDSNAME_ERROR_METADATA, "is empty"},
        {"[]", TFDSNAME_ERROR_METADATA, "one object"},
        {"{'name': 'd'} x", TFDSNAME_ERROR_METADATA, "not valid JSON"},
        {"{\n'name': 'd',\n}", TFDSNAME_ERROR_METADATA, "line 3"},
        {"{}", TFDSNAME_ERROR_METADATA, "no name"},
        {"{'name': 'd', 'fileFormat': 'TFRecord '}", TFDSNAME_ERROR_METADATA, "no file format"},
        {"{'name': 'a\\u0000b'}", TFDSNAME_ERROR_METADATA, "must be a string"},
        {"{'name': '../d', 'splits': [{'name': 's'}]}", TFDSNAME_ERROR_METADATA, "component"},
        {"{'name': 'd', 'splits': [{'name': 's'}, {'name': 's'}]}", TFDSNAME_ERROR_METADATA, "two"},
        {"{'name': 'd', 'splits': [{'name': 'a\\nb'}]}", TFDSNAME_ERROR_METADATA, "control"},
        {SPLIT("'shardLengths': [-1]"), TFDSNAME_ERROR_METADATA, "not -1"},
        {SPLIT("'shardLengths': ['-1']"), TFDSNAME_ERROR_METADATA, "shardLengths"},
        {SPLIT("'shardLengths': [1.5]"), TFDSNAME_ERROR_METADATA, "not 1.5"},
        {SPLIT("'shardLengths': [99999999999999999999]"), TFDSNAME_ERROR_METADATA, "2^63"},
        {SPLIT("'shardLengths': ['9223372036854775807', 1]"), TFDSNAME_ERROR_LIMIT, "add up"},
        {SPLIT("'numShards': 1000000001"), TFDSNAME_ERROR_LIMIT, "10^9"},
        {SPLIT("'numShards': 2, 'filepathTemplate': 'x'"), TFDSNAME_ERROR_METADATA, "one name"},
        {SPLIT("'filepathTemplate': '/etc/{SHARD_INDEX}'"), TFDSNAME_ERROR_METADATA, "component"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        tfdsname_error *error = NULL;
        assert_null(dataset_of(cases[i].json, &error));
        assert_error(&error, cases[i].code, cases[i].message);
        assert_null(dataset_of(cases[i].json, NULL));
    }
}

static void test_metadata_of_every_age(void **state)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_of(
        "{'name': 'd', 'file_format': null, 'splits': [{'name': 'old', 'numShards': '2'}, {'name': 'none'},"
        "{'name': 'new', 'numShards': 7, 'shard_lengths': ['5000000000', 1e3], 'numBytes': 9}]}",
        NULL);
    assert_string_equal(tfdsname_dataset_file_format(dataset), "tfrecord");
    assert_int_equal(tfdsname_dataset_shards(dataset, TFDSNAME_ALL_SPLITS), 4);
    assert_true(tfdsname_dataset_examples(dataset, TFDSNAME_ALL_SPLITS) == TFDSNAME_UNKNOWN);
    assert_int_equal(tfdsname_dataset_examples(dataset, 1), 0);
    assert_int_equal(tfdsname_dataset_examples(dataset, 2), 5000001000);
    assert_null(tfdsname_dataset_split_name(dataset, 3));
}

static void test_paths_outlive_their_dataset(void **state)
{
    tfdsname_dataset *dataset = tfdsname_dataset_open(WRITTEN "/clicks/1.0.0", NULL, NULL);
    tfdsname_paths *paths = tfdsname_dataset_paths(dataset, "test", NULL, NULL);
    tfdsname_dataset_free(dataset);
    assert_text(drain(paths), WRITTEN "/clicks/1.0.0/test/part-00000-of-00001.tfrecord\n");
}

static void test_look_up_through_a_storage(void **state)
{
    g_autoptr(memory) store = memory_new();
    memory_put_text(store, "mem://b/d/.config/metadata.json", "{\"default_config_name\": \"en\"}");
    memory_put_text(store, "mem://b/d/en/1.9.0/dataset_info.json", "{\"name\": \"d\"}");
    memory_put_text(store, "mem://b/d/en/1.10.0/dataset_info.json", "{\"name\": \"d\"}");
    memory_put_text(store, "mem://b/d/en/2.0.0/features.json", "{}");
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("d", store->options, NULL);
    assert_string_equal(tfdsname_dataset_dir(dataset), "mem://b/d/en/1.10.0");
    assert_int_equal(tfdsname_error_code(tfdsname_dataset_warnings(dataset)),
                     TFDSNAME_WARNING_PASSED_OVER);
    assert_int_equal(store->calls, 3);

    g_autoptr(tfdsname_catalog) catalog = tfdsname_catalog_new(NULL, 0, store->options, NULL);
    assert_int_equal(tfdsname_catalog_count(catalog), 2);
    assert_string_equal(tfdsname_catalog_reference(catalog, 1), "d/en:1.10.0");

    tfdsname_error *error = NULL;
    memory_put_text(store, "mem://b/d/.config/metadata.json", "{\"default_config_name\": \"..\"}");
    assert_null(tfdsname_dataset_open("d", store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_METADATA, "default_config_name");
    store->broken = true;
    assert_null(tfdsname_dataset_open("d", store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_IO, "no route");
    assert_null(tfdsname_dataset_open("gs://b/d/1.0.0", NULL, &error));
    assert_error(&error, TFDSNAME_ERROR_IO, "no storage");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bad_metadata_names_its_fault),
        cmocka_unit_test(test_metadata_of_every_age),
        cmocka_unit_test(test_paths_outlive_their_dataset),
        cmocka_unit_test(test_look_up_through_a_storage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

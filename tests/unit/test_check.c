#include "support.h"

#include <isa-l/igzip_lib.h>
#include <unistd.h>

#define SHARD "mem://b/d/1.0.0/d-s.tfrecord-00000-of-00001"

static GBytes *sample(void)
{
    char *bytes;
    size_t size;
    assert_true(g_file_get_contents(WRITTEN "/digits/1.0.0/digits-test.tfrecord-00000-of-00002",
                                    &bytes, &size, NULL));
    return g_bytes_new_take(bytes, size);
}

static memory *store_with_metadata(void)
{
    memory *store = memory_new();
    memory_put_text(store, "mem://b/d/1.0.0/dataset_info.json",
                    "{\"name\": \"d\", \"splits\": [{\"name\": \"s\", \"shardLengths\": [5]}]}");
    return store;
}

/* The kind of the only finding, or "". */
static const char *deep_check(memory *store, const char *target, const char *path,
                              const void *bytes, size_t size)
{
    memory_put(store, path, bytes, size);
    tfdsname_options_set_deep(store->options, true);
    tfdsname_options_set_jobs(store->options, 2);
    g_autoptr(tfdsname_report) report = tfdsname_check(&target, 1, NULL, store->options, NULL);
    assert_null(tfdsname_report_warnings(report));
    assert_true(tfdsname_report_count(report) <= 1);
    assert_int_equal(tfdsname_report_passed(report), !tfdsname_report_count(report));
    return tfdsname_report_count(report) ? g_intern_string(tfdsname_report_kind(report, 0)) : "";
}

static void test_every_cut_and_every_flipped_byte_is_seen(void **state)
{
    g_autoptr(memory) store = store_with_metadata();
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(sample());
    assert_string_equal(deep_check(store, "d", SHARD, file->data, file->len), "");
    int between_records = 0;
    for (guint i = 0; i < file->len; i++) {
        const char *kind = deep_check(store, "d", SHARD, file->data, i);
        if (strcmp(kind, "count") == 0)
            between_records++;
        else
            assert_string_equal(kind, i ? "truncated" : "empty");
        for (int bit = 1; bit < 256; bit <<= 7) {
            file->data[i] ^= (guint8)bit;
            assert_string_equal(deep_check(store, "d", SHARD, file->data, file->len), "corrupt");
            file->data[i] ^= (guint8)bit;
        }
    }
    assert_int_equal(between_records, 4);
}

static void test_damage_in_compressed_files(void **state)
{
    g_autoptr(memory) store = store_with_metadata();
    g_autoptr(GByteArray) raw = g_bytes_unref_to_array(sample());
    for (int gzip = 0; gzip < 2; gzip++) {
        g_autoptr(GByteArray) file = g_byte_array_new();
        append_deflated(file, raw->data, raw->len, gzip ? IGZIP_GZIP : IGZIP_ZLIB);
        assert_string_equal(deep_check(store, "d", SHARD, file->data, file->len), "");
        for (guint i = 1; i < file->len; i++)
            assert_string_equal(deep_check(store, "d", SHARD, file->data, i), "truncated");
        for (guint i = file->len - (gzip ? 8 : 4); i < file->len; i++) {
            file->data[i] ^= 1;
            assert_string_equal(deep_check(store, "d", SHARD, file->data, file->len), "corrupt");
            file->data[i] ^= 1;
        }
        for (int extra = 0; extra < 12; extra++) {
            g_byte_array_append(file, (const guint8 *)"x", 1);
            assert_string_equal(deep_check(store, "d", SHARD, file->data, file->len), "corrupt");
        }
    }
}

static void test_records_and_members_span_buffers(void **state)
{
    g_autoptr(memory) store = memory_new();
    g_autoptr(GByteArray) one = g_bytes_unref_to_array(sample());
    g_autoptr(GByteArray) raw = g_byte_array_new();
    g_autoptr(GByteArray) members = g_byte_array_new();
    for (int i = 0; i < 6000; i++) {
        g_byte_array_append(raw, one->data, one->len);
        guint cut = 1 + below(one->len - 1);
        append_deflated(members, one->data, cut, IGZIP_GZIP);
        append_deflated(members, one->data + cut, one->len - cut, IGZIP_GZIP);
    }
    memory_put(store, "mem://b/raw", raw->data, raw->len);
    memory_put(store, "mem://b/members.gz", members->data, members->len);
    g_byte_array_set_size(members, 0);
    append_deflated(members, raw->data, raw->len, IGZIP_ZLIB);
    memory_put(store, "mem://b/whole", members->data, members->len);
    tfdsname_options_set_deep(store->options, true);
    tfdsname_options_set_jobs(store->options, 0);
    g_autoptr(tfdsname_report) report = tfdsname_check(NULL, 0, NULL, store->options, NULL);
    assert_true(tfdsname_report_passed(report));
    assert_int_equal(tfdsname_report_tally(report, TFDSNAME_TALLY_RECORDS), 3 * 6000 * 5);
    assert_int_equal(tfdsname_report_tally(report, (tfdsname_tally)2), TFDSNAME_UNKNOWN);
}

static void test_container_marks(void **state)
{
    g_autoptr(memory) store = memory_new();
    const char *path = "mem://b/x.parquet";
    char parquet[] = "PAR1\x29\x0c\x16\0\0\5\0\0\0PAR1"; /* no columns and no rows */
    assert_string_equal(deep_check(store, path, path, parquet, 17), "");
    for (size_t size = 1; size < 17; size++)
        assert_string_equal(deep_check(store, path, path, parquet, size), "truncated");
    assert_string_equal(deep_check(store, path, path, "PAR1ab\2\0\0\0PAR1", 14), "corrupt");
    assert_string_equal(deep_check(store, path, path, "PAR1ab\3\0\0\0PAR1", 14), "corrupt");
    parquet[3] = '2';
    assert_string_equal(deep_check(store, path, path, parquet, 17), "corrupt");

    g_autofree char *blocks = NULL;
    size_t size;
    assert_true(g_file_get_contents(
        "tests/data/layouts/array_record/kelp_heath-train.array_record-00000-of-00004", &blocks,
        &size, NULL));
    path = "mem://b/x.array_record-00000-of-00001";
    assert_string_equal(deep_check(store, path, path, blocks, size), "");
    assert_string_equal(deep_check(store, path, path, blocks, 65536), "truncated");
    assert_string_equal(deep_check(store, path, path, blocks, 70000), "truncated");
    path = "mem://b/x.riegeli";
    assert_string_equal(deep_check(store, path, path, blocks, size), "");
    assert_string_equal(deep_check(store, path, path, blocks, 65536), "");
    assert_string_equal(deep_check(store, path, path, blocks, 100), "truncated");
    assert_string_equal(deep_check(store, path, path, blocks + 1, 100), "corrupt");
}

static void test_missing_is_exactly_the_absent_part_of_a_share(void **state)
{
    for (int round = 0; round < 300; round++) {
        g_autoptr(memory) store = memory_new();
        memory_put_text(store, "mem://b/d/1.0.0/dataset_info.json",
                        "{\"name\": \"d\", \"splits\": [{\"name\": \"s\", \"numShards\": 150}]}");
        g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("d", store->options, NULL);
        g_autoptr(tfdsname_paths) all = tfdsname_dataset_paths(dataset, NULL, NULL, NULL);
        unsigned rarity = 2 + below(30);
        for (const char *path; (path = tfdsname_paths_next(all, NULL));) {
            if (below(rarity))
                memory_put_text(store, path, "");
        }
        unsigned workers = 1 + below(5);
        tfdsname_options_add_worker(store->options, below(workers), workers, NULL);
        g_autoptr(tfdsname_paths) share =
            tfdsname_dataset_paths(dataset, NULL, store->options, NULL);
        g_autoptr(GString) absent = g_string_new(NULL);
        for (const char *path; (path = tfdsname_paths_next(share, NULL));) {
            if (!g_hash_table_contains(store->files, path))
                g_string_append_printf(absent, "%s\n", path);
        }
        const char *pattern = "mem://b/d/1.0.0/d-s.tfrecord@150";
        g_autoptr(tfdsname_report) report =
            round % 2 ? tfdsname_check_dataset(dataset, NULL, store->options, NULL)
                      : tfdsname_check(&pattern, 1, NULL, store->options, NULL);
        size_t missing = 0;
        for (size_t i = 0; i < tfdsname_report_count(report); i++)
            missing += strcmp(tfdsname_report_kind(report, i), "missing") == 0;
        assert_int_equal(missing, absent->len > 0);
        if (absent->len)
            assert_text(expanded(tfdsname_report_path(report, 0), NULL), absent->str);
    }
}

static bool refuse(void *calls, uint64_t done, uint64_t total)
{
    ++*(int *)calls;
    return false;
}

static void test_progress_can_cancel(void **state)
{
    const char *targets[] = {WRITTEN, WRITTEN "/*", WRITTEN "/{clicks,digits}"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        int calls = 0;
        tfdsname_error *error = NULL;
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        tfdsname_options_set_progress(options, refuse, &calls);
        assert_null(tfdsname_check(&targets[i], 1, NULL, options, &error));
        assert_error(&error, TFDSNAME_ERROR_CANCELLED, "cancelled");
        assert_int_equal(calls, 1);
    }
}

static bool shrink(void *path, uint64_t done, uint64_t total)
{
    return truncate(path, 313) == 0;
}

static void test_a_file_that_shrinks(void **state)
{
    g_autofree char *path = NULL;
    int fd = g_file_open_tmp("XXXXXX.tfrecord", &path, NULL);
    g_autoptr(GByteArray) file = g_bytes_unref_to_array(sample());
    for (int i = 0; i < 2; i++)
        assert_int_equal(write(fd, file->data, file->len), 313);
    close(fd);
    /* Progress is first told after the pattern's file was measured, and before it is read. */
    g_autofree char *pattern = g_strconcat("\\", path, NULL);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_set_deep(options, true);
    tfdsname_options_set_jobs(options, 1);
    tfdsname_options_set_progress(options, shrink, path);
    g_autoptr(tfdsname_report) report =
        tfdsname_check((const char *[]){pattern}, 1, NULL, options, NULL);
    unlink(path);
    assert_non_null(strstr(tfdsname_report_message(report, 0), "shrank"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_cut_and_every_flipped_byte_is_seen),
        cmocka_unit_test(test_damage_in_compressed_files),
        cmocka_unit_test(test_records_and_members_span_buffers),
        cmocka_unit_test(test_container_marks),
        cmocka_unit_test(test_missing_is_exactly_the_absent_part_of_a_share),
        cmocka_unit_test(test_progress_can_cancel),
        cmocka_unit_test(test_a_file_that_shrinks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

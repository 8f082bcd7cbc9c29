/* A mix's reader gives the examples that its walk names, whatever its threads do. */
#include "support.h"

#include <isa-l/igzip_lib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "stream/crc32c.h"

enum { MIXES = 40, SOURCES = 3, HANG_SECONDS = 120 };

/* Each line of a shard is its path and its number. */
static void put_shard(memory *store, const char *dir, const char *name, unsigned examples,
                      GString *index)
{
    g_autofree char *path = g_strdup_printf("%s/%s", dir, name);
    g_autoptr(GString) text = g_string_new(NULL);
    for (unsigned i = 0; i < examples; i++)
        g_string_append_printf(text, "\"%s %u\"\n", path, i);
    g_autoptr(GByteArray) stored = g_byte_array_new();
    if (g_str_has_suffix(name, ".gz"))
        append_deflated(stored, text->str, text->len, IGZIP_GZIP);
    else
        g_byte_array_append(stored, (const guchar *)text->str, (guint)text->len);
    memory_put(store, path, stored->data, stored->len);
    g_string_append_printf(index, "{'path':'%s','bytes':%u,'examples':%u,'crc32c':'%08x'}", name,
                           stored->len, examples, tn_crc32c(0, stored->data, stored->len));
}

static memory *random_store(void)
{
    memory *store = memory_new();
    for (unsigned source = 0; source < SOURCES; source++) {
        g_autofree char *dir = g_strdup_printf("mem://b/s%u", source);
        g_autoptr(GString) index = g_string_new(
            "{'tfdsname_index':1,'file_format':'jsonl','splits':[{'name':'train','files':[");
        const char *ending = PICK("", ".gz");
        for (unsigned i = 0, shards = 1 + below(6); i < shards; i++) {
            g_autofree char *name = g_strdup_printf("train-%u.jsonl%s", i, ending);
            put_shard(store, dir, name, 4 + below(60), g_string_append(index, i ? "," : ""));
        }
        g_autofree char *path = g_strconcat(dir, "/tfdsname.json", NULL);
        memory_put_text(store, path, g_strdelimit(g_string_append(index, "]}]}")->str, "'", '"'));
    }
    return store;
}

static tfdsname_mix *mix_of(const memory *store, const char *settings)
{
    g_autofree char *json =
        g_strdup_printf("{%s'sources':[{'dataset':'./s0','weight':5},{'dataset':'./s1','weight':1,"
                        "'split':'train[1:-2]'},{'dataset':'./s2','weight':2}]}",
                        settings);
    g_strdelimit(json, "'", '"');
    tfdsname_error *error = NULL;
    tfdsname_mix *mix = tfdsname_mix_parse(json, strlen(json), "mem://b", store->options, &error);
    if (!mix)
        fail_msg("%s", tfdsname_error_message(error));
    return mix;
}

static const char *random_settings(void)
{
    return PICK("", "'seed':1,", "'lanes':3,", "'seed':2,'lanes':1,", "'seed':3,'lanes':8,",
                "'seed':4,'lanes':6,'window':5,", "'seed':5,'lanes':200,'window':1,");
}

static const char *path_at(const tfdsname_mix *mix, const tfdsname_walk *walk)
{
    return tfdsname_plan_path(tfdsname_mix_source_plan(mix, tfdsname_walk_source(walk)),
                              tfdsname_walk_row(walk));
}

/* Whether the next example is the one that the walk has stepped to. */
static bool reads(tfdsname_reader *reader, const tfdsname_mix *mix, const tfdsname_walk *walk,
                  tfdsname_error **error)
{
    g_autofree char *wanted =
        g_strdup_printf("\"%s %" PRIu64 "\"", path_at(mix, walk), tfdsname_walk_example(walk));
    const void *bytes = NULL;
    size_t length = 0;
    return tfdsname_reader_next(reader, &bytes, &length, error) == 1 && length == strlen(wanted) &&
           memcmp(bytes, wanted, length) == 0 &&
           tfdsname_walk_position(tfdsname_reader_walk(reader)) == tfdsname_walk_position(walk);
}

static bool reads_the_rest(tfdsname_reader *reader, const tfdsname_mix *mix, tfdsname_walk *walk)
{
    while (tfdsname_walk_next(walk)) {
        if (!reads(reader, mix, walk, NULL))
            return false;
    }
    return tfdsname_reader_next(reader, &(const void *){0}, &(size_t){0}, NULL) == 0;
}

static void any_number_of_threads_gives_the_walks_examples(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_autoptr(memory) store = random_store();
        g_autoptr(tfdsname_mix) mix = mix_of(store, random_settings());
        unsigned workers = 1 + below(4);
        uint64_t start = below(2) * below(100000);
        tfdsname_options_add_worker(store->options, below(workers), workers, NULL);
        tfdsname_options_set_jobs(store->options, below(6));
        g_autoptr(tfdsname_walk) walk =
            tfdsname_walk_new(mix, start, start + below(1500), store->options, NULL);
        assert_true(below(2) || tfdsname_walk_deal(walk, below(2), 2, 1 + below(9), NULL));
        g_autoptr(tfdsname_reader) reader = tfdsname_walk_reader_new(walk, store->options, NULL);
        assert_true(reads_the_rest(reader, mix, walk));
    }
}

static void threads_fail_at_a_position_of_the_damaged_file(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_autoptr(memory) store = random_store();
        g_autoptr(tfdsname_mix) mix = mix_of(store, random_settings());
        const char *path = tfdsname_plan_path(tfdsname_mix_source_plan(mix, 0), 0);
        g_autoptr(GBytes) whole = g_bytes_ref(g_hash_table_lookup(store->files, path));
        memory_put(store, path, g_bytes_get_data(whole, NULL), g_bytes_get_size(whole) / 2);
        uint64_t positions[2];
        for (unsigned i = 0; i < 2; i++) {
            tfdsname_options_set_jobs(store->options, 1 + 3 * i);
            g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 5000, NULL, NULL);
            g_autoptr(tfdsname_reader) reader =
                tfdsname_walk_reader_new(walk, store->options, NULL);
            g_autoptr(tfdsname_error) error = NULL;
            while (tfdsname_walk_next(walk) && reads(reader, mix, walk, &error))
                continue;
            assert_non_null(error);
            assert_string_equal(path_at(mix, walk), path);
            positions[i] = tfdsname_walk_position(walk);
            g_autofree char *place = g_strdup_printf("position %" PRIu64 ", example %" PRIu64 " ",
                                                     positions[i], tfdsname_walk_example(walk));
            assert_non_null(strstr(tfdsname_error_message(error), place));
            assert_non_null(strstr(tfdsname_error_message(error), path));
            assert_int_equal(tfdsname_reader_next(reader, &(const void *){0}, &(size_t){0}, NULL),
                             -1);
        }
        assert_int_equal(positions[0], positions[1]);
    }
}

static void a_forked_child_goes_on_with_a_reader(void **state)
{
    g_autoptr(memory) store = random_store();
    g_autoptr(tfdsname_mix) mix = mix_of(store, "'seed':1,'lanes':4,'window':7,");
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 900, NULL, NULL);
    g_autoptr(tfdsname_reader) reader = tfdsname_walk_reader_new(walk, store->options, NULL);
    for (int i = 0; i < 101; i++)
        assert_true(tfdsname_walk_next(walk) && reads(reader, mix, walk, NULL));
    /* A sanitizer's allocator is not safe to fork while other threads are in it. */
    g_usleep(G_USEC_PER_SEC / 5);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        alarm(HANG_SECONDS);
        _exit(!reads_the_rest(reader, mix, walk));
    }
    assert_true(reads_the_rest(reader, mix, walk));
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void a_reader_outlives_its_mix_and_its_walk(void **state)
{
    g_autoptr(memory) store = random_store();
    g_autoptr(tfdsname_mix) mix = mix_of(store, "'seed':1,");
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 300, NULL, NULL);
    tfdsname_mix *other_mix = mix_of(store, "'seed':1,");
    tfdsname_walk *other_walk = tfdsname_walk_new(other_mix, 0, 300, NULL, NULL);
    tfdsname_mix_free(other_mix);
    g_autoptr(tfdsname_reader) reader = tfdsname_walk_reader_new(other_walk, store->options, NULL);
    tfdsname_walk_free(other_walk);
    assert_true(reads_the_rest(reader, mix, walk));
}

static void too_little_memory_is_refused_at_the_start(void **state)
{
    g_autoptr(memory) store = random_store();
    g_autoptr(tfdsname_mix) mix = mix_of(store, "'seed':1,'lanes':64,");
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 100, NULL, NULL);
    tfdsname_error *error = NULL;
    tfdsname_options_set_memory(store->options, 1000);
    assert_null(tfdsname_walk_reader_new(walk, store->options, &error));
    assert_error(&error, TFDSNAME_ERROR_LIMIT, "over the budget of 1000");
}

static void a_small_budget_changes_no_example(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_autoptr(memory) store = random_store();
        g_autoptr(tfdsname_mix) mix = mix_of(store, PICK("'lanes':3,", "'seed':3,'lanes':2,"));
        g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 700, NULL, NULL);
        g_autoptr(tfdsname_reader) reader = NULL;
        for (uint64_t bytes = 1000; !reader; bytes += bytes / 8) {
            tfdsname_options_set_memory(store->options, bytes);
            reader = tfdsname_walk_reader_new(walk, store->options, NULL);
        }
        assert_true(reads_the_rest(reader, mix, walk));
    }
}

static void threads_read_a_plan_in_order_around_a_seek(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_autoptr(memory) store = random_store();
        g_autoptr(tfdsname_mix) mix = mix_of(store, "");
        const tfdsname_plan *plan = tfdsname_mix_source_plan(mix, 0);
        tfdsname_options_set_jobs(store->options, 1);
        g_autoptr(tfdsname_reader) direct = tfdsname_reader_new(plan, store->options, NULL);
        tfdsname_options_set_jobs(store->options, 0);
        g_autoptr(tfdsname_reader) ahead = tfdsname_reader_new(plan, store->options, NULL);
        for (int got = 1, left = (int)below(40); got; left--) {
            const void *bytes[2];
            size_t lengths[2];
            assert_true(left || (tfdsname_reader_seek(direct, 2, NULL) &&
                                 tfdsname_reader_seek(ahead, 2, NULL)));
            got = tfdsname_reader_next(direct, &bytes[0], &lengths[0], NULL);
            assert_in_range(got, 0, 1);
            assert_int_equal(tfdsname_reader_next(ahead, &bytes[1], &lengths[1], NULL), got);
            assert_int_equal(lengths[0], lengths[1]);
            assert_true(!got || memcmp(bytes[0], bytes[1], lengths[0]) == 0);
        }
    }
}

/* A loader's file and rows are each a number: of the plan's row, and of the first row. */
static void *open_numbers(void *handles, const char *path, size_t source, size_t row,
                          bool *can_seek, uint64_t *file_bytes, uint64_t *row_bytes,
                          tfdsname_error **error)
{
    g_atomic_int_inc((int *)handles);
    *can_seek = row % 2;
    *file_bytes = *row_bytes = 100;
    return g_atomic_rc_box_dup(sizeof(uint64_t), &(uint64_t){row * 1000});
}

static void *load_numbers(void *handles, void *file, uint64_t first, uint64_t *count,
                          uint64_t *bytes, tfdsname_error **error)
{
    g_atomic_int_inc((int *)handles);
    *count = MIN(*count, 7);
    *bytes = *count * 100;
    return g_atomic_rc_box_dup(sizeof first, &(uint64_t){*(uint64_t *)file + first});
}

static void free_numbers(void *handles, void *handle)
{
    g_atomic_int_add((int *)handles, -1);
    g_atomic_rc_box_release(handle);
}

static void threads_take_rows_from_a_loader(void **state)
{
    g_autoptr(memory) store = memory_new();
    g_autofree char *index =
        g_strdup("{'tfdsname_index':1,'file_format':'parquet','splits':[{'name':'train','files':["
                 "{'path':'a.parquet','bytes':1,'examples':90,'crc32c':'00000000'},"
                 "{'path':'b.parquet','bytes':1,'examples':33,'crc32c':'00000000'}"
                 "]}]}");
    g_strdelimit(index, "'", '"');
    memory_put_text(store, "mem://b/s0/tfdsname.json", index);
    memory_put_text(store, "mem://b/s1/tfdsname.json", index);
    memory_put_text(store, "mem://b/s2/tfdsname.json", index);
    int handles = 0;
    tfdsname_options_set_loader(store->options, open_numbers, load_numbers, free_numbers,
                                free_numbers, &handles);
    for (int round = 0; round < MIXES; round++) {
        g_autoptr(tfdsname_mix) mix = mix_of(store, random_settings());
        g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, 900, NULL, NULL);
        tfdsname_reader *reader = tfdsname_walk_reader_new(walk, store->options, NULL);
        for (unsigned left = below(1200); left && tfdsname_walk_next(walk); left--) {
            uint64_t place;
            assert_int_equal(tfdsname_reader_next(reader, &(const void *){0}, &(size_t){0}, NULL),
                             1);
            const uint64_t *rows = tfdsname_reader_rows(reader, &place);
            assert_int_equal(*rows + place,
                             tfdsname_walk_row(walk) * 1000 + tfdsname_walk_example(walk));
        }
        tfdsname_reader_free(reader);
        assert_int_equal(handles, 0);
    }
}

/* An argument is a wildcard for the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_threads_gives_the_walks_examples),
        cmocka_unit_test(threads_fail_at_a_position_of_the_damaged_file),
        cmocka_unit_test(a_forked_child_goes_on_with_a_reader),
        cmocka_unit_test(a_reader_outlives_its_mix_and_its_walk),
        cmocka_unit_test(too_little_memory_is_refused_at_the_start),
        cmocka_unit_test(a_small_budget_changes_no_example),
        cmocka_unit_test(threads_read_a_plan_in_order_around_a_seek),
        cmocka_unit_test(threads_take_rows_from_a_loader),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

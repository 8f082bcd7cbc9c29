/* The disk cache, in front of a mock store that counts the bytes asked of it by all processes. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(tfdsname_file, tfdsname_file_free)

enum { KIB = 1024, MIB = 1024 * KIB, LINE = 1000, FILES = 4, WORKERS = 4 };

typedef struct {
    atomic_uint_least64_t fetched;
    atomic_int until_kill; /* the call that brings it to 0 kills its process */
    atomic_int until_full; /* from the write that brings it to 0 on, the disk is full */
    bool is_full;
    bool is_stalled; /* reads wait until this is cleared */
    uint64_t size;   /* of each file */
    char edition;    /* decides the bytes */
    const char *version, *origin, *extension;
    char *dir;
} mock;

static mock *store;

static void maybe_die(void)
{
    if (atomic_fetch_sub(&store->until_kill, 1) == 1)
        raise(SIGKILL);
}

static bool is_refused(void)
{
    maybe_die();
    store->is_full |= atomic_fetch_sub(&store->until_full, 1) == 1;
    errno = ENOSPC;
    return store->is_full;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(type, name, parameters, arguments)             \
    type __real_##name parameters;                          \
    type __wrap_##name parameters;                          \
    type __wrap_##name parameters                           \
    {                                                       \
        return is_refused() ? -1 : __real_##name arguments; \
    }

WRAP(ssize_t, pwrite64, (int fd, const void *from, size_t size, off_t at), (fd, from, size, at))
WRAP(int, fallocate64, (int fd, int mode, off_t at, off_t size), (fd, mode, at, size))
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode))
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

/* Each line is a JSON string that differs from its neighbours. */
static char byte_at(uint64_t file, uint64_t offset)
{
    uint64_t column = offset % LINE;
    if (column == 0 || column >= LINE - 2)
        return column == LINE - 1 ? '\n' : '"';
    return (char)('a' + (file + offset / LINE * 7 + column + (uint64_t)store->edition) % 26);
}

typedef struct {
    uint64_t file, offset, end;
} range;

static bool list_files(void *data, const char *dir, bool recursive, tfdsname_listing *listing,
                       tfdsname_error **error)
{
    (void)data, (void)recursive, (void)error;
    tfdsname_listing_set_origin(listing, store->origin);
    for (int i = 0; g_str_has_suffix(dir, "bucket") && i < FILES; i++) {
        g_autofree char *name = g_strdup_printf("train-%d.%s", i, store->extension);
        tfdsname_listing_add_versioned(listing, name, store->size, store->version);
    }
    return true;
}

static void *open_range(void *data, const char *path, uint64_t offset, uint64_t length,
                        const char **version, tfdsname_error **error)
{
    (void)data, (void)error;
    *version = store->version;
    range wanted = {(uint64_t)(strrchr(path, '-')[1] - '0'), offset,
                    MIN(offset + length, store->size)};
    store->fetched += wanted.end - offset;
    return memcpy(g_new(range, 1), &wanted, sizeof wanted);
}

static int64_t read_range(void *data, void *stream, void *buffer, size_t size,
                          tfdsname_error **error)
{
    (void)data, (void)error;
    range *left = stream;
    maybe_die();
    while (store->is_stalled)
        g_usleep(1000);
    size = (size_t)MIN(MIN(size, 50 * KIB), left->end - left->offset);
    for (size_t i = 0; i < size; i++)
        ((char *)buffer)[i] = byte_at(left->file, left->offset++);
    return (int64_t)size;
}

static void close_stream(void *data, void *stream)
{
    (void)data;
    g_free(stream);
}

static tfdsname_options *options_with(const char *dir, uint64_t limit)
{
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_set_storage(options, list_files, NULL, read_range, close_stream, NULL);
    tfdsname_options_set_open_range(options, open_range);
    tfdsname_options_set_cache(options, dir, limit);
    return options;
}

static tfdsname_file *file_with(const tfdsname_options *options, uint64_t number)
{
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mock://bucket", options, NULL);
    return tfdsname_file_open(dataset, 0, number, options, NULL);
}

static bool is_read_right(const tfdsname_options *options, uint64_t number)
{
    g_autoptr(tfdsname_file) file = file_with(options, number);
    g_autofree char *bytes = g_malloc(store->size);
    if (tfdsname_file_read(file, 0, bytes, store->size, NULL) != (int64_t)store->size)
        return false;
    for (uint64_t i = 0; i < store->size; i++) {
        if (bytes[i] != byte_at(number, i))
            return false;
    }
    return true;
}

/* Reads a whole file, and gives the bytes that this fetched. */
static uint64_t cost_of(uint64_t number, uint64_t limit)
{
    g_autoptr(tfdsname_options) options = options_with(store->dir, limit);
    store->fetched = 0;
    assert_true(is_read_right(options, number));
    return store->fetched;
}

/* The output of a shell command in the cache's directory, as a number. */
static uint64_t shell(const char *command)
{
    g_autofree char *output = NULL;
    int status;
    assert_true(g_spawn_sync(store->dir, (char *[]){"/bin/sh", "-c", (char *)command, NULL}, NULL,
                             0, NULL, NULL, &output, NULL, &status, NULL));
    assert_int_equal(status, 0);
    return g_ascii_strtoull(output, NULL, 10);
}

static int status_of(pid_t child)
{
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static int set_up(void **state)
{
    (void)state;
    *store = (mock){.size = 300 * LINE,
                    .version = "first",
                    .extension = "jsonl",
                    .origin = "key=hunter2",
                    .dir = g_dir_make_tmp("cache-XXXXXX", NULL)};
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    shell("rm -r \"$PWD\"");
    g_free(store->dir);
    return 0;
}

static bool reads_share(uint64_t worker, uint64_t epoch)
{
    g_autoptr(tfdsname_options) options = options_with(store->dir, 0);
    tfdsname_options_set_tokens(options, LINE, "uint8");
    tfdsname_options_set_shuffle(options, 7, epoch);
    tfdsname_options_add_worker(options, worker, WORKERS, NULL);
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mock://bucket", options, NULL);
    g_autoptr(tfdsname_reader) reader = tfdsname_reader_open(dataset, "train", options, NULL, NULL);
    uint64_t count = 0;
    const void *bytes;
    size_t length;
    while (reader && tfdsname_reader_next(reader, &bytes, &length, NULL) == 1)
        count += length == LINE && ((const char *)bytes)[LINE - 1] == '\n';
    return count == store->size / LINE * FILES / WORKERS;
}

static void test_processes_fetch_each_byte_once(void **state)
{
    (void)state;
    store->size = 9000 * LINE;
    store->extension = "bin";
    pid_t children[WORKERS];
    for (uint64_t i = 0; i < WORKERS; i++) {
        if (!(children[i] = fork()))
            _exit(!(reads_share(i, 0) && reads_share(i, 1)));
    }
    for (size_t i = 0; i < WORKERS; i++)
        assert_int_equal(status_of(children[i]), 0);
    assert_int_equal(store->fetched, FILES * store->size);
}

static void *read_first_file(void *options)
{
    return is_read_right(options, 0) ? options : NULL;
}

static void test_threads_fetch_each_byte_once(void **state)
{
    (void)state;
    g_autoptr(tfdsname_options) options = options_with(store->dir, 0);
    GThread *threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, read_first_file, options);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        assert_non_null(g_thread_join(threads[i]));
    assert_int_equal(store->fetched, store->size);
}

static void test_other_bytes_are_never_served(void **state)
{
    (void)state;
    const char *const identities[][2] = {{"a", "1"},  {"a", "2"},  {"b", "2"}, {"b", NULL},
                                         {"b", NULL}, {NULL, "2"}, {NULL, "2"}};
    for (size_t i = 0; i < G_N_ELEMENTS(identities); i++) {
        store->origin = identities[i][0];
        store->version = identities[i][1];
        store->edition++;
        assert_int_equal(cost_of(0, 0), store->size);
    }
}

static void test_a_file_that_changes_is_not_stored(void **state)
{
    (void)state;
    g_autoptr(tfdsname_options) options = options_with(store->dir, 0);
    g_autoptr(tfdsname_file) file = file_with(options, 0);
    store->version = "second";
    store->edition = 1;
    tfdsname_error *error = NULL;
    assert_int_equal(tfdsname_file_read(file, 100 * KIB, &(char){0}, 1, &error), -1);
    assert_error(&error, TFDSNAME_ERROR_IO, "changed");
    store->version = "first";
    store->edition = 0;
    cost_of(0, 0);
}

static void test_a_kill_at_each_step(void **state)
{
    (void)state;
    int step = 1;
    for (int status = 1; status; step++) {
        shell("rm -rf tfdsname-cache-*");
        store->until_kill = step;
        pid_t child = fork();
        if (!child)
            _exit(!is_read_right(options_with(store->dir, 0), 0));
        status = status_of(child);
        assert_true(!status || WIFSIGNALED(status));
        store->until_kill = 0;
        cost_of(0, 0);
        assert_int_equal(cost_of(0, 0), 0);
    }
    assert_true(step > 10);
}

static bool say_stop(void *data, uint64_t done, uint64_t total)
{
    (void)data, (void)done, (void)total;
    return false;
}

static void test_a_wait_for_another_process_ends(void **state)
{
    (void)state;
    store->is_stalled = true;
    pid_t child = fork();
    if (!child)
        _exit(!is_read_right(options_with(store->dir, 0), 0));
    while (!store->fetched)
        g_usleep(1000);
    g_autoptr(tfdsname_options) options = options_with(store->dir, 0);
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mock://bucket", options, NULL);
    tfdsname_options_set_progress(options, say_stop, NULL);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_dataset_with_counts(dataset, "train[:1]", options, &error));
    assert_error(&error, TFDSNAME_ERROR_CANCELLED, "cancelled");
    kill(child, SIGKILL);
    assert_true(WIFSIGNALED(status_of(child)));
    store->is_stalled = false;
    assert_int_equal(cost_of(0, 0), store->size);
}

static void test_a_disk_that_fills_at_each_step(void **state)
{
    (void)state;
    int step = 1;
    for (bool was_full = true; was_full; step++) {
        shell("rm -rf tfdsname-cache-*");
        store->until_full = step;
        cost_of(0, 0);
        cost_of(0, 0);
        was_full = store->is_full;
        store->is_full = false;
        store->until_full = 0;
        cost_of(0, 0);
        assert_int_equal(cost_of(0, 0), 0);
    }
    assert_true(step > 8);
}

static void test_damage_is_fetched_again(void **state)
{
    (void)state;
    cost_of(0, 0);
    shell("printf '#' | dd of=\"$(echo */*-0)\" bs=1 seek=70000 conv=notrunc 2>/dev/null");
    assert_int_equal(cost_of(0, 0), 64 * KIB);
    const char *const damages[] = {"truncate -s 100000 */*", "truncate -s 0 */*",
                                   "for f in */*; do yes | head -c 400000 >$f; done", "rm -r ./*"};
    for (size_t i = 0; i < G_N_ELEMENTS(damages); i++) {
        shell(damages[i]);
        assert_in_range(cost_of(0, 0), 1, store->size);
        assert_int_equal(cost_of(0, 0), 0);
    }
    shell("cp */*-0 kept && rm */*-0");
    cost_of(1, 0);
    shell("mv kept */*-0");
    assert_int_equal(cost_of(1, 0), store->size);
}

static void test_the_least_recently_used_goes_first(void **state)
{
    (void)state;
    uint64_t limit = store->size * 7 / 2;
    for (uint64_t i = 0; i < 3; i++)
        assert_int_equal(cost_of(i, limit), store->size);
    assert_int_equal(cost_of(0, limit), 0);
    assert_int_equal(cost_of(3, limit), store->size);
    assert_true(shell("du -sk .") * KIB <= limit);
    assert_int_equal(cost_of(0, limit) + cost_of(2, limit) + cost_of(3, limit), 0);
    assert_int_equal(cost_of(1, limit), store->size);
}

static void test_a_limit_below_one_file(void **state)
{
    (void)state;
    store->size = 3000 * LINE;
    for (uint64_t limit = 1; limit <= MIB; limit *= 32) {
        assert_in_range(cost_of(0, limit), store->size, store->size + 64 * KIB);
        assert_true(shell("du -ck */* | tail -1") * KIB <= limit + 4 * KIB);
    }
}

static void test_a_check_reads_the_store(void **state)
{
    (void)state;
    for (uint64_t i = 0; i < FILES; i++)
        cost_of(i, 0);
    g_autoptr(tfdsname_options) options = options_with(store->dir, 0);
    store->fetched = 0;
    g_autoptr(tfdsname_report) report =
        tfdsname_check((const char *[]){"mock://bucket"}, 1, NULL, options, NULL);
    assert_non_null(report);
    assert_true(store->fetched >= FILES * store->size);
}

static void test_the_variable(void **state)
{
    (void)state;
    g_setenv("TFDSNAME_CACHE", store->dir, true);
    g_autoptr(tfdsname_options) off = options_with("", 0);
    g_autoptr(tfdsname_options) unset = options_with(NULL, 0);
    assert_true(is_read_right(off, 0) && is_read_right(unset, 1));
    g_unsetenv("TFDSNAME_CACHE");
    assert_int_equal(cost_of(0, 0), store->size);
    assert_int_equal(cost_of(1, 0), 0);
}

static void assert_refused(const char *dir, tfdsname_code code, const char *cause)
{
    g_autoptr(tfdsname_options) plain = options_with("", 0);
    g_autoptr(tfdsname_options) options = options_with(dir, 0);
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("mock://bucket", plain, NULL);
    g_autoptr(tfdsname_file) file = tfdsname_file_open(dataset, 0, 0, options, NULL);
    tfdsname_error *error = NULL;
    assert_int_equal(tfdsname_file_read(file, 0, &(char){0}, 1, &error), -1);
    assert_error(&error, code, cause);
}

static void test_it_is_private(void **state)
{
    (void)state;
    cost_of(0, 0);
    assert_int_equal(shell("find ./* -perm /077 | wc -l"), 0);
    assert_int_equal(shell("{ find .; cat */*; } | grep -a -e hunter2 -e bucket | wc -l"), 0);
    shell("chmod 755 ./*");
    assert_refused(store->dir, TFDSNAME_ERROR_IO, "open to other users");
    assert_refused("README.md", TFDSNAME_ERROR_IO, "Not a directory");
    assert_refused("mock://cache", TFDSNAME_ERROR_ARGUMENT, "at a URL");
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    store = mmap(NULL, sizeof *store, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    const struct CMUnitTest tests[] = {TEST(test_processes_fetch_each_byte_once),
                                       TEST(test_threads_fetch_each_byte_once),
                                       TEST(test_other_bytes_are_never_served),
                                       TEST(test_a_file_that_changes_is_not_stored),
                                       TEST(test_a_kill_at_each_step),
                                       TEST(test_a_wait_for_another_process_ends),
                                       TEST(test_a_disk_that_fills_at_each_step),
                                       TEST(test_damage_is_fetched_again),
                                       TEST(test_the_least_recently_used_goes_first),
                                       TEST(test_a_limit_below_one_file),
                                       TEST(test_a_check_reads_the_store),
                                       TEST(test_the_variable),
                                       TEST(test_it_is_private)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

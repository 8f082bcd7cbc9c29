#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

/* The linker sends the library's file-system calls through here. */
static struct {
    int countdown; /* the call that goes wrong, from 1; 0 for none */
    bool kills;
    bool like_nfs;
    bool like_s3fs; /* no hard links either */
    int syncs;
    const char *intruder; /* a file that appears just before it is moved to */
} fault;

enum { KILLED = 42 };

static bool strikes(void)
{
    if (!fault.countdown || --fault.countdown)
        return false;
    if (fault.kills)
        _exit(KILLED);
    errno = below(2) ? ENOSPC : EACCES;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): the linker's names */
#define WRAP(type, name, parameters, arguments, first)   \
    type __real_##name parameters;                       \
    type __wrap_##name parameters;                       \
    type __wrap_##name parameters                        \
    {                                                    \
        first;                                           \
        return strikes() ? -1 : __real_##name arguments; \
    }

static void intrude(const char *path)
{
    if (fault.intruder && g_str_has_suffix(path, fault.intruder))
        g_file_set_contents(path, "theirs", -1, NULL);
}

/* clang-format off */
WRAP(int, renameat2, (int a, const char *from, int b, const char *to, unsigned flags), (a, from, b, to, flags),
     intrude(to); errno = EINVAL; if (fault.like_nfs) return -1)
WRAP(int, rename, (const char *from, const char *to), (from, to), )
WRAP(int, linkat, (int a, const char *from, int b, const char *to, int flags), (a, from, b, to, flags),
     errno = ENOTSUP; if (fault.like_s3fs) return -1)
WRAP(int, unlink, (const char *path), (path), )
WRAP(int, mkdir, (const char *path, mode_t mode), (path, mode), )
WRAP(int, rmdir, (const char *path), (path), )
WRAP(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode), )
WRAP(ssize_t, write, (int fd, const void *bytes, size_t size), (fd, bytes, size), size = MIN(size, 1500))
WRAP(int, fsync, (int fd), (fd), fault.syncs++; if (fd >= 0) return -strikes())
/* clang-format on */
/* NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses) */

static char *data_dir;
static GPtrArray *seen;

static int note_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    g_autofree char *content = NULL;
    size_t size = 0;
    g_file_get_contents(path, &content, &size, NULL);
    g_autofree char *sum =
        g_compute_checksum_for_string(G_CHECKSUM_MD5, content ? content : "", (gssize)size);
    g_ptr_array_add(seen,
                    g_strdup_printf("%s %s", path + strlen(data_dir), kind == FTW_D ? "dir" : sum));
    return 0;
}

static int compare_lines(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

/* Every name and all bytes in the data dir. */
static char *snapshot(void)
{
    seen = g_ptr_array_new_with_free_func(g_free);
    nftw(data_dir, note_entry, 16, FTW_PHYS);
    g_ptr_array_sort(seen, compare_lines);
    g_ptr_array_add(seen, NULL);
    char *text = g_strjoinv("\n", (char **)seen->pdata);
    g_ptr_array_unref(seen);
    return text;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
    return remove(path);
}

static void clean_up(void)
{
    memset(&fault, 0, sizeof fault);
    nftw(data_dir, remove_entry, 16, FTW_PHYS | FTW_DEPTH);
    g_clear_pointer(&data_dir, g_free);
}

static void put(const char *relative, const char *content)
{
    g_autofree char *path = g_build_filename(data_dir, relative, NULL);
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0777);
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(content, file) >= 0 && fclose(file) == 0);
}

/* Each holds its own name. */
static const char *const files[] = {"a/00000.tfrecord", "a/00000.riegeli",
                                    "a/00000.riegeli_index.json", "b/00000.tfrecord",
                                    "x/00000.tfrecord"};

static void make_dataset(void)
{
    data_dir = g_dir_make_tmp(NULL, NULL);
    put("d/.config/metadata.json", "{\"default_config_name\": \"c\"}");
    put("d/c/1.0.0/dataset_info.json",
        "{\"name\": \"d\", \"configName\": \"c\", \"alternativeFileFormats\": [\"riegeli\"], \"splits\": ["
        "{\"name\": \"a\", \"numShards\": 1, \"filepathTemplate\": \"{SPLIT}/{SHARD_INDEX}.{FILEFORMAT}\"},"
        "{\"name\": \"b\", \"numShards\": 1, \"filepathTemplate\": \"{SPLIT}/{SHARD_INDEX}.{FILEFORMAT}\"},"
        "{\"name\": \"x\", \"numShards\": 1, \"filepathTemplate\": \"{SPLIT}/{SHARD_INDEX}.{FILEFORMAT}\"}]}");
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autofree char *path = g_strconcat("d/c/1.0.0/", files[i], NULL);
        put(path, files[i]);
    }
}

static void write_index(const char *relative)
{
    g_autofree char *dir = g_build_filename(data_dir, relative, NULL);
    g_autoptr(tfdsname_report) report =
        tfdsname_index_write(dir, TFDSNAME_INDEX_ALL | TFDSNAME_INDEX_FORCE, NULL, NULL);
    assert_true(report && tfdsname_report_written(report));
}

/* Sound shards, with an index and offsets. Only those of split a have an example. */
static void make_indexed_dataset(void)
{
    static const char empty_record[] = "\0\0\0\0\0\0\0\0\x29\x03\x98\x07\xd8\xea\x82\xa2";
    data_dir = g_dir_make_tmp(NULL, NULL);
    put("d/.config/metadata.json", "{\"default_config_name\": \"c\"}");
    put("d/c/1.0.0/dataset_info.json",
        "{\"name\": \"d\", \"configName\": \"c\", \"splits\": ["
        "{\"name\": \"a\", \"shardLengths\": [1]}, {\"name\": \"b\", \"shardLengths\": [0]},"
        "{\"name\": \"x\", \"shardLengths\": [0]}]}");
    put("d/c/1.0.0/d-b.tfrecord-00000-of-00001", "");
    put("d/c/1.0.0/d-x.tfrecord-00000-of-00001", "");
    g_autofree char *shard =
        g_build_filename(data_dir, "d/c/1.0.0/d-a.tfrecord-00000-of-00001", NULL);
    assert_true(g_file_set_contents(shard, empty_record, sizeof empty_record - 1, NULL));
    write_index("d/c/1.0.0");
}

static tfdsname_options *in_data_dir(void)
{
    tfdsname_options *options = tfdsname_options_new();
    tfdsname_options_add_data_dir(options, data_dir);
    return options;
}

/* It swaps two splits, renames a third, and moves the directory with its default config. */
static tfdsname_rename *plan_rename(tfdsname_error **error)
{
    g_autoptr(tfdsname_options) options = in_data_dir();
    tfdsname_options_rename_split(options, "a", "b");
    tfdsname_options_rename_split(options, "b", "a");
    tfdsname_options_rename_split(options, "x", "y");
    return tfdsname_rename_new("d", "e/f:2.0.0", NULL, options, error);
}

static bool apply(tfdsname_rename *plan, tfdsname_error **error)
{
    bool done = plan && tfdsname_rename_apply(plan, error);
    tfdsname_rename_free(plan);
    return done;
}

static bool do_rename(void)
{
    return apply(plan_rename(NULL), NULL);
}

static const char *current_name(void)
{
    g_autofree char *moved = g_build_filename(data_dir, "e/f/2.0.0/dataset_info.json", NULL);
    return g_file_test(moved, G_FILE_TEST_EXISTS) ? "e" : "d";
}

static bool do_undo(void)
{
    g_autoptr(tfdsname_options) options = in_data_dir();
    return apply(tfdsname_rename_new_undo(current_name(), options, NULL), NULL);
}

/* Runs it with a fault at one step. Says whether it got as far as that step. */
static bool run_with_fault(bool (*action)(void), int step, bool kills)
{
    pid_t child = kills ? fork() : 0;
    if (!child) {
        fault.countdown = step;
        fault.kills = kills;
        action();
        if (kills)
            _exit(0);
        bool reached = !fault.countdown;
        fault.countdown = 0;
        return reached;
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status) && (WEXITSTATUS(status) == KILLED || !WEXITSTATUS(status)));
    return WEXITSTATUS(status) == KILLED;
}

/* Whatever state it is in, it is the old one, the new one, or says that it is neither. */
static void assert_recovers(const char *before, const char *after)
{
    g_autofree char *now = snapshot();
    if (strcmp(now, before) == 0)
        return;
    if (strcmp(now, after) != 0) {
        tfdsname_error *error = NULL;
        g_autoptr(tfdsname_options) options = in_data_dir();
        assert_null(tfdsname_dataset_open(current_name(), options, &error));
        assert_error(&error, TFDSNAME_ERROR_INTERRUPTED, "interrupted");
        g_autoptr(tfdsname_report) report = tfdsname_check(NULL, 0, NULL, options, NULL);
        bool is_told = false;
        for (size_t i = 0; i < tfdsname_report_count(report); i++)
            is_told |= strcmp(tfdsname_report_kind(report, i), "interrupted") == 0;
        assert_true(is_told);
    }
    assert_true(do_undo());
    assert_text(snapshot(), before);
}

/* Even modes fail, and odd ones kill. Modes 2 and 3 are like NFS, and 4 and 5 like s3fs. */
static void try_faults_at_every_step(int modes)
{
    g_autofree char *before = snapshot();
    assert_true(do_rename());
    g_autofree char *after = snapshot();
    assert_true(do_undo());
    for (int mode = 0; mode < modes; mode++) {
        fault.like_nfs = mode >= 2;
        fault.like_s3fs = mode >= 4;
        int step = 1;
        for (; run_with_fault(do_rename, step, mode % 2); step++) {
            g_autofree char *now = snapshot();
            assert_true(mode % 2 || strcmp(now, before) == 0 || strcmp(now, after) == 0);
            assert_recovers(before, after);
        }
        assert_true(step > 50);
        for (step = 1; run_with_fault(do_undo, step, mode % 2); step++) {
            assert_recovers(before, after);
            assert_true(do_rename());
        }
        assert_true(step > 50);
        assert_text(snapshot(), before);
    }
    clean_up();
}

static void test_a_failure_and_a_kill_at_every_step(void **state)
{
    make_dataset();
    try_faults_at_every_step(6);
}

static void test_an_index_survives_a_fault_at_every_step(void **state)
{
    make_indexed_dataset();
    try_faults_at_every_step(2);
}

/* The journal does not hold that index, so each attempt has to work out how far the last came. */
static void test_kills_of_an_undo_with_an_index_from_after_the_rename(void **state)
{
    make_indexed_dataset();
    /* An edit spaces the index's empty list in its own way. */
    assert_true(do_rename());
    write_index("e/f/2.0.0");
    assert_true(do_undo());
    g_autofree char *before = snapshot();
    bool was_killed = true;
    for (int step = 1; was_killed; step++) {
        assert_true(do_rename());
        write_index("e/f/2.0.0");
        was_killed = run_with_fault(do_undo, step, true);
        do_undo();
        assert_text(snapshot(), before);
    }
    clean_up();
}

static void test_kills_of_the_undo_of_a_killed_rename(void **state)
{
    make_dataset();
    g_autofree char *before = snapshot();
    for (int round = 0; round < 150; round++) {
        fault.like_nfs = below(2);
        if (!run_with_fault(do_rename, 1 + (int)below(90), true))
            assert_true(do_undo());
        run_with_fault(do_undo, 1 + (int)below(80), true);
        do_undo();
        assert_text(snapshot(), before);
    }
    clean_up();
}

static void test_a_target_that_appears_meanwhile_is_kept(void **state)
{
    const char *places[][2] = {{"y/00000.tfrecord", "d/c/1.0.0/y/00000.tfrecord"},
                               {"e/f/2.0.0", "e/f/2.0.0"}};
    for (int i = 0; i < 6; i++) {
        make_dataset();
        fault.like_nfs = i % 3;
        fault.like_s3fs = i % 3 == 2;
        fault.intruder = places[i / 3][0];
        tfdsname_error *error = NULL;
        assert_false(apply(plan_rename(NULL), &error));
        assert_error(&error, TFDSNAME_ERROR_CONFLICT, "taken");
        fault.intruder = NULL;
        g_autofree char *path = g_build_filename(data_dir, places[i / 3][1], NULL);
        char *content;
        assert_true(g_file_get_contents(path, &content, NULL, NULL));
        assert_text(content, "theirs");
        g_autoptr(tfdsname_options) options = in_data_dir();
        g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open("d", options, NULL);
        assert_non_null(dataset);
        for (size_t k = 0; k < G_N_ELEMENTS(files); k++) {
            g_autofree char *file = g_build_filename(data_dir, "d/c/1.0.0", files[k], NULL);
            assert_true(g_file_get_contents(file, &content, NULL, NULL));
            assert_text(content, files[k]);
        }
        clean_up();
    }
}

static void test_two_renames_exclude_each_other(void **state)
{
    make_dataset();
    tfdsname_error *error = NULL;
    g_autofree char *dir = g_build_filename(data_dir, "d/c/1.0.0", NULL);
    int held = open(dir, O_RDONLY);
    flock(held, LOCK_EX);
    assert_false(apply(plan_rename(NULL), &error));
    assert_error(&error, TFDSNAME_ERROR_CONFLICT, "running");
    close(held);

    tfdsname_rename *stale = plan_rename(NULL);
    g_autoptr(tfdsname_options) options = in_data_dir();
    assert_true(apply(
        tfdsname_rename_new("d", NULL, "{SPLIT}{SHARD_INDEX}.{FILEFORMAT}", options, NULL), NULL));
    g_autofree char *after = snapshot();
    assert_false(apply(stale, &error));
    assert_error(&error, TFDSNAME_ERROR_CONFLICT, "since this was planned");
    assert_text(snapshot(), after);
    clean_up();
}

static void test_syncs_do_not_follow_the_shards(void **state)
{
    data_dir = g_dir_make_tmp(NULL, NULL);
    put("d/1.0.0/dataset_info.json",
        "{\"name\": \"d\", \"splits\": [{\"name\": \"s\", \"numShards\": 300}]}");
    g_autofree char *names = expanded("d/1.0.0/d-s.tfrecord@300", NULL);
    for (char *name = strtok(names, "\n"); name; name = strtok(NULL, "\n"))
        put(name, "");
    g_autoptr(tfdsname_options) options = in_data_dir();
    assert_true(apply(tfdsname_rename_new("d", "e", NULL, options, NULL), NULL));
    assert_in_range(fault.syncs, 3, 14);
    clean_up();
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_failure_and_a_kill_at_every_step),
        cmocka_unit_test(test_an_index_survives_a_fault_at_every_step),
        cmocka_unit_test(test_kills_of_an_undo_with_an_index_from_after_the_rename),
        cmocka_unit_test(test_kills_of_the_undo_of_a_killed_rename),
        cmocka_unit_test(test_a_target_that_appears_meanwhile_is_kept),
        cmocka_unit_test(test_two_renames_exclude_each_other),
        cmocka_unit_test(test_syncs_do_not_follow_the_shards),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

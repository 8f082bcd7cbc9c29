/* Each system call fails in turn while a dataset of each layout is opened and checked. The answer
 * must be the usual one, or an I/O error that names the cause. */
#include <dirent.h>
#include <errno.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support.h"

static atomic_int countdown; /* the call that brings it to 0 fails */

static bool fails(void)
{
    if (atomic_fetch_sub(&countdown, 1) != 1)
        return false;
    errno = EIO;
    return true;
}

// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)
#define WRAP(type, name, parameters, arguments, failure)      \
    type __real_##name parameters;                            \
    type __wrap_##name parameters;                            \
    type __wrap_##name parameters                             \
    {                                                         \
        return fails() ? (failure) : __real_##name arguments; \
    }

WRAP(int, open64, (const char *path, int flags, mode_t mode), (path, flags, mode), -1)
WRAP(int, fstat64, (int fd, void *status), (fd, status), -1)
WRAP(int, fstatat64, (int dir, const char *path, void *status, int flags),
     (dir, path, status, flags), -1)
WRAP(ssize_t, pread64, (int fd, void *to, size_t size, off_t at), (fd, to, size, at), -1)
WRAP(DIR *, opendir, (const char *path), (path), NULL)
WRAP(void *, readdir64, (DIR * dir), (dir), NULL)
WRAP(char *, realpath, (const char *path, char *to), (path, to), NULL)
WRAP(ssize_t, readlink, (const char *path, char *to, size_t size), (path, to, size), -1)
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses)

static bool names_cause(const tfdsname_error *error)
{
    return tfdsname_error_code(error) == TFDSNAME_ERROR_IO &&
           strstr(tfdsname_error_message(error), "Input/output error");
}

/* Both give NULL if they were told of the I/O error. */
static char *opened(const char *target, const tfdsname_options *options)
{
    g_autoptr(tfdsname_error) error = NULL;
    g_autoptr(tfdsname_dataset) dataset = tfdsname_dataset_open(target, options, &error);
    tfdsname_paths *others =
        dataset ? tfdsname_dataset_metadata_paths(dataset, options, &error) : NULL;
    if (!others)
        return names_cause(error) ? NULL : g_strdup_printf("error %d", tfdsname_error_code(error));
    GString *text = g_string_new(tfdsname_dataset_layout(dataset));
    for (size_t i = 0; i < tfdsname_dataset_split_count(dataset); i++)
        g_string_append_printf(text, " %s=%" PRIu64, tfdsname_dataset_split_name(dataset, i),
                               tfdsname_dataset_examples(dataset, i));
    g_autofree char *shards = drain(tfdsname_dataset_paths(dataset, NULL, NULL, NULL));
    g_autofree char *rest = drain(others);
    g_string_append_printf(text, "\n%s%s", shards, rest);
    return g_string_free(text, FALSE);
}

static char *checked(const char *target, const tfdsname_options *options)
{
    g_autoptr(tfdsname_error) error = NULL;
    g_autoptr(tfdsname_report) report = tfdsname_check(&target, 1, NULL, options, &error);
    for (const tfdsname_error *one = report ? tfdsname_report_warnings(report) : error; one;
         one = tfdsname_error_next(one)) {
        /* A witness beside or above the target draws only a notice. */
        if (names_cause(one) ||
            (report && strstr(tfdsname_error_message(one), "Input/output error")))
            return NULL;
    }
    for (size_t i = 0; i < tfdsname_report_count(report); i++) {
        if (!strcmp(tfdsname_report_kind(report, i), "unreadable") &&
            strstr(tfdsname_report_message(report, i), "Input/output error"))
            return NULL;
    }
    return g_strdup_printf("%zu findings, %" PRIu64 " by checksum, %" PRIu64 " datasets, %" PRIu64
                           " files, %" PRIu64 " read",
                           tfdsname_report_count(report),
                           tfdsname_report_tally(report, TFDSNAME_TALLY_BY_CHECKSUM),
                           tfdsname_report_tally(report, TFDSNAME_TALLY_DATASETS),
                           tfdsname_report_tally(report, TFDSNAME_TALLY_FILES),
                           tfdsname_report_tally(report, TFDSNAME_TALLY_BY_STRUCTURE));
}

static void fail_each_call(char *(*ask)(const char *, const tfdsname_options *), const char *target,
                           bool is_full)
{
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_add_data_dir(options, WRITTEN);
    tfdsname_options_set_splits_to_count(options, "all");
    tfdsname_options_set_deep(options, is_full);
    tfdsname_options_set_jobs(options, 1);
    atomic_store(&countdown, 0);
    g_autofree char *usual = ask(target, options);
    assert_non_null(usual);
    int told = 0;
    for (int call = 1, calls = -atomic_load(&countdown); call <= calls; call++) {
        atomic_store(&countdown, call);
        g_autofree char *answer = ask(target, options);
        if (answer && strcmp(answer, usual) != 0)
            fail_msg("%s, when call %d fails:\n%s\nin place of\n%s", target, call, answer, usual);
        told += !answer;
    }
    atomic_store(&countdown, 0);
    assert_true(told > 0);
}

static void fail_in(const char *target)
{
    fail_each_call(opened, target, false);
    fail_each_call(checked, target, false);
}

static void test_samples(void **state)
{
    fail_in("digits:1.*.*");
    fail_in("web_corpus");
    fail_in("tests/data/layouts/hf-cache/amber_inlet/default/0.0.0/b28659e67b84347a");
    fail_in(WRITTEN "/digits/2.0.0");
    fail_in("tests/data/layouts/hf-parquet/*/train-*");
    g_autoptr(GDir) samples = g_dir_open("tests/data/layouts", 0, NULL);
    for (const char *name; (name = g_dir_read_name(samples));) {
        g_autofree char *dir = g_build_filename("tests/data/layouts", name, NULL);
        if (g_file_test(dir, G_FILE_TEST_IS_DIR))
            fail_in(dir);
    }
}

static void run_in(const char *dir, const char *script)
{
    int status;
    assert_true(g_spawn_sync(dir, (char *[]){"/bin/sh", "-ec", (char *)script, NULL}, NULL, 0, NULL,
                             NULL, NULL, NULL, &status, NULL));
    assert_int_equal(status, 0);
}

static void test_index_and_links(void **state)
{
    g_autofree char *top = g_dir_make_tmp(NULL, NULL);
    run_in(top,
           "mkdir indexed linked far zipped; for i in 0 1 2; do echo {} >indexed/train-$i.jsonl;"
           "echo {} >far/part-$i.jsonl; ln -s ../far/part-$i.jsonl linked/test-$i.jsonl;"
           "{ printf 'PK\\5\\6'; head -c 18 /dev/zero; } >zipped/emb_$i.pt; done;"
           "ln -s ../far linked/k=1; md5sum far/* >MD5SUMS");
    g_autofree char *indexed = g_build_filename(top, "indexed", NULL);
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_add_index_split(options, "train", "train-{0,1}.jsonl");
    tfdsname_options_add_index_split(options, "holdout", "train-2.jsonl");
    g_autoptr(tfdsname_report) report = tfdsname_index_write(indexed, 0, options, NULL);
    assert_true(tfdsname_report_passed(report));
    for (const char *const *name =
             (const char *const[]){"indexed", "linked", "zipped", "linked/*/*", NULL};
         *name; name++) {
        g_autofree char *target = g_build_filename(top, *name, NULL);
        fail_in(target);
    }
    run_in(top, "rm -r \"$PWD\"");
}

static void test_witnesses(void **state)
{
    g_autofree char *top = g_dir_make_tmp(NULL, NULL);
    g_autofree char *archive = g_canonicalize_filename("tests/data/samples.tar.gz", NULL);
    g_autofree char *quoted = g_shell_quote(archive);
    g_autofree char *script =
        g_strconcat("tar -xzf ", quoted,
                    " sha256sums csv hub-cache hub-local-dir mds-xxh64 parquet-duckdb zarr-v3;"
                    "for f in csv/*; do md5sum $f >$f.md5; done",
                    NULL);
    run_in(top, script);
    for (const char *const *name = (const char *const[]){"parquet-duckdb", "zarr-v3", NULL}; *name;
         name++) {
        g_autofree char *dir = g_build_filename(top, *name, NULL);
        g_autoptr(tfdsname_report) report =
            tfdsname_index_write(dir, TFDSNAME_INDEX_ALL, NULL, NULL);
        assert_true(report && tfdsname_report_passed(report));
    }
    static const char *const targets[] = {"sha256sums",
                                          "sha256sums/train-001.parquet",
                                          "csv",
                                          "hub-cache",
                                          "hub-cache/*/snapshots/*/data/test-*",
                                          "hub-local-dir",
                                          "hub-local-dir/data",
                                          "mds-xxh64",
                                          "parquet-duckdb",
                                          "parquet-duckdb/label=1",
                                          "zarr-v3"};
    for (size_t i = 0; i < G_N_ELEMENTS(targets); i++) {
        g_autofree char *target = g_build_filename(top, targets[i], NULL);
        fail_each_call(checked, target, true);
    }
    run_in(top, "rm -r \"$PWD\"");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_samples),
                                       cmocka_unit_test(test_index_and_links),
                                       cmocka_unit_test(test_witnesses)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

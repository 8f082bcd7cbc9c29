/* What a host process does to a library: threads, forks and locales. No result may change. */
#include "support.h"

#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { THREADS = 4, ROUNDS = 3, HANG_SECONDS = 120, MATCHES_PAST_JIT = 100 };

#define SHARDS WRITTEN "/digits/2.0.0/digits-"
#define SAY(...) g_string_append_printf(out, __VA_ARGS__)

/* One of every handle that threads may share. */
typedef struct {
    tfdsname_options *options;
    tfdsname_error *error;
    tfdsname_reference *reference;
    tfdsname_template *tmpl;
    tfdsname_matcher *matcher;
    tfdsname_pattern *pattern;
    tfdsname_paths *paths;
    tfdsname_sets *sets;
    tfdsname_catalog *catalog;
    tfdsname_dataset *dataset;
    tfdsname_plan *plan;
    tfdsname_report *report;
} handles;

/* cmocka's assertions jump, which is wrong on another thread or in a child. */
#define need(made) need_at(made, __LINE__)
static void *need_at(void *made, int line)
{
    if (!made)
        g_error("line %d got NULL", line);
    return made;
}

static handles *handles_new(void)
{
    handles *h = g_new0(handles, 1);
    h->options = tfdsname_options_new();
    tfdsname_options_add_data_dir(h->options, WRITTEN);
    tfdsname_options_map_split(h->options, "VALID", "test");
    tfdsname_options_add_worker(h->options, 1, 2, NULL);
    tfdsname_options_set_deep(h->options, true);
    tfdsname_options_set_jobs(h->options, 3);
    tfdsname_reference_free(tfdsname_reference_parse("digits:1,5", &h->error));
    h->reference =
        need(tfdsname_reference_parse("IO:MiniImageI/I:1.2.3/a=1.5,b=-2.5E-1,c=INF,d=1_000", NULL));
    g_autoptr(tfdsname_template) blank = need(tfdsname_template_parse(NULL, NULL));
    h->tmpl = need(tfdsname_template_with(blank, TFDSNAME_FIELD_DATASET, "Iris", NULL));
    h->matcher = need(tfdsname_matcher_new(h->tmpl, NULL));
    const char *path = "Iris-TRAIN.riegeli-00001-of-00002";
    tfdsname_matcher_match(h->matcher, path, strlen(path), NULL);
    h->pattern = need(tfdsname_pattern_parse(
        "{H..J}{08..11}@2::" SHARDS "tra[h-j]n*::" SHARDS "test.tfrecord@*::" WRITTEN
        "/web_corpus/*/3.0.?/*-bg-[!a-z]atn*::" WRITTEN "/d[!I]gits/*/[[:lower:]]*.json",
        NULL));
    h->paths = need(tfdsname_pattern_paths(h->pattern, h->options, NULL));
    h->sets = tfdsname_sets_new();
    const char *const names[] = {"I-00000-of-00003", "i-00001-of-00003", "I-00002-of-00003",
                                 "p1.BIN", "p4.BIN"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
        tfdsname_sets_add(h->sets, names[i], strlen(names[i]), NULL);
    tfdsname_sets_finish(h->sets);
    h->catalog = need(tfdsname_catalog_new(NULL, TFDSNAME_CATALOG_METADATA, h->options, NULL));
    h->dataset = need(tfdsname_dataset_open("Digits", h->options, NULL));
    h->plan = need(tfdsname_plan_new(h->dataset, "train[:12.5%]", NULL, NULL));
    h->report = need(tfdsname_check_sets(h->sets, NULL));
    return h;
}

static void handles_free(handles *h)
{
    tfdsname_options_free(h->options);
    tfdsname_error_free(h->error);
    tfdsname_reference_free(h->reference);
    tfdsname_template_free(h->tmpl);
    tfdsname_matcher_free(h->matcher);
    tfdsname_pattern_free(h->pattern);
    tfdsname_paths_free(h->paths);
    tfdsname_sets_free(h->sets);
    tfdsname_catalog_free(h->catalog);
    tfdsname_dataset_free(h->dataset);
    tfdsname_plan_free(h->plan);
    tfdsname_report_free(h->report);
    g_free(h);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(handles, handles_free)

static void say_and_free(GString *out, char *text)
{
    SAY("%s\n", (char *)need(text));
    free(text);
}

static void say_errors(GString *out, const tfdsname_error *error)
{
    for (; error; error = tfdsname_error_next(error)) {
        const char *hint = tfdsname_error_hint(error);
        SAY("%d %" PRIu64 " %s; %s\n", (int)tfdsname_error_code(error),
            tfdsname_error_offset(error), tfdsname_error_message(error), hint ? hint : "");
    }
}

static void say_paths(GString *out, tfdsname_paths *paths)
{
    say_errors(out, tfdsname_paths_warnings(need(paths)));
    for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
        SAY("%s\n", path);
    tfdsname_paths_free(paths);
}

static void say_plan(GString *out, const tfdsname_plan *plan)
{
    say_errors(out, tfdsname_plan_warnings(plan));
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++)
        SAY("%s %" PRIu64 " %" PRIu64 "\n", tfdsname_plan_path(plan, i),
            tfdsname_plan_skip(plan, i), tfdsname_plan_take(plan, i));
}

static void say_report(GString *out, const tfdsname_report *report)
{
    say_errors(out, tfdsname_report_warnings(report));
    SAY("%" PRIu64 " records\n", tfdsname_report_tally(report, TFDSNAME_TALLY_RECORDS));
    for (size_t i = 0; i < tfdsname_report_count(report); i++)
        SAY("%s %s %s\n", tfdsname_report_kind(report, i), tfdsname_report_path(report, i),
            tfdsname_report_message(report, i));
}

static void use_names(GString *out, const handles *h)
{
    g_autoptr(tfdsname_reference) edited =
        need(tfdsname_reference_with_kwarg(h->reference, "e", ".75", NULL));
    char text[TFDSNAME_TEXT_MAX + 1];
    tfdsname_reference_format(edited, TFDSNAME_REFERENCE_KWARGS, text, sizeof text);
    SAY("%s %d\n", text, tfdsname_reference_compare(h->reference, edited));
    for (size_t i = 0; i < tfdsname_reference_kwarg_count(edited); i++) {
        double real = 0;
        tfdsname_type type = tfdsname_reference_kwarg_value(edited, i, NULL, &real);
        SAY("%s is %d %s\n", tfdsname_reference_kwarg_key(edited, i), (int)type,
            g_ascii_dtostr(text, G_ASCII_DTOSTR_BUF_SIZE, real));
    }
    say_and_free(out, tfdsname_reference_dir(h->reference, "data", NULL));
    say_and_free(out, tfdsname_name_to_snake("IrisIIÉIİ", NULL));
    say_and_free(out, tfdsname_name_to_camel("iris_iI_éIİ_ıi", NULL));
    say_and_free(out, tfdsname_name_prefix("MNIST", "TRAIN", NULL));
}

static void use_shards(GString *out, const handles *h)
{
    g_autoptr(tfdsname_template) matched = need(tfdsname_matcher_template(h->matcher, NULL));
    say_paths(out, tfdsname_template_paths(matched, tfdsname_matcher_shards(h->matcher), NULL));
    say_and_free(out, tfdsname_template_describe(h->tmpl, TFDSNAME_AS_REGEX, TFDSNAME_UNKNOWN,
                                                 TFDSNAME_UNKNOWN, NULL, NULL));
    g_autoptr(tfdsname_matcher) own = need(tfdsname_matcher_new(h->tmpl, NULL));
    for (int i = 0; i < MATCHES_PAST_JIT; i++) {
        const char *path = i % 2 ? "Iris-é.x-00001-of-00002" : "iris-a.x-00001-of-00002";
        SAY("%d", tfdsname_matcher_match(own, path, strlen(path), NULL));
    }
    SAY("\n%" PRIu64 " paths\n", tfdsname_paths_count(h->paths));
    say_paths(out, tfdsname_pattern_paths(h->pattern, h->options, NULL));
    for (size_t i = 0; tfdsname_sets_present(h->sets, i); i++) {
        char map[TFDSNAME_MAP_MAX + 1];
        tfdsname_sets_map(h->sets, i, map, sizeof map);
        SAY("%s ", map);
        say_and_free(out, tfdsname_sets_pattern(h->sets, i, 0));
    }
}

static void use_datasets(GString *out, const handles *h)
{
    for (size_t i = 0; i < tfdsname_catalog_count(h->catalog); i++) {
        SAY("%s\n", tfdsname_catalog_reference(h->catalog, i));
        say_paths(out, tfdsname_dataset_paths(tfdsname_catalog_dataset(h->catalog, i), NULL,
                                              h->options, NULL));
    }
    g_autoptr(tfdsname_catalog) some = need(tfdsname_catalog_new("Digits", 0, h->options, NULL));
    SAY("%zu versions\n", tfdsname_catalog_count(some));
    say_errors(out, tfdsname_dataset_warnings(h->dataset));
    say_plan(out, h->plan);
    g_autoptr(tfdsname_plan) plan = need(tfdsname_plan_new(
        h->dataset, "train[0.9%:-33.3%]+VALID[-10.1%:]+test[1shard]", h->options, NULL));
    say_plan(out, plan);
    g_autoptr(tfdsname_dataset) reals =
        need(dataset_of("{'name': 'd', 'splits': [{'name': 's', 'shardLengths': [1.5e1]}]}", NULL));
    SAY("%" PRIu64 " examples\n", tfdsname_dataset_examples(reals, 0));
}

static void use_checks(GString *out, const handles *h)
{
    say_report(out, h->report);
    const char *const targets[] = {WRITTEN, SHARDS "train.tfrecord@9"};
    tfdsname_report *reports[] = {
        tfdsname_check_sets(h->sets, NULL),
        tfdsname_check_dataset(h->dataset, "train", h->options, NULL),
        tfdsname_check(targets, G_N_ELEMENTS(targets), NULL, h->options, NULL),
    };
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        say_report(out, need(reports[i]));
        tfdsname_report_free(reports[i]);
    }
}

static void use_errors(GString *out, const handles *h)
{
    say_errors(out, need(h->error));
    tfdsname_error *errors[8] = {0};
    tfdsname_dataset_open("DIGIT", h->options, &errors[0]);
    tfdsname_dataset_open("web_corpus/EN", h->options, &errors[1]);
    tfdsname_plan_new(h->dataset, "TRAIN", NULL, &errors[2]);
    tfdsname_plan_new(h->dataset, "train[:100.5%]", NULL, &errors[3]);
    tfdsname_plan_new(h->dataset, "train[:12,5%]", NULL, &errors[4]);
    tfdsname_template_parse("{split}\xfd", &errors[5]);
    dataset_of("{'name': 1.5}", &errors[6]);
    /* The system's own message, which has translations. */
    g_autofree char *long_name = g_strnfill(300, 'i');
    tfdsname_dataset_open(long_name, h->options, &errors[7]);
    for (size_t i = 0; i < G_N_ELEMENTS(errors); i++) {
        say_errors(out, need(errors[i]));
        tfdsname_error_free(errors[i]);
    }
}

/* Uses every feature, and returns all the answers as text. */
static char *transcript(const handles *h)
{
    GString *out = g_string_new(NULL);
    use_names(out, h);
    use_shards(out, h);
    use_datasets(out, h);
    use_checks(out, h);
    use_errors(out, h);
    return g_string_free(out, FALSE);
}

static char *fresh_transcript(void)
{
    g_autoptr(handles) h = handles_new();
    return transcript(h);
}

static void assert_same_lines(const char *got, const char *wanted)
{
    g_auto(GStrv) a = g_strsplit(got, "\n", 0);
    g_auto(GStrv) b = g_strsplit(wanted, "\n", 0);
    for (size_t i = 0; a[i] && b[i]; i++)
        assert_string_equal(a[i], b[i]);
    assert_int_equal(strlen(got), strlen(wanted));
}

static void *run_thread(void *shared)
{
    return transcript(shared);
}

static void threads_share_handles(void **state)
{
    g_autofree char *wanted = fresh_transcript();
    for (int round = 0; round < ROUNDS; round++) {
        /* New handles each round, so that anything made on first use is made in a race. */
        g_autoptr(handles) shared = handles_new();
        pthread_t threads[THREADS];
        void *got[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, run_thread, shared), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], &got[i]);
        for (int i = 0; i < THREADS; i++) {
            assert_same_lines(got[i], wanted);
            g_free(got[i]);
        }
    }
}

static void a_forked_child_uses_everything_again(void **state)
{
    g_autoptr(handles) inherited = handles_new();
    g_autofree char *wanted = transcript(inherited);
    pid_t child = fork();
    assert_true(child >= 0);
    if (!child) {
        alarm(HANG_SECONDS);
        _exit(strcmp(transcript(inherited), wanted) != 0 ||
              strcmp(fresh_transcript(), wanted) != 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void locales_change_nothing(void **state)
{
    g_autofree char *wanted = fresh_transcript();
    assert_non_null(strstr(wanted, "io:mini_image_i/I:1.2.3"));
    assert_non_null(strstr(wanted, "b is 3 -0.25\n"));
    assert_non_null(strstr(wanted, "train.tfrecord-00000-of-00008 0 125\n"));

    const char *build = getenv("BUILD");
    g_autofree char *folder = g_build_filename(build ? build : "build", "locale", NULL);
    const char *const locales[] = {"de_DE.UTF-8", "tr_TR.UTF-8", "tr_TR.ISO-8859-9"};
    for (size_t i = 0; i < G_N_ELEMENTS(locales); i++) {
        setenv("LOCPATH", folder, 1);
        if (!setlocale(LC_ALL, locales[i]))
            fail_msg("%s has no %s; make test-unit builds it", folder, locales[i]);
        /* While it is set, glibc leaks a copy in each newlocale(). */
        unsetenv("LOCPATH");
        assert_string_equal(localeconv()->decimal_point, ",");
        g_autofree char *got = fresh_transcript();
        assert_string_equal(localeconv()->decimal_point, ",");
        assert_same_lines(got, wanted);
    }
}

static int leave_locale(void **state)
{
    return !setlocale(LC_ALL, "C");
}

/* An argument is a wildcard for the tests to run. */
int main(int argc, char **argv)
{
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(threads_share_handles),
        cmocka_unit_test(a_forked_child_uses_everything_again),
        cmocka_unit_test_teardown(locales_change_nothing, leave_locale),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Epochs: the order that is promised, and that no example is lost or read twice unannounced. */
#include "support.h"

enum { MAX_SHARDS = 9, MAX_LENGTH = 30, MAX_NODES = 4, MAX_WORKERS = 6, MAX_STOPS = 3 };

/* Worked out from the steps in tfdsname-epochs(7) by a separate program. Never change them. */
static const struct {
    uint64_t seed;
    uint64_t epoch;
    const char *examples; /* of the shards abc, d, (none), efgh, ij, klmno, p and qr */
    const char *files;    /* of eight */
    uint64_t start;       /* in one shard of 9 * 10^18 examples */
} vectors[] = {
    {0, 0, "cklmnoijpdqrefghab", "10643527", 3035550249420947055},
    {0, 1, "noqrpabcefghijdklm", "46523107", 3069472533636442495},
    {1, 0, "ghqrabcijpklmnodef", "05273416", 6791897765849424158},
    {42, 7, "fghabcqrpklmnoijde", "45712036", 315876358090669558},
    {UINT64_MAX, 0, "mnoefghdpqrabcijkl", "21364057", 6755974106381971767},
    {UINT64_MAX, UINT64_MAX, "lmnopabcdqrijefghk", "15743602", 5860843724407469298},
    {UINT64_C(1) << 32, UINT64_C(1) << 63, "ijklmnoqrefghdpabc", "24367051", 511926208215193273},
};

/* One split, s. */
static tfdsname_dataset *dataset_with(const char *lengths)
{
    g_autofree char *json =
        g_strdup_printf("{'name': 'd', 'splits': [{'name': 's', 'shardLengths': [%s]}]}", lengths);
    tfdsname_dataset *dataset = dataset_of(json, NULL);
    assert_non_null(dataset);
    return dataset;
}

/* The shard index in each path, as one digit each. */
static char *indexes_of(tfdsname_paths *paths)
{
    assert_non_null(paths);
    GString *digits = g_string_new(NULL);
    for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
        g_string_append_c(digits, strstr(path, "-of-")[-1]);
    tfdsname_paths_free(paths);
    return g_string_free(digits, FALSE);
}

static void test_the_order_of_a_shuffle_never_changes(void **state)
{
    const char *shards[] = {"abc", "d", "", "efgh", "ij", "klmno", "p", "qr"};
    g_autoptr(tfdsname_dataset) small = dataset_with("3, 1, 0, 4, 2, 5, 1, 2");
    g_autoptr(tfdsname_dataset) large = dataset_with("'9000000000000000000'");
    g_autoptr(tfdsname_pattern) pattern = tfdsname_pattern_parse("x@8", NULL);
    for (size_t v = 0; v < G_N_ELEMENTS(vectors); v++) {
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        tfdsname_options_set_shuffle(options, vectors[v].seed, vectors[v].epoch);
        g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(small, "s", options, NULL);
        GString *order = g_string_new(NULL);
        for (size_t i = 0; i < tfdsname_plan_count(plan); i++)
            g_string_append_len(order,
                                shards[tfdsname_plan_index(plan, i)] + tfdsname_plan_skip(plan, i),
                                (gssize)tfdsname_plan_take(plan, i));
        assert_text(g_string_free(order, FALSE), vectors[v].examples);
        assert_text(indexes_of(tfdsname_dataset_paths(small, "s", options, NULL)),
                    vectors[v].files);
        assert_text(indexes_of(tfdsname_pattern_paths(pattern, options, NULL)), vectors[v].files);
        g_autoptr(tfdsname_plan) turned = tfdsname_plan_new(large, "s", options, NULL);
        assert_int_equal(tfdsname_plan_skip(turned, 0), vectors[v].start);
    }
}

/* A training run. An example is numbered by its place in the split. */
typedef struct {
    tfdsname_dataset *dataset;
    char *expression;
    unsigned starts[MAX_SHARDS + 1];
    unsigned nodes;
    bool is_shuffled;
    unsigned seed;
    unsigned batch; /* or 0 */
    bool pad;
    unsigned stops;
    struct {
        unsigned workers;
        unsigned count;
        uint64_t done[MAX_WORKERS];
    } stop[MAX_STOPS];
    int due[MAX_SHARDS * MAX_LENGTH]; /* how often each is still to be read; below 0 if too often */
} run;

static run random_run(void)
{
    run r = {.nodes = 1 + below(MAX_NODES)};
    unsigned shards = 1 + below(MAX_SHARDS);
    g_autoptr(GString) lengths = g_string_new(NULL);
    for (unsigned i = 0, most = below(4) ? MAX_LENGTH : 3; i < shards; i++) {
        unsigned length = below(5) ? below(most) : 0;
        r.starts[i + 1] = r.starts[i] + length;
        g_string_append_printf(lengths, "%s%u", i ? "," : "", length);
    }
    r.dataset = dataset_with(lengths->str);
    /* Three terms out of order, any of which may be empty. */
    unsigned end = r.starts[shards] - below(r.starts[shards] / 4 + 1);
    unsigned second = below(end + 1);
    unsigned first = below(second + 1);
    r.expression = g_strdup_printf("s[%u:%u]+s[:%u]+s[%u:%u]", second, end, first, first, second);
    for (unsigned i = 0; i < end; i++)
        r.due[i] = 1;
    r.is_shuffled = below(4);
    r.seed = below(1000);
    r.batch = below(3) ? 1 + below(5) : 0;
    r.pad = r.batch && below(2);
    return r;
}

static tfdsname_options *node_options(const run *r, unsigned node)
{
    tfdsname_options *options = tfdsname_options_new();
    assert_true(tfdsname_options_set_node(options, node, r->nodes, NULL));
    return options;
}

/* Gives NULL for a node that can't be padded. */
static tfdsname_plan *plan_of(const run *r, unsigned node, unsigned worker, unsigned workers)
{
    g_autoptr(tfdsname_options) options = node_options(r, node);
    unsigned inner = workers % 2 ? 1 : 2;
    tfdsname_options_add_worker(options, worker / inner, workers / inner, NULL);
    tfdsname_options_add_worker(options, worker % inner, inner, NULL);
    if (r->is_shuffled)
        tfdsname_options_set_shuffle(options, r->seed, 3);
    if (r->batch)
        tfdsname_options_set_batch(options, r->batch, r->pad, NULL);
    for (unsigned i = 0; i < r->stops; i++)
        assert_true(tfdsname_options_add_resume(options, r->stop[i].workers, r->stop[i].done,
                                                r->stop[i].count, NULL));
    g_autoptr(tfdsname_error) error = NULL;
    tfdsname_plan *plan = tfdsname_plan_new(r->dataset, r->expression, options, &error);
    if (!plan) {
        assert_true(r->pad);
        assert_error(&error, TFDSNAME_ERROR_RANGE, "no example to pad with");
    }
    return plan;
}

/* The examples of a plan, in order. Its files must be among those that its node stages. */
static GArray *examples_of(const run *r, unsigned node, const tfdsname_plan *plan)
{
    g_autoptr(tfdsname_options) options = node_options(r, node);
    g_autofree char *staged =
        drain(tfdsname_dataset_paths(r->dataset, r->expression, options, NULL));
    GArray *examples = g_array_new(FALSE, FALSE, sizeof(unsigned));
    for (size_t i = 0; i < tfdsname_plan_count(plan); i++) {
        assert_non_null(strstr(staged, tfdsname_plan_path(plan, i)));
        const unsigned *start = &r->starts[tfdsname_plan_index(plan, i)];
        unsigned at = *start + (unsigned)tfdsname_plan_skip(plan, i);
        uint64_t end = at + tfdsname_plan_take(plan, i);
        assert_in_range(end, at + 1, start[1]);
        for (; at < end; at++)
            g_array_append_val(examples, at);
    }
    assert_int_equal(examples->len, tfdsname_plan_examples(plan));
    return examples;
}

/* The number after the first word of that warning, or 0. */
static uint64_t counted_in(const tfdsname_plan *plan, tfdsname_code code)
{
    for (const tfdsname_error *w = tfdsname_plan_warnings(plan); w; w = tfdsname_error_next(w)) {
        if (tfdsname_error_code(w) == code)
            return g_ascii_strtoull(strchr(tfdsname_error_message(w), ' '), NULL, 10);
    }
    return 0;
}

/* Without batches, a worker's plan is just its run. */
static unsigned own_length(run r, unsigned node, unsigned worker, unsigned workers)
{
    r.batch = 0;
    g_autoptr(tfdsname_plan) plan = plan_of(&r, node, worker, workers);
    return (unsigned)tfdsname_plan_examples(plan);
}

/* Each worker reads some of its plan. Padding that it reaches is left out of the tally. */
static bool interrupt(run *r)
{
    unsigned workers = r->stop[r->stops].workers = 1 + below(MAX_WORKERS);
    unsigned count = r->stop[r->stops].count = 1 + below(workers);
    uint64_t *done = r->stop[r->stops].done;
    g_autoptr(tfdsname_plan) first = plan_of(r, 0, 0, workers);
    if (!first)
        return false;
    /* With batches nobody gets past the plan's end. Without, a count may be more than a run has. */
    for (unsigned i = 0; i < count; i++)
        done[i] = below((unsigned)tfdsname_plan_examples(first) / (1 + below(3)) + 1);
    for (unsigned i = 0; i < r->nodes * workers; i++) {
        unsigned node = i / workers;
        unsigned worker = i % workers;
        g_autoptr(tfdsname_plan) plan = plan_of(r, node, worker, workers);
        if (!plan)
            return false;
        g_autoptr(GArray) examples = examples_of(r, node, plan);
        uint64_t own = MIN(done[worker % MAX(count, 1)], own_length(*r, node, worker, workers));
        assert_true(own <= examples->len);
        for (unsigned k = 0; k < own; k++)
            assert_int_equal(r->due[g_array_index(examples, unsigned, k)]--, 1);
    }
    r->stops++;
    return true;
}

static bool finish(run *r)
{
    unsigned workers = 1 + below(MAX_WORKERS);
    g_autoptr(tfdsname_plan) first = plan_of(r, 0, 0, workers);
    for (unsigned i = 0; i < r->nodes * workers; i++) {
        g_autoptr(tfdsname_plan) plan = plan_of(r, i / workers, i % workers, workers);
        if (!plan)
            return false;
        g_autoptr(GArray) examples = examples_of(r, i / workers, plan);
        for (guint k = 0; k < examples->len; k++)
            r->due[g_array_index(examples, unsigned, k)]--;
        if (r->batch) {
            assert_int_equal(examples->len, tfdsname_plan_examples(first));
            assert_int_equal(examples->len % r->batch, 0);
        }
        for (size_t k = 0; k < 2; k++) {
            tfdsname_code code = k ? TFDSNAME_WARNING_DROPPED : TFDSNAME_WARNING_REPEATED;
            assert_int_equal(counted_in(plan, code), counted_in(first, code));
        }
    }
    unsigned lost = 0;
    unsigned repeated = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(r->due); i++) {
        lost += MAX(r->due[i], 0);
        repeated += MAX(-r->due[i], 0);
    }
    assert_int_equal(lost, counted_in(first, TFDSNAME_WARNING_DROPPED));
    assert_int_equal(repeated, counted_in(first, TFDSNAME_WARNING_REPEATED));
    assert_true(!lost || (r->batch && !r->pad));
    assert_true(!repeated || r->pad);
    return true;
}

static void test_nothing_is_lost_or_repeated_but_what_warnings_count(void **state)
{
    enum { RUNS = 600 };
    unsigned finished = 0;
    for (unsigned i = 0; i < RUNS; i++) {
        run r = random_run();
        bool goes_on = true;
        while (goes_on && r.stops < i % (MAX_STOPS + 1))
            goes_on = interrupt(&r);
        finished += goes_on && finish(&r);
        tfdsname_dataset_free(r.dataset);
        g_free(r.expression);
    }
    assert_true(finished > RUNS * 9 / 10);
}

static void test_the_same_workers_go_on_where_they_stopped(void **state)
{
    for (unsigned i = 0; i < 300; i++) {
        run r = random_run();
        r.pad = false;
        unsigned node = below(r.nodes);
        unsigned workers = 1 + below(MAX_WORKERS);
        unsigned worker = below(workers);
        g_autoptr(tfdsname_plan) whole = plan_of(&r, node, worker, workers);
        g_autoptr(GArray) before = examples_of(&r, node, whole);
        unsigned step = MAX(r.batch, 1);
        unsigned done = below(before->len / step + 1) * step;
        r.stop[0].workers = workers;
        r.stop[0].count = r.stops = 1;
        r.stop[0].done[0] = done;
        g_autoptr(tfdsname_plan) rest = plan_of(&r, node, worker, workers);
        g_autoptr(GArray) after = examples_of(&r, node, rest);
        assert_int_equal(done + after->len, before->len);
        for (guint k = 0; k < after->len; k++)
            assert_int_equal(g_array_index(after, unsigned, k),
                             g_array_index(before, unsigned, done + k));
        tfdsname_dataset_free(r.dataset);
        g_free(r.expression);
    }
}

static void test_the_largest_counts_do_not_overflow(void **state)
{
    g_autoptr(tfdsname_dataset) dataset = dataset_with("'9223372036854775807'");
    g_autoptr(tfdsname_options) options = tfdsname_options_new();
    tfdsname_options_add_resume(options, 2, (uint64_t[]){UINT64_MAX, 1}, 2, NULL);
    g_autoptr(tfdsname_plan) plan = tfdsname_plan_new(dataset, "s", options, NULL);
    assert_int_equal(tfdsname_plan_skip(plan, 0), (UINT64_C(1) << 62) + 1);
    assert_int_equal(tfdsname_plan_examples(plan), (UINT64_C(1) << 62) - 2);
    tfdsname_error *error = NULL;
    assert_null(tfdsname_plan_new(dataset, "s+s[:1]", options, &error));
    assert_error(&error, TFDSNAME_ERROR_LIMIT, "the terms add up");
    tfdsname_options_add_worker(options, 0, 3, NULL);
    tfdsname_options_set_batch(options, UINT64_C(1) << 63, true, NULL);
    assert_null(tfdsname_plan_new(dataset, "s", options, &error));
    assert_error(&error, TFDSNAME_ERROR_LIMIT, "the shares add up");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_order_of_a_shuffle_never_changes),
        cmocka_unit_test(test_nothing_is_lost_or_repeated_but_what_warnings_count),
        cmocka_unit_test(test_the_same_workers_go_on_where_they_stopped),
        cmocka_unit_test(test_the_largest_counts_do_not_overflow),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

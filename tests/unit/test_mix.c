/* The promises of a mix's order, on random mixes. tests/data/stored/mix-1 has the order itself. */
#include "support.h"

enum { MIXES = 60, MOST_SOURCES = 5, POSITIONS = 1500 };

/* The parts of a description. Source i is the dataset "si". */
typedef struct {
    memory *store;
    unsigned count, lanes, phase_count;
    uint64_t examples[MOST_SOURCES];
    unsigned weights[MOST_SOURCES], later_weights[MOST_SOURCES], later_from;
    char settings[100];
} recipe;

static void recipe_clear(recipe *r)
{
    memory_free(r->store);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(recipe, recipe_clear)

static void put_source(memory *store, unsigned i, const char *lengths)
{
    g_autofree char *path = g_strdup_printf("mem://b/s%u/1.0.0/dataset_info.json", i);
    g_autofree char *json = g_strdup_printf(
        "{\"name\":\"s%u\",\"splits\":[{\"name\":\"train\",\"shardLengths\":[%s]}]}", i, lengths);
    memory_put_text(store, path, json);
}

static recipe random_recipe(void)
{
    recipe r = {memory_new(), 1 + below(MOST_SOURCES - 1), below(2) * (1 + below(12)), below(2)};
    for (unsigned i = 0; i < MOST_SOURCES; i++) {
        g_autoptr(GString) lengths = g_string_new("1");
        r.examples[i] = 1;
        for (unsigned shards = below(6); shards; shards--) {
            unsigned length = below(30);
            g_string_append_printf(lengths, ",%u", length);
            r.examples[i] += length;
        }
        put_source(r.store, i, lengths->str);
        r.weights[i] = i < r.count ? !i + below(20) : 0;
        r.later_weights[i] = i < r.count ? (i + 1 == r.count) + below(5) : 0;
    }
    r.later_from = 1 + below(POSITIONS);
    int used = below(4) ? sprintf(r.settings, "'seed':%u,", below(1000)) : 0;
    if (r.lanes && used)
        used += sprintf(r.settings + used, "'window':%u,", 1 + below(20));
    if (r.lanes)
        sprintf(r.settings + used, "'lanes':%u,", r.lanes);
    return r;
}

static tfdsname_mix *mix_of(const recipe *r, bool has_weights)
{
    g_autoptr(GString) json = g_string_new(NULL);
    g_string_printf(json, "{%s'sources':[", r->settings);
    for (unsigned i = 0; i < r->count; i++) {
        g_string_append_printf(json, "%s{'dataset':'s%u'", i ? "," : "", i);
        if (has_weights)
            g_string_append_printf(json, ",'weight':%u", r->weights[i]);
        g_string_append(json, "}");
    }
    g_string_append(json, "],'phases':[");
    if (r->phase_count) {
        g_string_append_printf(json, "{'from':%u,'weights':{", r->later_from);
        for (unsigned i = 0; i < r->count; i++)
            g_string_append_printf(json, "%s's%u':%u", i ? "," : "", i, r->later_weights[i]);
        g_string_append(json, "}}");
    }
    g_strdelimit(g_string_append(json, "]}")->str, "'", '"');
    tfdsname_error *error = NULL;
    tfdsname_mix *mix = tfdsname_mix_parse(json->str, json->len, NULL, r->store->options, &error);
    if (!mix)
        fail_msg("%s: %s", json->str, tfdsname_error_message(error));
    return mix;
}

typedef struct {
    uint64_t source, epoch, row, example;
} draw;

static draw draw_of(const tfdsname_walk *walk)
{
    return (draw){tfdsname_walk_source(walk), tfdsname_walk_epoch(walk), tfdsname_walk_row(walk),
                  tfdsname_walk_example(walk)};
}

static draw *draws_of(const tfdsname_mix *mix, uint64_t start, uint64_t count)
{
    g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, start, start + count, NULL, NULL);
    draw *all = g_new(draw, count);
    for (uint64_t i = 0; i < count; i++) {
        assert_true(tfdsname_walk_next(walk));
        assert_int_equal(tfdsname_walk_position(walk), start + i);
        all[i] = draw_of(walk);
    }
    assert_false(tfdsname_walk_next(walk));
    return all;
}

/* How many of the draws are of this source and epoch. None may come twice. */
static uint64_t distinct(const tfdsname_mix *mix, const draw *all, uint64_t count, size_t source,
                         uint64_t epoch)
{
    const tfdsname_plan *plan = tfdsname_mix_source_plan(mix, source);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (const draw *d = all; d < all + count; d++) {
        if (d->source != source || d->epoch != epoch)
            continue;
        assert_true(d->row < tfdsname_plan_count(plan));
        assert_true(d->example < tfdsname_plan_take(plan, d->row));
        assert_true(g_hash_table_add(seen, GSIZE_TO_POINTER(d->row * 100 + d->example)));
    }
    return g_hash_table_size(seen);
}

static void each_epoch_of_a_source_is_a_permutation(void **state)
{
    unsigned whole_epochs = 0;
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        g_autoptr(tfdsname_mix) mix = mix_of(&r, true);
        g_autofree draw *all = draws_of(mix, 0, POSITIONS);
        uint64_t lanes = MAX(r.lanes, 1);
        for (size_t source = 0; source < r.count; source++) {
            /* An epoch is over once the slowest lane has passed it. */
            uint64_t slowest = UINT64_MAX;
            for (uint64_t lane = 0; lane < lanes; lane++) {
                uint64_t taken = 0;
                for (uint64_t p = lane; p < POSITIONS; p += lanes)
                    taken += all[p].source == source;
                slowest = MIN(slowest, taken);
            }
            uint64_t over = MIN(slowest * lanes / r.examples[source], 20);
            for (uint64_t epoch = 0; epoch < over; epoch++, whole_epochs++)
                assert_int_equal(distinct(mix, all, POSITIONS, source, epoch), r.examples[source]);
            assert_true(distinct(mix, all, POSITIONS, source, over) <= r.examples[source]);
        }
    }
    assert_true(whole_epochs > 10 * MIXES);
}

static void each_lane_holds_the_sources_in_proportion(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        g_autoptr(tfdsname_mix) mix = mix_of(&r, true);
        g_autofree draw *all = draws_of(mix, 0, POSITIONS);
        uint64_t lanes = MAX(r.lanes, 1);
        for (uint64_t lane = 0; lane < lanes; lane++) {
            double surplus[MOST_SOURCES] = {0};
            for (uint64_t p = lane; p < POSITIONS; p += lanes) {
                bool is_later = r.phase_count && p >= r.later_from;
                const unsigned *weights = is_later ? r.later_weights : r.weights;
                double total = 0;
                for (size_t i = 0; i < r.count; i++)
                    total += weights[i];
                assert_true(weights[all[p].source] > 0);
                for (size_t i = 0; i < r.count; i++) {
                    surplus[i] += (all[p].source == i) - weights[i] / total;
                    assert_true(ABS(surplus[i]) < 4 * (1 + is_later));
                }
            }
        }
    }
}

static void a_later_phase_and_a_last_source_leave_the_past(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        r.phase_count = 0;
        g_autoptr(tfdsname_mix) before = mix_of(&r, true);
        r.phase_count = 1;
        r.later_weights[r.count++] = 3;
        g_autoptr(tfdsname_mix) after = mix_of(&r, true);
        g_autofree draw *then = draws_of(before, 0, r.later_from);
        g_autofree draw *now = draws_of(after, 0, r.later_from);
        assert_memory_equal(then, now, r.later_from * sizeof *now);

        tfdsname_error *error = NULL;
        g_autofree char *digests = tfdsname_mix_digests(before, r.later_from);
        assert_true(tfdsname_mix_continues(after, r.later_from, digests, NULL));
        assert_false(tfdsname_mix_continues(after, r.later_from + 1, digests, &error));
        assert_error(&error, TFDSNAME_ERROR_CONFLICT, "another mix");
    }
}

static void the_first_positions_are_one_pass(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        if (r.lanes || r.phase_count)
            r.count = r.later_weights[0] = 1;
        g_autoptr(tfdsname_mix) mix = mix_of(&r, r.count == 1);
        uint64_t examples = tfdsname_mix_examples(mix);
        assert_true(tfdsname_mix_has_passes(mix));
        for (uint64_t pass = 0; pass < 3; pass++) {
            g_autofree draw *all = draws_of(mix, pass * examples, examples);
            for (size_t source = 0; source < r.count; source++)
                assert_int_equal(distinct(mix, all, examples, source, pass), r.examples[source]);
        }
    }
}

static void workers_and_their_processes_get_each_position_once(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        g_autoptr(tfdsname_mix) mix = mix_of(&r, true);
        uint64_t start = below(2) ? below(POSITIONS) : ((uint64_t)1 << 62) + below(100);
        uint64_t workers = 1 + below(7);
        uint64_t processes = 1 + below(4);
        uint64_t batch = 1 + below(5);
        g_autofree draw *all = draws_of(mix, start, POSITIONS);
        unsigned times[POSITIONS] = {0};
        for (uint64_t i = 0; i < workers * processes; i++) {
            g_autoptr(tfdsname_options) options = tfdsname_options_new();
            tfdsname_options_add_worker(options, i % workers, workers, NULL);
            g_autoptr(tfdsname_walk) walk =
                tfdsname_walk_new(mix, start, start + POSITIONS, options, NULL);
            assert_true(tfdsname_walk_deal(walk, i / workers, processes, batch, NULL));
            while (tfdsname_walk_next(walk)) {
                uint64_t position = tfdsname_walk_position(walk);
                draw own = draw_of(walk);
                assert_int_equal(position % workers, i % workers);
                assert_in_range(position - start, 0, POSITIONS - 1);
                assert_memory_equal(&own, &all[position - start], sizeof own);
                times[position - start]++;
            }
        }
        for (size_t i = 0; i < POSITIONS; i++)
            assert_int_equal(times[i], 1);
    }
}

static void seeks_and_tallies_agree_with_the_steps(void **state)
{
    for (int round = 0; round < MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        g_autoptr(tfdsname_mix) mix = mix_of(&r, true);
        g_autofree draw *all = draws_of(mix, 0, POSITIONS);
        g_autoptr(tfdsname_walk) walk = tfdsname_walk_new(mix, 0, POSITIONS, NULL, NULL);
        for (int i = 0; i < 20; i++) {
            uint64_t position = below(POSITIONS);
            tfdsname_walk_seek(walk, position);
            assert_true(tfdsname_walk_next(walk));
            draw found = draw_of(walk);
            assert_memory_equal(&found, &all[position], sizeof found);
            uint64_t earlier = 0;
            for (uint64_t p = 0; p < position; p++)
                earlier += all[p].source == found.source;
            assert_int_equal(tfdsname_mix_drawn(mix, found.source, position), earlier);
        }
    }
}

static void the_paths_are_the_files_that_are_drawn_from(void **state)
{
    for (int round = 0; round < 4 * MIXES; round++) {
        g_auto(recipe) r = random_recipe();
        g_autoptr(tfdsname_mix) mix = mix_of(&r, true);
        g_autoptr(tfdsname_options) options = tfdsname_options_new();
        uint64_t nodes = 1 + below(6);
        uint64_t start = below(POSITIONS);
        tfdsname_options_add_worker(options, below((unsigned)nodes), nodes, NULL);
        g_autoptr(tfdsname_walk) walk =
            tfdsname_walk_new(mix, start, start + below(below(2) ? 30 : 600), options, NULL);
        g_autoptr(tfdsname_paths) paths = tfdsname_walk_paths(walk, NULL, NULL);
        g_autoptr(GHashTable) drawn = g_hash_table_new(g_str_hash, g_str_equal);
        while (tfdsname_walk_next(walk)) {
            const tfdsname_plan *plan = tfdsname_mix_source_plan(mix, tfdsname_walk_source(walk));
            g_hash_table_add(drawn, (char *)tfdsname_plan_path(plan, tfdsname_walk_row(walk)));
        }
        for (const char *path; (path = tfdsname_paths_next(paths, NULL));)
            assert_true(g_hash_table_remove(drawn, path));
        assert_int_equal(g_hash_table_size(drawn), 0);
    }
}

/* A true shuffle of 100 equal classes puts 47.4 of them in a batch of 64. */
static void sorted_classes_are_spread_over_a_batch(void **state)
{
    enum { CLASSES = 100, BATCH = 64, BATCHES = 200 };
    const char *const settings[] = {"'seed':1,", "'seed':1,'lanes':256,"};
    for (size_t i = 0; i < G_N_ELEMENTS(settings); i++) {
        g_auto(recipe) r = {memory_new(), 1};
        g_strlcpy(r.settings, settings[i], sizeof r.settings);
        put_source(r.store, 0, "100000");
        g_autoptr(tfdsname_mix) mix = mix_of(&r, false);
        g_autofree draw *all = draws_of(mix, 0, (uint64_t)BATCH * BATCHES);
        unsigned last_batch[CLASSES] = {0};
        unsigned classes = 0;
        for (unsigned p = 0; p < BATCH * BATCHES; p++) {
            unsigned *last = &last_batch[all[p].example / 1000];
            classes += *last != p / BATCH + 1;
            *last = p / BATCH + 1;
        }
        assert_true(classes / BATCHES >= (i ? 25 : 46));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_epoch_of_a_source_is_a_permutation),
        cmocka_unit_test(each_lane_holds_the_sources_in_proportion),
        cmocka_unit_test(a_later_phase_and_a_last_source_leave_the_past),
        cmocka_unit_test(the_first_positions_are_one_pass),
        cmocka_unit_test(workers_and_their_processes_get_each_position_once),
        cmocka_unit_test(seeks_and_tallies_agree_with_the_steps),
        cmocka_unit_test(the_paths_are_the_files_that_are_drawn_from),
        cmocka_unit_test(sorted_classes_are_spread_over_a_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

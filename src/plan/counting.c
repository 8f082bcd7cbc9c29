#include "plan/counting.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/progress.h"
#include "container/container.h"
#include "plan/expression.h"
#include "plan/tokens.h"

typedef struct {
    char *path;
    uint64_t bytes;
    char *companion; /* its path, if it is there */
    uint64_t companion_bytes;
    uint64_t examples;
    uint64_t left_over; /* tokens */
    tfdsname_error *error;
} counted;

typedef struct {
    tn_loop loop;
    tn_store *store;
    const tfdsname_dataset *dataset;
    const tn_split *split;
    const tn_container *container; /* NULL if only sizes, or only tokens, can be had */
    counted *shards;
    tn_progress *progress;
    tn_watch watch;
} counter;

static bool fail_missing(const counter *c, const char *path, tfdsname_error **error)
{
    bool is_of_tokens = c->split->is_of_tokens;
    tn_fail(error, TFDSNAME_ERROR_NOT_FOUND, "%s is missing, so its %s can't be counted", path,
            is_of_tokens ? "tokens" : "examples");
    return is_of_tokens
               ? tn_hint(error, "fetch it")
               : tn_hint(error,
                         "fetch it; or run {index} on a whole copy, which records the counts");
}

static bool find_companion(const counter *c, counted *shard)
{
    const tn_container *container = c->split->is_of_tokens
                                        ? tn_container_of_tokens(c->dataset, c->split, shard->path)
                                        : c->container;
    g_autofree char *path = container ? tn_companion_path(container, shard->path) : NULL;
    tn_entry entry;
    if (!path)
        return true;
    if (!tn_store_stat(c->store, path, &entry, &shard->error))
        return false;
    if (entry.kind == TN_ABSENT)
        return !tn_equal(container->name, tn_split_format(c->dataset, c->split)) ||
               fail_missing(c, path, &shard->error);
    shard->companion = g_steal_pointer(&path);
    shard->companion_bytes = entry.size;
    return true;
}

/* Where nothing can be counted, a missing file only leaves the size unknown. */
static bool find_sizes(const counter *c, counted *shard)
{
    tn_entry entry;
    if (!tn_store_stat(c->store, shard->path, &entry, &shard->error))
        return false;
    shard->bytes = entry.kind == TN_ABSENT ? TFDSNAME_UNKNOWN : entry.size;
    if (entry.kind != TN_ABSENT)
        return find_companion(c, shard);
    return !(c->container || c->split->is_of_tokens) || fail_missing(c, shard->path, &shard->error);
}

static tn_verdict judge_examples(const tn_container *container, tn_stream *stream)
{
    /* x.parquet.snappy is usually plain Parquet, but may be what its name says. */
    if (tn_format_of_path(stream->reader.path).is_opaque && tn_sniff(stream) != container)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return stream->reader.size || container->emptiness != TN_EMPTY_IS_DAMAGE
               ? container->count(stream)
               : tn_damage(TN_TRUNCATED, 0, "it is empty");
}

static void count_examples(const counter *c, counted *shard, tn_stream *stream)
{
    tn_verdict verdict = judge_examples(c->container, stream);
    shard->examples = verdict.is == TN_WHOLE ? verdict.examples : TFDSNAME_UNKNOWN;
    shard->error = g_steal_pointer(&stream->error);
    if (!shard->error && verdict.is > TN_WHOLE) {
        tn_fail(&shard->error, TFDSNAME_ERROR_DAMAGED, "can't count the examples of %s: %s",
                shard->path, verdict.what);
        tn_hint(&shard->error, "{check} finds all the damage");
    }
}

static void cut_into_examples(const counter *c, counted *shard, uint64_t tokens)
{
    shard->examples = tokens / c->dataset->tokens;
    shard->left_over = tokens % c->dataset->tokens;
}

static void count_shard(void *data, size_t i)
{
    counter *c = data;
    counted *shard = &c->shards[i];
    if (c->split->is_of_tokens && c->split->tokens) {
        cut_into_examples(c, shard, c->split->tokens[i]);
        return;
    }
    bool is_there = tn_scheme_length(shard->path) ? !shard->error : find_sizes(c, shard);
    if (is_there && (c->container || c->split->is_of_tokens)) {
        g_auto(tn_stream) stream;
        tn_stream_open(&stream, c->store, shard->path, shard->bytes, &c->watch);
        stream.companion = (tn_companion){shard->companion, shard->companion_bytes};
        tn_tokens tokens;
        if (stream.error)
            shard->error = g_steal_pointer(&stream.error);
        else if (!c->split->is_of_tokens)
            count_examples(c, shard, &stream);
        else if (tn_find_tokens(&stream, c->dataset, c->split, i, &tokens, &shard->error))
            cut_into_examples(c, shard, tokens.count);
        /* A file that has changed would give other examples than on a node that has it whole. */
        uint64_t listed = c->split->listed[i].bytes;
        if (!shard->error && listed != TFDSNAME_UNKNOWN && listed != shard->bytes &&
            c->split->is_of_tokens)
            tn_fail(&shard->error, TFDSNAME_ERROR_DAMAGED,
                    "%s has %" PRIu64 " bytes, and the manifest says %" PRIu64, shard->path,
                    shard->bytes, listed);
    }
    if (shard->error)
        atomic_store(&c->loop.stop, true);
}

static void poll_progress(void *data)
{
    counter *c = data;
    tn_progress_poll(c->progress);
    if (c->progress->is_cancelled)
        atomic_store(&c->loop.stop, true);
}

static bool take_counts(tn_split *split, counted *shards, tfdsname_error **error)
{
    g_autofree uint64_t *starts = g_try_new0(uint64_t, split->shards + 1);
    g_autofree uint64_t *sizes = g_try_new0(uint64_t, split->shards + 1);
    if (!starts || !sizes)
        return tn_fail_memory(error, split->name);
    bool is_counted = true;
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < split->shards; i++) {
        if (shards[i].error)
            return tn_pass(error, &shards[i].error);
        sizes[i] = shards[i].bytes;
        bytes = tn_add(bytes, shards[i].bytes);
        starts[i + 1] = tn_add(starts[i], shards[i].examples);
        is_counted &= shards[i].examples != TFDSNAME_UNKNOWN;
    }
    /* Where the manifest counts the tokens, no file was looked at. */
    if (!(split->is_of_tokens && split->tokens)) {
        split->bytes = bytes;
        split->sizes = g_steal_pointer(&sizes);
    }
    if (is_counted) {
        split->examples =
            MIN(starts[split->shards], TFDSNAME_UNKNOWN - 1); /* so that a sum too large fails */
        split->starts = g_steal_pointer(&starts);
        split->is_from_footers = !split->is_of_tokens; /* which no index would count */
    }
    return true;
}

static bool count_split(tn_store *store, const tfdsname_dataset *dataset, tn_split *split,
                        unsigned jobs, tn_progress *progress, uint64_t *left_over,
                        tfdsname_error **error)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    g_autofree counted *shards = g_try_new0(counted, split->shards + 1);
    if (!shards)
        return tn_fail_memory(error, dataset->dir);
    counter c = {
        .loop = {.count = split->shards,
                 .threads = jobs,
                 .work = count_shard,
                 .wait = progress->call ? poll_progress : NULL,
                 .data = &c},
        .store = store,
        .dataset = dataset,
        .split = split,
        .container = container && container->count && !split->is_of_tokens ? container : NULL,
        .shards = shards,
        .progress = progress,
        .watch.stop = &progress->is_cancelled,
    };
    for (uint64_t i = 0; i < split->shards && !progress->is_cancelled; i++) {
        poll_progress(&c);
        shards[i] = (counted){tn_path_join(dataset->dir, split->listed[i].path),
                              .examples = TFDSNAME_UNKNOWN};
        tn_format format = tn_format_of_path(shards[i].path);
        bool may_be_plain = !format.is_piece && c.container && c.container->compresses_inside;
        c.container = format.codec || (format.is_opaque && !may_be_plain) ? NULL : c.container;
        /* A store's listings are kept for one thread. */
        if (tn_scheme_length(shards[i].path) && !(split->is_of_tokens && split->tokens)) {
            find_sizes(&c, &shards[i]);
            c.loop.is_remote = true;
        }
    }
    tn_run_loop(&c.loop);
    bool is_done = progress->is_cancelled
                       ? tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the counting was cancelled")
                       : take_counts(split, shards, error);
    for (uint64_t i = 0; i < split->shards; i++) {
        *left_over = tn_add(*left_over, shards[i].left_over);
        g_free(shards[i].path);
        g_free(shards[i].companion);
        tfdsname_error_free(shards[i].error);
    }
    return is_done;
}

/* The places of the splits that the terms name, and that have not been counted. */
static GArray *find_uncounted(const tfdsname_dataset *dataset, const GArray *terms,
                              const tfdsname_options *options)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(size_t));
    if (options->node.count) /* a node holds only some of the footers */
        return places;
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < terms->len; i++) {
        char *name = g_array_index(terms, tn_term, i).split;
        char *mapped = options->split_map ? g_hash_table_lookup(options->split_map, name) : NULL;
        g_hash_table_add(names, mapped ? mapped : name);
    }
    for (size_t i = 0; i < dataset->split_count; i++) {
        const tn_split *split = &dataset->splits[i];
        bool is_named =
            g_hash_table_contains(names, "all") || g_hash_table_contains(names, split->name);
        const tn_container *container = tn_container_named(tn_split_format(dataset, split));
        bool has_more_to_tell = split->bytes == TFDSNAME_UNKNOWN || (container && container->count);
        if (is_named && split->listed && !split->starts && !split->sizes && has_more_to_tell)
            g_array_append_val(places, i);
    }
    return places;
}

static bool count_places(tn_store *store, tfdsname_dataset *dataset, const GArray *places,
                         const tfdsname_options *options, tfdsname_error **error)
{
    tn_progress progress;
    tn_progress_init(&progress, options);
    uint64_t left_over = 0;
    for (guint i = 0; i < places->len; i++) {
        tn_split *split = &dataset->splits[g_array_index(places, size_t, i)];
        if (!count_split(store, dataset, split, options->jobs, &progress, &left_over, error))
            return false;
    }
    if (left_over)
        tn_warn(&dataset->warnings, TFDSNAME_WARNING_LEFT_OUT,
                "%" PRIu64 " token%s left over at the ends of the files of %s, too few for an "
                "example of %" PRIu64,
                left_over, left_over == 1 ? " is" : "s are", dataset->dir, dataset->tokens);
    return tn_dataset_recount(dataset, error);
}

bool tn_count_tokens(tn_store *store, tfdsname_dataset *dataset, const tfdsname_options *options,
                     tfdsname_error **error)
{
    if (!dataset->tokens)
        return true;
    g_autoptr(GArray) places = g_array_new(FALSE, FALSE, sizeof(size_t));
    for (size_t i = 0; i < dataset->split_count; i++)
        g_array_append_val(places, i);
    return count_places(store, dataset, places, tn_options(options), error);
}

bool tn_count_splits(tn_store *store, tfdsname_dataset *dataset, const char *expression,
                     const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    g_autoptr(GArray) terms = tn_expression_parse(expression, NULL);
    if (!terms) /* it fails where it is used */
        return true;
    g_autoptr(GArray) places = find_uncounted(dataset, terms, options);
    return count_places(store, dataset, places, options, error);
}

tfdsname_dataset *tfdsname_dataset_with_counts(const tfdsname_dataset *dataset,
                                               const char *expression,
                                               const tfdsname_options *options,
                                               tfdsname_error **error)
{
    options = tn_options(options);
    g_autoptr(GArray) terms = tn_expression_parse(expression ? expression : "all", error);
    if (!terms)
        return NULL;
    g_autoptr(GArray) places = find_uncounted(dataset, terms, options);
    if (!places->len)
        return tn_dataset_ref(dataset);
    g_autoptr(tn_store) store = tn_store_new(options);
    g_autoptr(tfdsname_dataset) copy = tn_dataset_copy(dataset, error);
    return copy && count_places(store, copy, places, options, error) ? g_steal_pointer(&copy)
                                                                     : NULL;
}

bool tfdsname_split_needs_counts(const char *expression, const tfdsname_options *options)
{
    options = tn_options(options);
    bool is_needed = options->worker_count && options->unit == TFDSNAME_BY_EXAMPLES;
    g_autoptr(GArray) terms = expression ? tn_expression_parse(expression, NULL) : NULL;
    for (guint i = 0; terms && i < terms->len; i++)
        is_needed |= g_array_index(terms, tn_term, i).sliced;
    return is_needed;
}

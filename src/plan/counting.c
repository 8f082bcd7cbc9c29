#include "plan/counting.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/progress.h"
#include "container/container.h"
#include "plan/expression.h"
#include "plan/headers.h"
#include "plan/known_counts.h"
#include "plan/tokens.h"
#include "shard/numbering.h"

/* The most stored bytes that one call reads in full. */
#define MOST_READ (1024 * (uint64_t)TN_MIB)

typedef struct {
    char *path;
    tn_format format;
    uint64_t bytes;
    char *companion; /* its path, if it is there */
    uint64_t companion_bytes;
    uint64_t examples;
    uint64_t left_over; /* tokens */
    tfdsname_error *error;
} counted;

/* The counting of one split. */
typedef struct {
    tn_loop loop;
    tn_store *store;
    const tfdsname_dataset *dataset;
    tn_split *split;
    const tn_container *container; /* NULL if only sizes, or only tokens, can be had */
    counted *shards;
    uint64_t *stamps; /* of their files, from before they were read */
    size_t unread;    /* the shards that only a full read can count */
    tn_progress *progress;
    tn_watch watch;
} counter;

static bool needs_reading(const tn_container *container, const tn_format *format)
{
    return container && (!container->count || format->codec);
}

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
    if (!tn_store_stat_stamp(c->store, shard->path, &entry, &c->stamps[shard - c->shards],
                             &shard->error))
        return false;
    shard->bytes = entry.kind == TN_ABSENT ? TFDSNAME_UNKNOWN : entry.size;
    if (entry.kind != TN_ABSENT)
        return find_companion(c, shard);
    return !(c->container || c->split->is_of_tokens) || fail_missing(c, shard->path, &shard->error);
}

static tn_verdict judge_examples(const tn_container *container, tn_format format, tn_stream *stream)
{
    /* x.parquet.snappy is usually plain Parquet, but may be what its name says. */
    if (format.is_opaque && tn_sniff(stream) != container)
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    format.container = container;
    if (!stream->reader.size && tn_format_emptiness(&format) == TN_EMPTY_IS_DAMAGE)
        return tn_damage(TN_TRUNCATED, 0, "it is empty");
    if (!needs_reading(container, &format))
        return container->count(stream);
    if (!stream->reader.size)
        return tn_whole(0);
    const char *impostor = tn_name_impostor(stream);
    if (impostor)
        return tn_damage(TN_CORRUPT, 0, impostor);
    /* What the reader refuses has no count. */
    if (!container->shared.is_shown && tn_may_identify(&format) && tn_unwrap(stream, &format) &&
        tn_identify(stream, &format))
        return tn_damage(TN_UNVERIFIED, 0, NULL);
    return tn_verify(stream, &format);
}

static void count_examples(const counter *c, counted *shard, tn_stream *stream)
{
    tn_verdict verdict = judge_examples(c->container, shard->format, stream);
    shard->examples = verdict.is == TN_WHOLE ? verdict.examples : TFDSNAME_UNKNOWN;
    shard->error = g_steal_pointer(&stream->error);
    if (shard->error || (verdict.is <= TN_WHOLE && !verdict.remedy))
        return;
    g_autofree char *line =
        verdict.line ? g_strdup_printf(", on line %" PRIu64, verdict.line) : NULL;
    tn_fail(&shard->error, tn_code_of(verdict), "can't count the examples of %s: %s%s", shard->path,
            verdict.what, line ? line : "");
    g_auto(tn_wording) remedy =
        verdict.remedy ? verdict.remedy() : tn_phrase("{check} finds all the damage");
    tn_hint(&shard->error, "%p", &remedy);
}

static void cut_into_examples(const counter *c, counted *shard, uint64_t tokens)
{
    shard->examples = tokens / c->dataset->tokens;
    shard->left_over = tokens % c->dataset->tokens;
}

static void count_file(counter *c, size_t i, unsigned threads)
{
    counted *shard = &c->shards[i];
    g_auto(tn_stream) stream;
    tn_stream_open(&stream, c->store, shard->path, shard->bytes, &c->watch);
    stream.companion = (tn_companion){shard->companion, shard->companion_bytes};
    stream.threads = threads;
    stream.dialect = c->dataset->dialect;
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
        (c->split->is_of_tokens || needs_reading(c->container, &shard->format)))
        tn_fail(&shard->error, TFDSNAME_ERROR_DAMAGED,
                "%s has %" PRIu64 " bytes, and the manifest says %" PRIu64, shard->path,
                shard->bytes, listed);
}

/* Finds a shard's size, and its count if a header or a footer has that. */
static void count_from_ends(void *data, size_t i)
{
    counter *c = data;
    counted *shard = &c->shards[i];
    if (c->split->is_of_tokens && c->split->tokens) {
        cut_into_examples(c, shard, c->split->tokens[i]);
        return;
    }
    bool is_there = tn_scheme_length(shard->path) ? !shard->error : find_sizes(c, shard);
    if (is_there &&
        (c->container ? !needs_reading(c->container, &shard->format) : c->split->is_of_tokens))
        count_file(c, i, 1);
    if (shard->error)
        atomic_store(&c->loop.stop, true);
}

static void count_by_reading(void *data, size_t i)
{
    counter *c = data;
    /* Threads that have no file of their own read pieces of the others' files. */
    if (needs_reading(c->container, &c->shards[i].format))
        count_file(c, i, (unsigned)MAX(tn_loop_threads(&c->loop) / c->unread, 1));
    if (c->shards[i].error)
        atomic_store(&c->loop.stop, true);
}

static void poll_progress(void *data)
{
    counter *c = data;
    tn_progress_poll(c->progress);
    if (c->progress->is_cancelled)
        atomic_store(&c->loop.stop, true);
}

static bool for_each_shard(counter *c, void (*work)(void *, size_t), tfdsname_error **error)
{
    c->loop.work = work;
    atomic_store(&c->loop.next, 0);
    tn_run_loop(&c->loop);
    if (c->progress->is_cancelled)
        return tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the counting was cancelled");
    for (uint64_t i = 0; i < c->split->shards; i++) {
        if (c->shards[i].error)
            return tn_pass(error, &c->shards[i].error);
    }
    return true;
}

bool tn_require_stated(const tfdsname_dataset *dataset, const tn_split *split, uint64_t examples,
                       tfdsname_error **error)
{
    uint64_t stated = split->stated_examples;
    if (!split->is_stated || !split->shards || examples == stated)
        return true;
    tn_fail(error, TFDSNAME_ERROR_CONFLICT,
            "the files of the split '%s' hold %" PRIu64 " example%s, and %s says %" PRIu64,
            split->name, examples, tn_plural(examples),
            split->manifest ? split->manifest : dataset->manifest, stated);
    return tn_hint(error, "%s; or, to take the files as they are, name them with a pattern",
                   examples < stated ? "fetch the rest"
                                     : "fetch the files and the metadata of one revision");
}

static bool take_counts(const counter *c, tfdsname_error **error)
{
    tn_split *split = c->split;
    const counted *shards = c->shards;
    g_autofree uint64_t *starts = g_try_new0(uint64_t, split->shards + 1);
    g_autofree uint64_t *sizes = g_try_new0(uint64_t, split->shards + 1);
    if (!starts || !sizes)
        return tn_fail_memory(error, split->name);
    bool is_counted = true;
    bool has_companions = false;
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < split->shards; i++) {
        sizes[i] = shards[i].bytes;
        bytes = tn_add(bytes, shards[i].bytes);
        starts[i + 1] = tn_add(starts[i], shards[i].examples);
        has_companions |= shards[i].companion != NULL;
        is_counted &= shards[i].examples != TFDSNAME_UNKNOWN;
    }
    /* Where the manifest counts the tokens, no file was looked at. */
    if (!(split->is_of_tokens && split->tokens) && !split->sizes) {
        split->bytes = bytes;
        split->sizes = g_steal_pointer(&sizes);
    }
    if (is_counted) {
        split->examples =
            MIN(starts[split->shards], TFDSNAME_UNKNOWN - 1); /* so that a sum too large fails */
        split->starts = g_steal_pointer(&starts);
        split->is_from_footers = !split->is_of_tokens; /* which no index would count */
        if (!split->is_of_tokens && !has_companions)
            split->counts_stamp = tn_counts_stamp(c->dataset, split, split->starts, c->stamps);
    }
    return !is_counted || split->is_of_tokens ||
           tn_require_stated(c->dataset, split, split->examples, error);
}

/* The container that can count a split's examples, or NULL. */
static const tn_container *container_of(const tfdsname_dataset *dataset, const tn_split *split)
{
    const tn_container *container = tn_container_named(tn_split_format(dataset, split));
    return container && container->has_examples && !split->is_of_tokens ? container : NULL;
}

static bool list_shards(counter *c, tfdsname_error **error)
{
    const tn_split *split = c->split;
    c->shards = g_try_new0(counted, split->shards + 1);
    c->stamps = g_try_new0(uint64_t, split->shards + 1);
    if (!c->shards || !c->stamps)
        return tn_fail_memory(error, c->dataset->dir);
    c->loop.is_remote = tn_scheme_length(c->dataset->dir);
    for (uint64_t i = 0; i < split->shards; i++) {
        counted *shard = &c->shards[i];
        shard->path = tn_path_join(c->dataset->dir, split->listed[i].path);
        shard->format = tn_format_of_path(shard->path);
        shard->examples = TFDSNAME_UNKNOWN;
        c->loop.is_remote |= tn_scheme_length(shard->path) != 0;
        bool may_be_plain =
            !shard->format.is_piece && c->container && c->container->compresses_inside;
        c->unread += needs_reading(c->container, &shard->format);
        if (shard->format.is_opaque && !may_be_plain)
            c->container = NULL;
    }
    if (c->loop.is_remote && c->unread)
        c->container = NULL;
    c->unread = c->container ? c->unread : 0;
    /* One listing answers for many shards, and one that fails would fail for each. */
    for (uint64_t i = 0; i < split->shards && !c->progress->is_cancelled; i++) {
        poll_progress(c);
        counted *shard = &c->shards[i];
        if (tn_scheme_length(shard->path) && !(split->is_of_tokens && split->tokens) &&
            !find_sizes(c, shard))
            return tn_pass(error, &shard->error);
    }
    return true;
}

static uint64_t unread_bytes(const counter *c)
{
    uint64_t bytes = 0;
    for (uint64_t i = 0; c->unread && i < c->split->shards; i++) {
        if (needs_reading(c->container, &c->shards[i].format))
            bytes = tn_add(bytes, c->shards[i].bytes);
    }
    return bytes;
}

static void counter_clear(void *data)
{
    counter *c = data;
    for (uint64_t i = 0; c->shards && i < c->split->shards; i++) {
        g_free(c->shards[i].path);
        g_free(c->shards[i].companion);
        tfdsname_error_free(c->shards[i].error);
    }
    g_free(c->shards);
    g_free(c->stamps);
}

bool tn_has_fixed_list(const tfdsname_dataset *dataset, const tn_split *split)
{
    if (split->is_stated || dataset->is_indexed || tn_scheme_length(dataset->dir))
        return true;
    for (uint64_t i = 0; i < split->shards; i++) {
        const char *path = split->listed[i].path;
        tn_numbering at;
        if (split->listed[i].bytes == TFDSNAME_UNKNOWN &&
            !(tn_find_total(path, strlen(path), &at) && tn_total_of(path, &at) == split->shards))
            return false;
    }
    return true;
}

static bool has_more_to_tell(const tfdsname_dataset *dataset, const tn_split *split)
{
    if (!split->listed || split->starts || split->gave_no_count)
        return false;
    if (!split->sizes)
        return split->bytes == TFDSNAME_UNKNOWN || container_of(dataset, split);
    /* It may have been over the limit only together with other splits. */
    return container_of(dataset, split) && split->bytes <= MOST_READ &&
           !tn_scheme_length(dataset->dir);
}

/* The places of the splits that the terms name, and that have not been counted. */
static GArray *find_uncounted(const tfdsname_dataset *dataset, const GArray *terms,
                              const tfdsname_options *options)
{
    GArray *places = g_array_new(FALSE, FALSE, sizeof(size_t));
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
        if (is_named && has_more_to_tell(dataset, split) &&
            (!options->node.count || tn_has_fixed_list(dataset, split)))
            g_array_append_val(places, i);
    }
    return places;
}

static bool count_places(tn_store *store, tfdsname_dataset *dataset, const GArray *places,
                         const tfdsname_options *options, tfdsname_error **error)
{
    tn_progress progress;
    tn_progress_init(&progress, options);
    g_autoptr(GArray) counters = g_array_new(FALSE, TRUE, sizeof(counter));
    g_array_set_clear_func(g_array_set_size(counters, places->len), counter_clear);
    uint64_t to_read = 0;
    for (guint i = 0; i < places->len; i++) {
        tn_split *split = &dataset->splits[g_array_index(places, size_t, i)];
        counter *c = &g_array_index(counters, counter, i);
        *c = (counter){.loop = {.count = split->shards,
                                .threads = options->jobs,
                                .wait = progress.call ? poll_progress : NULL,
                                .data = c},
                       .store = store,
                       .dataset = dataset,
                       .split = split,
                       .container = container_of(dataset, split),
                       .progress = &progress,
                       .watch.stop = &progress.is_cancelled};
        if (!list_shards(c, error) || !for_each_shard(c, count_from_ends, error))
            return false;
        to_read = tn_add(to_read, unread_bytes(c));
    }
    uint64_t left_over = 0;
    for (guint i = 0; i < counters->len; i++) {
        counter *c = &g_array_index(counters, counter, i);
        bool is_tried = c->container && (!c->unread || to_read <= MOST_READ);
        if ((c->unread && is_tried &&
             !(for_each_shard(c, count_by_reading, error) &&
               tn_require_headers(store, dataset, c->split, error))) ||
            !take_counts(c, error))
            return false;
        c->split->gave_no_count = is_tried && !c->split->starts;
        for (uint64_t k = 0; k < c->split->shards; k++)
            left_over = tn_add(left_over, c->shards[k].left_over);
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
    bool is_needed =
        options->node.count || (options->worker_count && options->unit == TFDSNAME_BY_EXAMPLES);
    g_autoptr(GArray) terms = expression ? tn_expression_parse(expression, NULL) : NULL;
    for (guint i = 0; terms && i < terms->len; i++)
        is_needed |= g_array_index(terms, tn_term, i).sliced;
    return is_needed;
}

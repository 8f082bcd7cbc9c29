#include "plan/counting.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/progress.h"
#include "container/container.h"
#include "plan/expression.h"

typedef struct {
    char *path;
    uint64_t bytes;
    uint64_t examples;
    tfdsname_error *error;
} counted;

typedef struct {
    tn_loop loop;
    tn_store *store;
    const tn_container *container; /* NULL if only sizes can be had */
    counted *shards;
    tn_progress *progress;
    tn_watch watch;
} counter;

/* Where nothing can be counted, a missing file only leaves the size unknown. */
static bool find_size(tn_store *store, counted *shard, bool is_needed)
{
    tn_entry entry;
    if (!tn_store_stat(store, shard->path, &entry, &shard->error))
        return false;
    shard->bytes = entry.kind == TN_ABSENT ? TFDSNAME_UNKNOWN : entry.size;
    if (entry.kind != TN_ABSENT || !is_needed)
        return true;
    tn_fail(&shard->error, TFDSNAME_ERROR_NOT_FOUND,
            "%s is missing, so its examples can't be counted", shard->path);
    return tn_hint(&shard->error,
                   "fetch it; or run tfdsname index on a whole copy, which records the counts");
}

static void count_shard(void *data, size_t i)
{
    counter *c = data;
    counted *shard = &c->shards[i];
    bool is_there =
        tn_scheme_length(shard->path) ? !shard->error : find_size(c->store, shard, c->container);
    if (is_there && c->container) {
        g_auto(tn_stream) stream;
        tn_stream_open(&stream, c->store, shard->path, shard->bytes, &c->watch);
        tn_verdict verdict =
            shard->bytes ? c->container->count(&stream) : tn_damage(TN_TRUNCATED, 0, "it is empty");
        shard->examples = verdict.is == TN_WHOLE ? verdict.examples : TFDSNAME_UNKNOWN;
        shard->error = g_steal_pointer(&stream.error);
        if (!shard->error && verdict.is > TN_WHOLE) {
            tn_fail(&shard->error, TFDSNAME_ERROR_DAMAGED, "can't count the examples of %s: %s",
                    shard->path, verdict.what);
            tn_hint(&shard->error, "tfdsname check --deep finds all the damage");
        }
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
    if (!starts)
        return tn_fail_memory(error, split->name);
    bool is_counted = true;
    split->bytes = 0;
    for (uint64_t i = 0; i < split->shards; i++) {
        if (shards[i].error)
            return tn_pass(error, &shards[i].error);
        split->bytes = tn_add(split->bytes, shards[i].bytes);
        starts[i + 1] = tn_add(starts[i], shards[i].examples);
        is_counted &= shards[i].examples != TFDSNAME_UNKNOWN;
    }
    if (is_counted) {
        split->examples =
            MIN(starts[split->shards], TFDSNAME_UNKNOWN - 1); /* so that a sum too large fails */
        split->starts = g_steal_pointer(&starts);
        split->is_from_footers = true;
    }
    return true;
}

static bool count_split(tn_store *store, const tfdsname_dataset *dataset, tn_split *split,
                        unsigned jobs, tn_progress *progress, tfdsname_error **error)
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
        .container = container && container->count ? container : NULL,
        .shards = shards,
        .progress = progress,
        .watch.stop = &progress->is_cancelled,
    };
    for (uint64_t i = 0; i < split->shards && !progress->is_cancelled; i++) {
        poll_progress(&c);
        shards[i] = (counted){tn_path_join(dataset->dir, split->listed[i].path),
                              .examples = TFDSNAME_UNKNOWN};
        tn_format format = tn_format_of_path(shards[i].path);
        c.container = format.codec || format.is_opaque ? NULL : c.container;
        /* A store's listings are kept for one thread. */
        if (tn_scheme_length(shards[i].path)) {
            find_size(store, &shards[i], c.container);
            c.loop.is_remote = true;
        }
    }
    tn_run_loop(&c.loop);
    bool is_done = progress->is_cancelled
                       ? tn_fail(error, TFDSNAME_ERROR_CANCELLED, "the counting was cancelled")
                       : take_counts(split, shards, error);
    for (uint64_t i = 0; i < split->shards; i++) {
        g_free(shards[i].path);
        tfdsname_error_free(shards[i].error);
    }
    return is_done;
}

bool tn_count_splits(tn_store *store, tfdsname_dataset *dataset, const char *expression,
                     const tfdsname_options *options, tfdsname_error **error)
{
    options = tn_options(options);
    if (options->node.count) /* a node holds only some of the footers */
        return true;
    /* An expression that does not parse fails where it is used. */
    g_autoptr(GArray) terms = tn_expression_parse(expression, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; terms && i < terms->len; i++) {
        char *name = g_array_index(terms, tn_term, i).split;
        char *mapped = options->split_map ? g_hash_table_lookup(options->split_map, name) : NULL;
        g_hash_table_add(names, mapped ? mapped : name);
    }
    tn_progress progress;
    tn_progress_init(&progress, options);
    for (tn_split *split = dataset->splits; split < dataset->splits + dataset->split_count;
         split++) {
        bool is_named =
            g_hash_table_contains(names, "all") || g_hash_table_contains(names, split->name);
        if (is_named && split->listed && !split->starts && split->bytes == TFDSNAME_UNKNOWN &&
            !count_split(store, dataset, split, options->jobs, &progress, error))
            return false;
    }
    return tn_dataset_recount(dataset, error);
}

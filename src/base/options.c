#include "base/options.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/conditions.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/path.h"
#include "base/text.h"

const tfdsname_options *tn_options(const tfdsname_options *options)
{
    static const tfdsname_options defaults;
    return options ? options : &defaults;
}

tfdsname_options *tfdsname_options_new(void)
{
    return g_new0(tfdsname_options, 1);
}

void tfdsname_options_free(tfdsname_options *options)
{
    if (!options)
        return;
    for (size_t i = 0; i < options->data_dir_count; i++)
        g_free(options->data_dirs[i]);
    g_free(options->data_dirs);
    g_clear_pointer(&options->namespaces, g_ptr_array_unref);
    g_free(options->file_format);
    g_clear_pointer(&options->split_map, g_hash_table_unref);
    g_clear_pointer(&options->new_splits, g_hash_table_unref);
    g_free(options->manifest);
    g_free(options->config);
    g_clear_pointer(&options->where, g_ptr_array_unref);
    g_free(options->dtype);
    g_free(options->counted);
    g_clear_pointer(&options->index_splits, g_ptr_array_unref);
    g_clear_pointer(&options->index_files, g_hash_table_unref);
    g_clear_pointer(&options->resumes, g_ptr_array_unref);
    g_free(options->workers);
    g_free(options);
}

void tfdsname_options_add_data_dir(tfdsname_options *options, const char *dir)
{
    options->data_dirs = g_renew(char *, options->data_dirs, options->data_dir_count + 1);
    options->data_dirs[options->data_dir_count++] = g_strdup(dir);
}

void tfdsname_options_set_namespace(tfdsname_options *options, const char *name, const char *dir)
{
    if (!options->namespaces)
        options->namespaces = tn_texts_new();
    g_ptr_array_add(options->namespaces, g_strdup(name));
    g_ptr_array_add(options->namespaces, g_strdup(dir));
}

void tfdsname_options_set_file_format(tfdsname_options *options, const char *file_format)
{
    g_free(options->file_format);
    options->file_format = g_strdup(file_format);
}

void tfdsname_options_set_manifest(tfdsname_options *options, const char *path)
{
    g_free(options->manifest);
    options->manifest = g_strdup(path);
}

void tfdsname_options_set_config(tfdsname_options *options, const char *config)
{
    g_free(options->config);
    options->config = g_strdup(config);
}

static void add_condition(tfdsname_options *options, tn_condition *condition)
{
    if (!options->where)
        options->where = tn_conditions_new();
    g_ptr_array_add(options->where, condition);
}

bool tfdsname_options_add_where(tfdsname_options *options, const char *condition,
                                tfdsname_error **error)
{
    tn_condition *parsed = tn_condition_parse(condition, error);
    if (parsed)
        add_condition(options, parsed);
    return parsed;
}

tn_narrowed_options *tn_options_with_where(const tfdsname_options *options, const GPtrArray *pairs)
{
    options = tn_options(options);
    tn_narrowed_options *copy = g_memdup2(options, sizeof *options);
    copy->where = NULL;
    for (guint i = 0; options->where && i < options->where->len; i++)
        add_condition(copy, tn_condition_copy(options->where->pdata[i]));
    for (guint i = 0; pairs && i + 1 < pairs->len; i += 2)
        add_condition(copy, tn_condition_equal(pairs->pdata[i], pairs->pdata[i + 1]));
    return copy;
}

void tn_narrowed_options_free(tn_narrowed_options *options)
{
    if (options)
        g_clear_pointer(&options->where, g_ptr_array_unref);
    g_free(options);
}

void tfdsname_options_set_tokens(tfdsname_options *options, uint64_t tokens, const char *dtype)
{
    options->tokens = tokens;
    g_free(options->dtype);
    options->dtype = g_strdup(dtype);
}

void tfdsname_options_set_header(tfdsname_options *options, bool header)
{
    options->dialect.header = header ? TN_YES : TN_NO;
}

void tfdsname_options_set_quotes(tfdsname_options *options, bool quotes)
{
    options->dialect.quotes = quotes ? TN_YES : TN_NO;
}

static bool read_choice(const tn_json *value, const char *name, tn_choice *choice,
                        tfdsname_error **error)
{
    *choice = !tn_json_is(value, TN_JSON_BOOL) ? TN_UNSAID
              : tn_equal(value->text, "true")  ? TN_YES
                                               : TN_NO;
    return *choice || !value || tn_json_is(value, TN_JSON_NULL) ||
           tn_json_fail(name, "true or false", value, error);
}

bool tn_dialect_from_json(const tn_json *object, tn_dialect *dialect, tfdsname_error **error)
{
    return read_choice(tn_json_get(object, "header"), "'header'", &dialect->header, error) &&
           read_choice(tn_json_get(object, "quotes"), "'quotes'", &dialect->quotes, error);
}

void tfdsname_options_set_splits_to_count(tfdsname_options *options, const char *expression)
{
    g_free(options->counted);
    options->counted = g_strdup(expression);
}

static void add_index_split(tfdsname_options *options, const char *name, const char *pattern)
{
    if (!options->index_splits)
        options->index_splits = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options->index_splits, g_strdup(name));
    g_ptr_array_add(options->index_splits, g_strdup(pattern));
}

void tfdsname_options_add_index_split(tfdsname_options *options, const char *name,
                                      const char *pattern)
{
    add_index_split(options, name, tn_equal(pattern, TN_GIVEN_FILES) ? "./-" : pattern);
}

GHashTable *tn_file_lists_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
                                 (GDestroyNotify)g_ptr_array_unref);
}

void tfdsname_options_add_index_files(tfdsname_options *options, const char *name,
                                      const char *const *paths, size_t count)
{
    add_index_split(options, name, TN_GIVEN_FILES);
    GPtrArray *copies = tn_texts_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(copies, g_strdup(paths[i]));
    if (!options->index_files)
        options->index_files = tn_file_lists_new();
    g_hash_table_insert(options->index_files, g_strdup(name), copies);
}

void tfdsname_options_set_relative(tfdsname_options *options, bool relative)
{
    options->relative = relative;
}

static void add_pair(GHashTable **pairs, const char *from, const char *to)
{
    if (!*pairs)
        *pairs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_hash_table_insert(*pairs, g_strdup(from), g_strdup(to));
}

void tfdsname_options_map_split(tfdsname_options *options, const char *from, const char *to)
{
    add_pair(&options->split_map, from, to);
}

void tfdsname_options_rename_split(tfdsname_options *options, const char *from, const char *to)
{
    add_pair(&options->new_splits, from, to);
}

static bool validate_place(const char *noun, uint64_t index, uint64_t count, tfdsname_error **error)
{
    if (!count)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "there must be at least one %s", noun);
    if (index < count)
        return true;
    tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "there is no %s %" PRIu64 " of %" PRIu64, noun, index,
            count);
    return tn_hint(error, "%ss count from 0 to %" PRIu64, noun, count - 1);
}

bool tfdsname_options_add_worker(tfdsname_options *options, uint64_t index, uint64_t count,
                                 tfdsname_error **error)
{
    if (!validate_place("worker", index, count, error))
        return false;
    options->workers = g_renew(tn_worker, options->workers, options->worker_count + 1);
    options->workers[options->worker_count++] = (tn_worker){index, count};
    return true;
}

bool tfdsname_options_set_node(tfdsname_options *options, uint64_t index, uint64_t count,
                               tfdsname_error **error)
{
    if (!validate_place("node", index, count, error))
        return false;
    options->node = (tn_worker){index, count};
    return true;
}

void tfdsname_options_set_shuffle(tfdsname_options *options, uint64_t seed, uint64_t epoch)
{
    options->is_shuffled = true;
    options->seed = seed;
    options->epoch = epoch;
}

bool tfdsname_options_add_resume(tfdsname_options *options, uint64_t workers, const uint64_t *done,
                                 size_t count, tfdsname_error **error)
{
    if (!count || count > workers)
        return tn_fail(
            error, TFDSNAME_ERROR_ARGUMENT,
            "resuming takes at least one worker, and from one count to one for each: not %zu for %" PRIu64,
            count, workers);
    if (workers > TN_MAX_PLAN_ROWS)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT,
                       "the workers to resume from are over the limit of 10^7");
    tn_resume *resume = g_malloc(sizeof *resume + count * sizeof *done);
    *resume = (tn_resume){workers, count};
    memcpy(resume->done, done, count * sizeof *done);
    if (!options->resumes)
        options->resumes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(options->resumes, resume);
    return true;
}

bool tfdsname_options_set_batch(tfdsname_options *options, uint64_t size, bool pad,
                                tfdsname_error **error)
{
    if (!size)
        return tn_fail(error, TFDSNAME_ERROR_ARGUMENT, "a batch must hold at least one example");
    options->batch = size;
    options->pad = pad;
    return true;
}

void tfdsname_options_set_unit(tfdsname_options *options, tfdsname_unit unit)
{
    options->unit = unit;
}

void tfdsname_options_set_drop_remainder(tfdsname_options *options, bool drop)
{
    options->drop_remainder = drop;
}

void tfdsname_options_set_storage(tfdsname_options *options, tfdsname_list_fn *list,
                                  tfdsname_open_fn *open, tfdsname_read_fn *read,
                                  tfdsname_close_fn *close, void *data)
{
    options->storage.list = list;
    options->storage.open = open;
    options->storage.open_range = NULL;
    options->storage.read = read;
    options->storage.close = close;
    options->storage.data = data;
}

void tfdsname_options_set_open_range(tfdsname_options *options, tfdsname_open_range_fn *open_range)
{
    options->storage.open_range = open_range;
}

void tfdsname_options_set_retry_seconds(tfdsname_options *options, double seconds)
{
    options->storage.has_retry_seconds = true;
    options->storage.retry_seconds = seconds;
}

const char *tn_cache_dir(const char *dir)
{
    /* g_intern_string() takes a lock that a forked child may inherit. */
    static _Atomic(GSList *) known;
    if (!dir || !*dir)
        return dir ? "" : NULL;
    /* No shell expands the ~ in a job's settings. A URL is kept for the cache to refuse. */
    const char *home = *dir == '~' && (!dir[1] || dir[1] == '/') ? g_getenv("HOME") : NULL;
    g_autofree char *here =
        home || *dir == '/' || tn_scheme_length(dir) ? NULL : g_get_current_dir();
    g_autofree char *path = home   ? g_strconcat(home, dir + 1, NULL)
                            : here ? tn_path_join(here, dir)
                                   : g_strdup(dir);
    GSList *first = atomic_load(&known);
    for (const GSList *one = first; one; one = one->next) {
        if (tn_equal(one->data, path))
            return one->data;
    }
    GSList *added = g_new(GSList, 1);
    *added = (GSList){g_steal_pointer(&path), first};
    while (!atomic_compare_exchange_weak(&known, &added->next, added))
        continue;
    return added->data;
}

void tfdsname_options_set_cache(tfdsname_options *options, const char *dir, uint64_t limit)
{
    options->storage.cache_dir = tn_cache_dir(dir);
    options->storage.cache_limit = limit;
}

void tfdsname_options_set_deep(tfdsname_options *options, bool deep)
{
    options->deep = deep ? TN_DEEP_ON : TN_DEEP_OFF;
}

void tfdsname_options_set_full(tfdsname_options *options, bool full)
{
    options->full = full;
}

void tfdsname_options_set_required_level(tfdsname_options *options, tfdsname_level level)
{
    options->required = level;
}

void tfdsname_options_set_jobs(tfdsname_options *options, unsigned jobs)
{
    options->jobs = jobs;
}

void tfdsname_options_set_loader(tfdsname_options *options, tfdsname_loader_open_fn *open,
                                 tfdsname_loader_load_fn *load, tfdsname_loader_free_fn *close,
                                 tfdsname_loader_free_fn *free_rows, void *data)
{
    options->loader = (tn_loader){open, load, close, free_rows, data};
}

void tfdsname_options_set_memory(tfdsname_options *options, uint64_t bytes)
{
    options->memory = bytes;
}

void tfdsname_options_set_progress(tfdsname_options *options, tfdsname_progress_fn *progress,
                                   void *data)
{
    options->progress = progress;
    options->progress_data = data;
}

void tfdsname_options_set_prefetch(tfdsname_options *options, tfdsname_prefetch_fn *prefetch)
{
    options->storage.prefetch = prefetch;
}
